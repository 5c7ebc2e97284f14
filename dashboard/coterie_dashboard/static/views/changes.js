// What changed, and who moved?

import { html } from "../html.js";
import { Alluvial, ribbonKey } from "../charts/alluvial.js";
import { useDraft } from "../parts/forms.js";
import { Card, Choice, Dead, Heading, Loading, Note, Notice } from "../parts/layout.js";
import { GroupLink, Users } from "../parts/links.js";
import { Behind, Working } from "../parts/progress.js";
import { PagedTable } from "../parts/table.js";
import { amend, hrefTo, useKept } from "../place.js";
import { useAnswer, useStudy } from "../service/study.js";
import { count, dayName, listed, plural, shortDay, weekdayAndDay } from "../words/format.js";
import { DayChanges } from "./day-changes.js";
import { NoSuchDay } from "./missing.js";

// As many as the service draws.
const COLUMNS = 12;

/** Where a day lies among the chart's columns, which skip days in a long history. */
function positionOf(day, shown, days) {
  const after = shown.findIndex((one) => one >= day);
  if (after <= 0) return shown[0] === day ? 0 : null;
  const [from, to] = [shown[after - 1], shown[after]].map((one) => days.indexOf(one));
  return after - 1 + (days.indexOf(day) - from) / (to - from);
}

function Moved({ days, ribbon: { column, source, target, moved, users } }) {
  return html`
    <${Notice} role="status">
      Between ${dayName(days[column])} and ${dayName(days[column + 1])}, ${plural(moved, "person")} went
      from <${GroupLink} id=${source} day=${days[column]} /> to${" "}
      <${GroupLink} id=${target} day=${days[column + 1]} />:${" "}
      <${Users} name="ribbon" ids=${users} most=${40} />
      ${moved > users.length && `, and ${count(moved - users.length)} others who are in each day's changes`}
    <//>`;
}

function OverTime({ days, day, settled, onDay }) {
  const { report } = useStudy();
  const [[reach, setReach], [chosen, choose]] = [useKept("reach", "all"), useKept("ribbon", null)];
  const first = Math.max(Math.min(days.indexOf(settled) - COLUMNS / 2, days.length - COLUMNS), 0);
  const range = reach === "near" ? { from: days[first], to: days[first + COLUMNS - 1] } : {};
  const answer = useAnswer("history/flows", range, { results: 2 });
  const flows = answer.data;
  const ribbon = flows?.ribbons.find((one) => ribbonKey(flows.days, one) === chosen);
  const choice = days.length > COLUMNS && !report && html`<${Choice} label="Days shown" chosen=${reach}
    onChoose=${setReach} options=${[["all", "Whole study"], ["near", "Day by day"]]} />`;
  const about = [
    "Each band is a group, as thick as it has members. Choose a ribbon between two to see who moved.",
    flows?.days.length < days.length && `It shows ${flows.days.length} of ${plural(days.length, "day")}.`,
    flows?.hidden > 0 && `${plural(flows.hidden, "smaller group")} left out.`,
  ].filter(Boolean).join(" ");
  return html`
    <${Card} wide title="Groups over time" about=${about} aside=${choice} stale=${answer.stale}>
      ${flows?.bars.length > 0
        ? html`<${Alluvial} flows=${flows} marked=${positionOf(day, flows.days, days)} chosen=${chosen}
            onRibbon=${choose} onDay=${onDay} />`
        : html`<${Loading} answer=${answer}>${flows ? "There is nobody on these days." : "Loading…"}<//>`}
      ${ribbon && html`<${Moved} days=${flows.days} ribbon=${ribbon} />`}
      <div class="slider">
        <output>${weekdayAndDay(day)} ${day.slice(0, 4)}</output>
        <input type="range" min="0" max=${days.length - 1} value=${days.indexOf(day)} aria-label="Day"
          aria-valuetext=${dayName(day)} onInput=${({ target }) => onDay(days[target.value])} />
      </div>
    <//>`;
}

function Turns({ counts, day }) {
  const words = (own) => ["merge", "split"].filter((kind) => own[kind]).map((kind) => plural(own[kind], kind));
  const rows = Object.entries(counts).filter(([, own]) => words(own).length).reverse();
  const columns = [
    ["Day", ([one]) => html`
      <div class="choice"><button type="button" aria-pressed=${one === day} onClick=${() => amend({ day: one })}>
        ${dayName(one)}
      </button></div>`, "short"],
    ["What", ([, own]) => listed(words(own))],
    ["Groups after", ([, own]) => count(own.groups), "number"],
  ];
  return html`
    <${Card} title="Merges and splits" about=${rows.length ? "Choose a day to see who moved." : "There has been none."}>
      <${PagedTable} name="turns" size=${8} columns=${columns} rows=${rows} keyOf=${([one]) => one} />
    <//>`;
}

export function Changes({ place }) {
  const { status, report } = useStudy();
  const [answer, [draft, change]] = [useAnswer("history"), useDraft("day")];
  if (!answer.data) return html`<${Loading} answer=${answer} />`;
  const { counts, digest, provisional } = answer.data;
  const days = Object.keys(counts).sort();
  if (!days.length) {
    return status.analysed
      ? html`<${Dead} title="No history yet">No event lies within the days that this study counts.<//>`
      : html`<${Working} />`;
  }
  if (place.day && !days.includes(place.day)) return html`<${NoSuchDay} day=${place.day} />`;
  const day = place.day ?? days.at(-1);
  const groups = plural(counts[day].groups, "group");
  return html`
    <${Heading} title="Changes">
      ${plural(days.length, "day")}, ${shortDay(days[0])} to ${dayName(days.at(-1))}. Each day's groups
      are from the window that ends on it.
    <//>
    <${Behind} day=${days.at(-1)} history=${!digest && days.length < status.days} />
    <${OverTime} days=${days} day=${draft ?? day} settled=${day} onDay=${change} />
    <${Turns} counts=${counts} day=${day} />
    <${DayChanges} day=${day} before=${days[days.indexOf(day) - 1]}>
      <${Note}>
        ${report ? `${groups} on that day`
          : html`<a href=${hrefTo("groups", { day: place.day })}>See that day's ${groups}</a>`}.
        ${day === provisional && " The day has not closed, so this may still change."}
      <//>
    <//>`;
}
