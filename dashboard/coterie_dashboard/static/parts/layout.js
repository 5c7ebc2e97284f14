// What every view is built of.

import { html } from "../html.js";

export const Note = ({ children }) => html`<p class="note">${children}</p>`;

export function Heading({ title, children, aside }) {
  return html`
    <div class="heading">
      <div><h1>${title}</h1>${children && html`<${Note}>${children}<//>`}</div>
      ${aside}
    </div>`;
}

export function Card({ title, about, wide, aside, stale, children }) {
  return html`
    <section class=${`card${wide ? " wide" : ""}${stale ? " stale" : ""}`}>
      <div class="heading">
        <div>${title && html`<h2>${title}</h2>`}${about && html`<${Note}>${about}<//>`}</div>
        ${aside}
      </div>
      ${children}
    </section>`;
}

/** `tone` is "info", "warning", "bad" or "good". */
export function Notice({ tone = "info", role, children }) {
  return html`<div class=${`notice ${tone}`} role=${role}>${children}</div>`;
}

/** What a reader of files found, and what to do about it. */
export const Finding = ({ sentence, remedy }) => html`${sentence} <em>${remedy}</em>`;

export const Badge = ({ tone = "plain", children }) =>
  html`<span class=${`badge ${tone}`}>${children}</span>`;

/** A dead end: what is wrong, and the way on. */
export function Dead({ title, children }) {
  return html`<section class="card wide dead"><h1>${title}</h1><div>${children}</div></section>`;
}

/** Stands in for an answer that has not come. */
export function Loading({ answer, children = "Loading…" }) {
  const { error } = answer ?? {};
  if (!error) return html`<p class="note loading">${children}</p>`;
  return html`<${Note}>${error.message}${error.passing && " This page keeps trying."}<//>`;
}

/** `values` are pairs of a name and a value. Any that is false is left out. */
export function Figures({ values, small }) {
  return html`
    <dl class=${small ? "facts" : "figures"}>
      ${values.filter(Boolean).map(([name, value]) =>
        html`<div key=${name}><dt>${name}</dt><dd>${value}</dd></div>`)}
    </dl>`;
}

/** A share from 0 to 1 as a bar, with its words beside it. */
export function Meter({ share, colour, children }) {
  const style = { width: `${100 * Math.min(share ?? 0, 1)}%`, background: colour };
  return html`
    <span class="meter"><span class="track"><span style=${style} /></span><span>${children}</span></span>`;
}

/** `options` are pairs of a value and its words. */
export function Choice({ label, options, chosen, onChoose }) {
  return html`
    <div class="choice" role="group" aria-label=${label}>
      ${options.map(([value, words]) => html`
        <button key=${value} type="button" aria-pressed=${value === chosen}
          onClick=${() => onChoose(value)}>${words}</button>`)}
    </div>`;
}
