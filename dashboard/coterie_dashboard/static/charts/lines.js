// Lines over evenly spaced steps. The legend is above the chart, and each entry toggles its line.

import { useState } from "preact/hooks";
import { html } from "../html.js";
import { Dot } from "../parts/links.js";
import { useKept } from "../place.js";
import { count, shortened } from "../words/format.js";
import { stride, textWidth, useWidth } from "./size.js";

const [TOP, BOTTOM] = [10, 24];

function ticksOver(least, most) {
  const range = Math.max(most - least, 1);
  const power = 10 ** Math.floor(Math.log10(range / 4));
  const step = Math.max(power * [1, 2, 5, 10].find((times) => range / (power * times) <= 5), 1);
  const first = Math.floor(least / step);
  return Array.from({ length: Math.max(Math.ceil(most / step) - first, 1) + 1 }, (_, at) => (first + at) * step);
}

/** A gap is left where a value is missing. A lone value is a dot. */
function line(values, x, y) {
  const move = (at) => (values[at - 1] == null ? "M" : "L");
  return values.map((value, at) => (value == null ? "" : `${move(at)}${x(at)} ${y(value)}h0`)).join("");
}

function band(ahead, x, y) {
  const steps = [...ahead.keys()].filter((at) => ahead[at]);
  const side = (own, bound) => own.map((at) => `${x(at)} ${y(ahead[at][bound])}`);
  return `M${[...side(steps, "high"), ...side(steps.toReversed(), "low")].join("L")}Z`;
}

/**
 * Each of `series` has a `name`, a `colour` and `values`, one for each of `steps`. It may have
 * `ahead`, a forecast as `{value, low, high}` for some of the steps. Given `least`, a missing value
 * is one under that, and the line dips into a shaded strip for it.
 */
export function Lines({ label, steps, series, height = 240, words = count, fromZero = true, least }) {
  const [[ref, width], [pointed, point]] = [useWidth(), useState(null)];
  const [hidden, hide] = useKept(`hidden in ${label}`, []);
  const shown = series.filter(({ name }) => !hidden.includes(name));
  const all = shown.flatMap(({ values, ahead = [] }) => [...values, ...ahead.map((one) => one?.high)])
    .filter((value) => value != null);
  const ticks = ticksOver(fromZero || !all.length ? 0 : Math.min(...all), Math.max(0, ...all));
  const margin = textWidth(steps.at(-1) ?? "") / 2 + 2;
  const left = Math.max(textWidth(words(ticks.at(-1))) + 10, textWidth(steps[0] ?? "") / 2);
  const spacing = Math.max(width - left - margin, 1) / Math.max(steps.length - 1, 1);
  const x = (at) => left + at * spacing;
  const y = (value) => height - BOTTOM - ((value - ticks[0]) / (ticks.at(-1) - ticks[0])) * (height - TOP - BOTTOM);
  const every = stride(steps, spacing);
  const toggle = (name) => hide(hidden.includes(name) ? hidden.filter((one) => one !== name) : [...hidden, name]);
  const reading = ({ name, values, ahead }) => {
    const [value, guess] = [values[pointed], ahead?.[pointed]];
    if (value != null) return [`${shortened(name, 24)} ${words(value)}`];
    return guess ? [`${shortened(name, 24)} ${words(guess.low)} to ${words(guess.high)}`] : [];
  };
  const onPointerMove = ({ clientX, currentTarget }) =>
    point(Math.round((clientX - currentTarget.getBoundingClientRect().left - left) / spacing));
  return html`
    <div ref=${ref} class="chart lines">
      ${series.length > 1 && html`
        <ul class="legend">
          ${series.map(({ name, colour }) => html`
            <li key=${name}>
              <button type="button" aria-pressed=${!hidden.includes(name)} onClick=${() => toggle(name)}>
                <${Dot} colour=${colour} />${name}
              </button>
            </li>`)}
        </ul>`}
      <svg width=${width} height=${height} role="img" aria-label=${label}
        onPointerMove=${onPointerMove} onPointerLeave=${() => point(null)}>
        ${ticks.map((tick) => html`
          <path class="grid" d=${`M${left} ${y(tick)}H${width}`} />
          <text x=${left - 6} y=${y(tick) + 4} text-anchor="end">${words(tick)}</text>`)}
        ${least > 1 && html`<path class="withheld" d=${`M${left} ${y(0)}H${width}V${y(least)}H${left}Z`} />`}
        ${steps.map((step, at) => at % every === 0
          && html`<text x=${x(at)} y=${height - 6} text-anchor="middle">${step}</text>`)}
        ${steps[pointed] && html`<path class="cursor" d=${`M${x(pointed)} ${TOP}V${y(0)}`} />`}
        ${shown.map(({ name, colour, values, ahead }) => html`
          <g key=${name} stroke=${colour}>
            ${ahead?.some(Boolean) && html`
              <path class="band" fill=${colour} d=${band(ahead, x, y)} />
              <path class="line ahead" d=${line(ahead.map((one) => one?.value), x, y)} />`}
            ${least && html`<path class="line faint" d=${line(values.map((value) => value ?? (least - 1) / 2), x, y)} />`}
            <path class="line" d=${line(values, x, y)} />
          </g>`)}
      </svg>
      <p class="readout">
        ${steps[pointed] && `${steps[pointed]}: ${shown.flatMap(reading).join(", ") || "nothing to show"}`}
      </p>
    </div>`;
}
