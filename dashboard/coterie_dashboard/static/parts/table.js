// Tables, a page at a time. On a narrow screen each row becomes a block.

import { html } from "../html.js";
import { amend, hrefWith, offsetOf, useKept, usePlace } from "../place.js";
import { count } from "../words/format.js";
import { Note } from "./layout.js";

export const PAGE = 25;

/** `columns` are `[title, cell of a row, class]`. Any that is false is left out. */
export function Table({ columns, rows, keyOf }) {
  const shown = columns.filter(Boolean);
  const isWordy = shown.length > 3 || shown.some(([, , kind]) => kind === "long" || kind === "half");
  return rows.length > 0 && html`
    <table class=${isWordy ? "rows stacking" : "rows"}>
      <thead><tr>
        ${shown.map(([title, , kind]) => html`<th key=${title} scope="col" class=${kind}>${title}</th>`)}
      </tr></thead>
      <tbody>
        ${rows.map((row) => html`
          <tr key=${keyOf(row)}>
            ${shown.map(([title, cell, kind]) =>
              html`<td key=${title} class=${kind} data-title=${title}>${cell(row)}</td>`)}
          </tr>`)}
      </tbody>
    </table>`;
}

function Steps({ total, offset, size, onStep }) {
  const step = (words, to, possible) => html`
    <button type="button" aria-disabled=${!possible}
      onClick=${() => possible && onStep(to)}>${words}</button>`;
  return (total > size || offset > 0) && html`
    <div class="pages">
      <span>${count(offset + 1)} to ${count(Math.min(offset + size, total))} of ${count(total)}</span>
      ${step("Previous", Math.max(offset - size, 0), offset > 0)}
      ${step("Next", offset + size, offset + size < total)}
    </div>`;
}

/** For a view's main list, whose offset is in the URL. */
export function Pager({ total }) {
  const offset = offsetOf(usePlace());
  if (offset && offset >= total) {
    return html`<${Note}>The list has only ${count(total)}.${" "}
      <a href=${hrefWith({ offset: null })}>Go to its start</a>.<//>`;
  }
  return html`<${Steps} total=${total} offset=${offset} size=${PAGE}
    onStep=${(to) => amend({ offset: to || null })} />`;
}

export function MainTable({ rows, ...table }) {
  const offset = offsetOf(usePlace());
  return html`
    <${Table} rows=${rows.slice(offset, offset + PAGE)} ...${table} />
    <${Pager} total=${rows.length} />`;
}

/** For a view's other lists. `name` tells them apart. */
export function PagedTable({ name, rows, size = 10, ...table }) {
  const [kept, keep] = useKept(`page of ${name}`, 0);
  const offset = kept < rows.length ? kept : 0;
  return html`
    <${Table} rows=${rows.slice(offset, offset + size)} ...${table} />
    <${Steps} total=${rows.length} offset=${offset} size=${size} onStep=${keep} />`;
}
