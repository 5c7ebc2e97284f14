// Groups over time: a bar for each group on each day, and ribbons for those who stay or move.

import { html } from "../html.js";
import { useStudy } from "../service/study.js";
import { dayName, plural, shortDay } from "../words/format.js";
import { fitted, stride, textWidth, useWidth } from "./size.js";

const [AXIS, BAR, LEAST_GAP, LINE, GUTTER] = [26, 6, 9, 14, 140];
const sum = (numbers) => numbers.reduce((total, one) => total + one, 0);

export const ribbonKey = (days, { column, source, target }) => `${days[column + 1]}/${source}/${target}`;

/** Bars by column and then by group, each with its `top` and `height`. Columns are equally high. */
function stacked({ days, groups, bars }, height) {
  const columns = days.map((_, at) => bars.filter((bar) => bar.column === at)
    .sort((one, other) => groups.indexOf(one.group) - groups.indexOf(other.group)));
  const users = (own) => sum(own.map((bar) => bar.size));
  const scale = Math.min(...columns.map((own) => (height - LEAST_GAP * own.length) / users(own)));
  const placed = columns.map((own) => {
    const gap = (height - scale * users(own)) / own.length;
    let top = gap / 2;
    return new Map(own.map((bar) => {
      const one = { ...bar, top, height: scale * bar.size, out: top, into: top };
      top += one.height + gap;
      return [bar.group, one];
    }));
  });
  return [placed, scale];
}

/** Ribbons leave and enter a bar in the order of their other ends, so that few cross. */
function routed({ groups, ribbons }, columns, scale) {
  const routes = ribbons.map((ribbon) => ({ ribbon, depth: scale * ribbon.width }));
  const by = (end) => (one, other) => groups.indexOf(one.ribbon[end]) - groups.indexOf(other.ribbon[end]);
  for (const [end, other, side, step] of [["source", "target", "out", 0], ["target", "source", "into", 1]]) {
    for (const route of routes.toSorted(by(other))) {
      const bar = columns[route.ribbon.column + step].get(route.ribbon[end]);
      route[side] = bar[side];
      bar[side] += route.depth;
    }
  }
  return routes;
}

/** Each group is named once: at the end if it lasts, or else where it is largest and has room. */
function labelled(groups, columns, x, width, name) {
  const labels = [];
  const collide = (a, b) => Math.abs(a.y - b.y) < LINE && a.x < b.x + b.width + LINE
    && b.x < a.x + a.width + LINE;
  const lasting = columns.at(-1);
  for (const group of groups.toSorted((one, other) => lasting.has(other) - lasting.has(one))) {
    const text = fitted(name(group), GUTTER - 10);
    const bars = columns.flatMap((column) => column.get(group) ?? []);
    const spots = [lasting.get(group), ...bars.toSorted((one, other) => other.size - one.size)]
      .filter(Boolean).map((bar) => {
        const own = { group, text, width: textWidth(text), y: bar.top + bar.height / 2 + 4 };
        const right = x(bar.column) + BAR + 4;
        return { ...own, x: right + own.width > width ? x(bar.column) - 4 - own.width : right };
      });
    labels.push(...spots.filter((spot) => !labels.some((one) => collide(one, spot))).slice(0, 1));
  }
  return labels;
}

function outline(from, to, { out, into, depth }) {
  const middle = (from + to) / 2;
  const thick = Math.max(depth, 1.5);
  return `M${from} ${out}C${middle} ${out} ${middle} ${into} ${to} ${into}v${thick}`
    + `C${middle} ${into + thick} ${middle} ${out + thick} ${from} ${out + thick}Z`;
}

/** `chosen` is a ribbon's key, and `marked` the position of the chosen day among the columns. */
export function Alluvial({ flows, marked, chosen, onRibbon, onDay }) {
  const [{ looks }, [ref, known]] = [useStudy(), useWidth()];
  const { days, groups } = flows;
  const width = known || 600;
  const fullest = Math.max(...days.map((_, at) => flows.bars.filter((bar) => bar.column === at).length));
  const height = Math.min(Math.max(42 * fullest, 220), 480);
  const [columns, scale] = stacked(flows, height);
  for (const column of columns.toReversed()) looks.meet([...column.keys()]);
  const edge = textWidth(shortDay(days[0])) / 2;
  const spacing = (width - edge - BAR - (width > 600 ? GUTTER : edge)) / Math.max(days.length - 1, 1);
  const x = (column) => edge + column * spacing;
  const every = stride(days.map(shortDay), spacing);
  const routes = routed(flows, columns, scale);

  function ribbon(route) {
    const { column, source, target, moved } = route.ribbon;
    const [key, shape] = [ribbonKey(days, route.ribbon), outline(x(column) + BAR, x(column + 1), route)];
    if (source === target) return html`<path key=${key} class="stay" d=${shape} fill=${looks.colour(source)} />`;
    const words = `${plural(moved, "person")} from ${looks.name(source)} to ${looks.name(target)}, `
      + `by ${dayName(days[column + 1])}`;
    const choose = () => onRibbon(key === chosen ? null : key);
    const onKeyDown = (event) => {
      if (![" ", "Enter"].includes(event.key)) return;
      event.preventDefault();
      choose();
    };
    return html`
      <path key=${key} class="move" d=${shape} fill=${looks.colour(source)} role="button" tabindex="0"
        aria-label=${words} aria-pressed=${key === chosen} onClick=${choose} onKeyDown=${onKeyDown}>
        <title>${words}</title>
      </path>`;
  }

  return html`
    <div ref=${ref} class="chart alluvial">
      <svg width=${known} height=${height + AXIS} role="group" aria-label="Groups over time">
        ${marked != null && html`<path class="cursor" d=${`M${x(marked) + BAR / 2} 0V${height + 4}`} />`}
        ${routes.filter(({ ribbon: own }) => own.source === own.target).map(ribbon)}
        ${routes.filter(({ ribbon: own }) => own.source !== own.target).map(ribbon)}
        ${columns.flatMap((column) => [...column.values()]).map((bar) => html`
          <rect key=${`${days[bar.column]}/${bar.group}`} x=${x(bar.column)} y=${bar.top} width=${BAR}
            height=${Math.max(bar.height, 1.5)} rx="1.5" fill=${looks.colour(bar.group)}
            onClick=${() => onDay(days[bar.column])}>
            <title>${looks.name(bar.group)}: ${bar.size} on ${dayName(days[bar.column])}</title>
          </rect>`)}
        ${labelled(groups, columns, x, width, (id) => looks.name(id)).map((label) => html`
          <text key=${label.group} class="label" x=${label.x} y=${label.y}>${label.text}</text>`)}
        ${days.map((day, at) => (days.length - 1 - at) % every === 0 && html`
          <text key=${day} x=${x(at) + BAR / 2} y=${height + 19} text-anchor="middle">${shortDay(day)}</text>`)}
      </svg>
    </div>`;
}
