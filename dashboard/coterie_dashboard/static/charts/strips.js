// Charts that are rows of cells: a group's week, a person's days, and coverage.

import { html } from "../html.js";
import { Dot } from "../parts/links.js";
import { count, plural, shortDay, weekdayAndDay } from "../words/format.js";
import { COLOURS, GREY } from "../words/looks.js";

const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const HOURS = [...Array(24).keys()];

/** `values` has one for each hour from Monday 00:00, or null where there is no data. */
export function Week({ values, most, label }) {
  const cell = (day, hour) => {
    const value = values[24 * day + hour];
    const words = value == null ? "no data" : `${count(value)} of ${most}`;
    return html`
      <td class=${value == null ? "none" : null} title=${`${WEEKDAYS[day]} ${hour}:00: ${words}`}
        style=${{ "--heat": (value ?? 0) / most }}>
        <span>${value > 0 && count(value >= 1 ? Math.round(value) : Math.max(value, 0.1))}</span>
      </td>`;
  };
  return html`
    <table class="week" aria-label=${label}>
      <thead><tr><td />${HOURS.map((hour) => html`<th scope="col"><span>${hour}</span></th>`)}</tr></thead>
      <tbody>
        ${WEEKDAYS.map((name, day) =>
          html`<tr><th scope="row">${name}</th>${HOURS.map((hour) => cell(day, hour))}</tr>`)}
      </tbody>
    </table>`;
}

/** One user's hours with data on each day. */
export function Coverage({ days, hours }) {
  const label = `Data on ${hours.filter(Boolean).length} of ${plural(days.length, "day")}`;
  return html`
    <span class="coverage" role="img" aria-label=${label}>
      ${hours.map((own, at) => html`
        <span title=${`${shortDay(days[at])}: ${plural(own, "hour")}`}
          style=${{ "--heat": own && 0.25 + own / 32 }} />`)}
    </span>`;
}

function runsOf(slots) {
  const runs = [];
  slots.forEach((place, at) => {
    if (at && place === slots[at - 1]) runs.at(-1).length += 1;
    else runs.push({ place, at, length: 1 });
  });
  return runs;
}

/** `days` has each day's place in each slot, or null. */
export function DaysByPlace({ days }) {
  const slots = Map.groupBy(Object.values(days).flat().filter(Boolean), (place) => place);
  const places = [...slots.keys()].sort((a, b) => slots.get(b).length - slots.get(a).length);
  // The commonest place, usually home, is the quietest.
  const colours = [GREY, ...COLOURS.slice(0, 10)];
  const colour = (place) => colours[places.indexOf(place)] ?? COLOURS.at(-1);
  const time = (at, of) => new Date((at * 86_400_000) / of).toISOString().slice(11, 16);
  const row = ([day, own]) => {
    const runs = runsOf(own).map((run) => ({
      ...run, words: `${time(run.at, own.length)} ${run.place ?? "not heard"}`,
    }));
    return html`
      <span key=${day}>${weekdayAndDay(day)}</span>
      <span class="day" role="img" aria-label=${runs.map((run) => run.words).join(", ")}>
        ${runs.map(({ place, length, words }) => html`
          <span title=${words} style=${{ flexGrow: length, background: place && colour(place) }} />`)}
      </span>`;
  };
  const rest = places.length - colours.length;
  return html`
    <div class="days">
      ${Object.entries(days).map(row)}
      <span />
      <span class="hours">${[0, 6, 12, 18].map((hour) => html`<span>${hour}:00</span>`)}</span>
    </div>
    <ul class="legend">
      ${places.slice(0, colours.length).map((place) =>
        html`<li key=${place}><${Dot} colour=${colour(place)} />${place}</li>`)}
      ${rest > 0 && html`<li><${Dot} colour=${COLOURS.at(-1)} />${plural(rest, "other place")}</li>`}
    </ul>`;
}
