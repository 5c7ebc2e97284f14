// The similarity matrix, a pixel for each pair.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { html } from "../html.js";
import { useStudy } from "../service/study.js";
import { NOISE } from "../words/looks.js";

const INK = [59, 116, 224];

function paint(canvas, { nodes, cells }) {
  const [size, values] = [nodes.length, cells.map(([, , value]) => value).sort((a, b) => a - b)];
  // A few very close pairs would wash out the rest.
  const most = values[Math.floor(0.96 * values.length)] || 1;
  const image = new ImageData(size, size);
  for (const [a, b, value] of cells) {
    const pixel = [...INK, 255 * Math.min(value / most, 1)];
    image.data.set(pixel, 4 * (a * size + b));
    image.data.set(pixel, 4 * (b * size + a));
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

export function Matrix({ picture }) {
  const [{ looks }, canvas, [pair, point]] = [useStudy(), useRef(), useState(null)];
  const { nodes, cells, level, measure } = picture;
  useLayoutEffect(() => paint(canvas.current, picture), [picture]);
  const homes = [...Map.groupBy(nodes, (node) => node.groups[0] ?? NOISE)];
  const strip = homes.map(([id, own]) => html`
    <span key=${id} title=${looks.name(id)} style=${{ flexGrow: own.length, background: looks.colour(id) }} />`);

  function onPointerMove({ offsetX, offsetY, target }) {
    const at = (offset) => Math.floor((nodes.length * offset) / target.clientWidth);
    point([at(offsetX), at(offsetY)].sort((a, b) => a - b));
  }

  function described() {
    const names = pair.map((at) => (level === "groups" ? looks.name(nodes[at].id) : nodes[at].id));
    const [, , value = 0] = cells.find(([a, b]) => a === pair[0] && b === pair[1]) ?? [];
    return `${names.join(" and ")}: ${value} (${measure})`;
  }

  return html`
    <div class="chart">
      <div class="matrix">
        <span /><div class="across">${strip}</div><div class="down">${strip}</div>
        <canvas ref=${canvas} width=${nodes.length} height=${nodes.length} role="img"
          aria-label="The similarity of each pair, sorted by group"
          onPointerMove=${onPointerMove} onPointerLeave=${() => point(null)} />
      </div>
      <p class="readout">${pair?.every((at) => nodes[at]) ? described() : ""}</p>
    </div>`;
}
