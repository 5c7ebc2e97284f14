// How full is each area, where do people go between them, and what comes next?

import { html } from "../html.js";
import { Lines } from "../charts/lines.js";
import { Card, Dead, Heading, Loading, Meter, Note } from "../parts/layout.js";
import { Downloads } from "../parts/links.js";
import { Behind, Working } from "../parts/progress.js";
import { PagedTable } from "../parts/table.js";
import { amend, hrefWith, isDay } from "../place.js";
import { useAnswer, useStudy } from "../service/study.js";
import { count, dayName, plural, weekdayAndDay } from "../words/format.js";
import { COLOURS } from "../words/looks.js";
import { NoSuchDay } from "./missing.js";

const [DRAWN, ASKED] = [6, 40];
const SOURCES = { map: "Your map", inferred: "Inferred from hand-offs", place: "A place by itself" };

export const hasNoPlaces = (health) =>
  Boolean(health) && health.streams.every(({ stream }) => stream !== "associations");

const hourOf = (time) => time.slice(11, 16);

function Crowds({ found: { times, areas, forecast, total, min_count: least }, area }) {
  const steps = [...new Set([...times, ...forecast.map((one) => one.time)])].sort();
  const guessOf = (own, time) => forecast.find((one) => one.area === own && one.time === time);
  const series = areas.slice(0, DRAWN).map(({ area: name, people }, at) => ({
    name,
    colour: COLOURS[at],
    values: people,
    ahead: steps.map((time) => guessOf(name, time)).map((one) => one && { ...one, value: one.people }),
  }));
  const about = [
    !area && total > DRAWN && `The ${DRAWN} busiest of ${count(total)} areas.`,
    `Counts under ${least} are withheld, and lie in the shaded strip.`,
    forecast.length > 0 && "Dashes are the forecast, in a band that should hold 9 times in 10.",
  ].filter(Boolean).join(" ");
  return html`
    <${Card} wide title=${area ? `People in ${area}` : "People by area"} about=${about}
      aside=${area && html`<a class="button" href=${hrefWith({ area: null })}>All areas</a>`}>
      ${series.length > 0
        ? html`<${Lines} label="People by area and time" steps=${steps.map(hourOf)} series=${series} height=${280}
            least=${least} />`
        : html`<p>${area ? "That area did not have" : "No area had"} ${least} people on this day.</p>`}
    <//>`;
}

const areaLink = (area) => html`<a href=${hrefWith({ area })}>${area}</a>`;

function Flows({ flows, wide }) {
  const columns = [
    ["From", ({ source }) => areaLink(source)],
    ["To", ({ target }) => areaLink(target)],
    ["People", ({ people }) => html`<${Meter} share=${people / Math.max(...flows.map((one) => one.people))}>${count(people)}<//>`, "strip"],
  ];
  return html`
    <${Card} wide=${wide} title="Flows" about=${flows.length ? "People who went from one area straight to another on this day."
      : "Too few people went from any one area to another."}>
      <${PagedTable} name="flows" columns=${columns} rows=${flows} keyOf=${(one) => JSON.stringify([one.source, one.target])} />
    <//>`;
}

function Forecast({ forecast, least }) {
  const times = [...new Set(forecast.map((one) => one.time))].sort().filter((_, at, all) => all.length < 4 || at % 2);
  const peak = ([, own]) => Math.max(...own.map((one) => one.people));
  const byArea = [...Map.groupBy(forecast.filter((one) => times.includes(one.time)), (one) => one.area)]
    .sort((one, other) => peak(other) - peak(one));
  const cell = (one) => (one
    ? html`${count(one.people)}<br /><span class="note">${count(one.low)} to ${count(one.high)}</span>`
    : `under ${least}`);
  const columns = [
    ["Area", ([area]) => areaLink(area)],
    ...times.map((time) => [hourOf(time), ([, own]) => cell(own.find((one) => one.time === time)), "number"]),
  ];
  return html`
    <${Card} title="Forecast" about="People expected, and the range that should hold 9 times in 10.">
      <${PagedTable} name="forecast" size=${6} columns=${columns} rows=${byArea} keyOf=${([area]) => area} />
    <//>`;
}

function Areas() {
  const answer = useAnswer("areas", { method: null }, { results: 10 });
  const places = (ids) => `${ids.slice(0, 6).join(", ")}${ids.length > 6 ? ` and ${count(ids.length - 6)} more` : ""}`;
  const columns = [
    ["Area", ({ id }) => areaLink(id), "name"],
    ["Hours spent", ({ hours }) => count(Math.round(hours)), "number"],
    ["Known from", ({ source }) => SOURCES[source] ?? source],
    ["Towers or access points", (area) => places(area.places), "strip"],
  ];
  const map = html`<${Downloads} files=${["areas.csv"]} />`;
  return html`
    <${Card} wide title="Areas" aside=${map} about=${html`Places among which a phone that lies still is handed
      back and forth. To name or correct them, edit the map and give it to <code>coterie study set --places</code>.`}>
      ${answer.data?.notes?.map((note) => html`<${Note}>${note}<//>`)}
      ${answer.data ? html`<${PagedTable} name="areas" columns=${columns} rows=${answer.data.areas} keyOf=${({ id }) => id} />`
        : html`<${Loading} answer=${answer} />`}
    <//>`;
}

export function Places({ place: { day, area } }) {
  const { may, zone, status, health } = useStudy();
  const possible = !day || isDay(day);
  const answer = useAnswer(possible && "occupancy", { method: null, day, area, limit: ASKED });
  const found = answer.data;
  if (!possible || answer.error?.status === 404) return html`<${NoSuchDay} day=${day} />`;
  if (!found) return html`<${Loading} answer=${answer} />`;
  if (day && !answer.stale && !found.days.includes(day)) return html`<${NoSuchDay} day=${day} />`;
  if (!found.digest && !status.analysed) return html`<${Working} />`;
  if (!found.digest || hasNoPlaces(health)) {
    return html`<${Dead} title="No places">
      Occupancy and flows are counted from Wi-Fi or tower associations, and this study has none in its window.<//>`;
  }
  const chooser = html`
    <label class="actions"><span class="note">Day</span>
      <select value=${day ?? found.day} onChange=${({ target }) => amend({ day: target.value })}>
        ${[...new Set([...found.days, found.day])].sort().reverse().map((one) =>
          html`<option key=${one} value=${one}>${weekdayAndDay(one)}</option>`)}
      </select>
    </label>`;
  return html`
    <${Heading} title="Places" aside=${chooser}>
      ${dayName(found.day)} (${zone})${found.provisional && ", so far"}.
      ${!area && ` ${plural(found.total, "area")} had ${found.min_count} people or more.`}
    <//>
    ${!day && html`<${Behind} day=${found.day} />`}
    <${Crowds} found=${found} area=${area} />
    <${Flows} flows=${found.flows} wide=${!found.forecast.length} />
    ${found.forecast.length > 0 && html`<${Forecast} forecast=${found.forecast} least=${found.min_count} />`}
    ${may("individuals") && html`<${Areas} />`}
    <${Downloads} files=${["occupancy.csv", "flows.csv", "occupancy-forecast.csv"]} />`;
}
