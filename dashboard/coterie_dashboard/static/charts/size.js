// Charts are laid out in pixels for the width that they have, so that their text keeps its size.

import { useLayoutEffect, useRef, useState } from "preact/hooks";

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "600 12px system-ui, sans-serif";

export const textWidth = (text) => ruler.measureText(text).width;

/** The text, cut to fit. */
export function fitted(text, width) {
  const letters = [...text];
  if (textWidth(text) <= width) return text;
  while (letters.length > 1 && textWidth(`${letters.join("")}…`) > width) letters.pop();
  return `${letters.join("")}…`;
}

/** A ref for an element, and its width, which is 0 until it is known. */
export function useWidth() {
  const [ref, [width, setWidth]] = [useRef(), useState(0)];
  useLayoutEffect(() => {
    const element = ref.current;
    const watcher = new ResizeObserver(() => setWidth(element.clientWidth));
    setWidth(element.clientWidth);
    watcher.observe(element);
    return () => watcher.disconnect();
  }, []);
  return [ref, width];
}

/** Every how many labels to write, so that those of this width do not touch. */
export const stride = (labels, spacing) =>
  Math.max(Math.ceil((Math.max(0, ...labels.map(textWidth)) + 14) / spacing), 1);
