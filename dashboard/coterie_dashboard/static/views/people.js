// Who is sending data?

import { html } from "../html.js";
import { Coverage } from "../charts/strips.js";
import { Search } from "../parts/forms.js";
import { Badge, Card, Heading, Loading } from "../parts/layout.js";
import { Downloads, UserLink } from "../parts/links.js";
import { PAGE, Pager, Table } from "../parts/table.js";
import { offsetOf } from "../place.js";
import { useAnswer, useStudy } from "../service/study.js";
import { count, dayName, moment, plural, secondsBetween, span } from "../words/format.js";
import { STREAMS } from "../words/glossary.js";

/** Silence grows with the clock, even when nothing arrives. */
export const useHealth = (values) =>
  useAnswer("health", { method: null, ...values }, { events: 5 * useStudy().pace, clock: 30 });

export function Heard({ stream: { state, last_heard: last }, health }) {
  const { zone } = useStudy();
  if (state === "never_heard") return html`<${Badge}>Never heard<//>`;
  if (state === "ended") return html`<${Badge}>Has left the study<//>`;
  const when = html`<span class="note">${moment(last, zone)}</span>`;
  return state === "silent"
    ? html`<${Badge} tone="bad">Silent for ${span(secondsBetween(last, health.judged_at))}<//> ${when}`
    : html`<${Badge} tone="good">Heard<//> ${when}`;
}

export function People({ place }) {
  const search = place.search?.trim();
  const page = { search, offset: offsetOf(place), limit: PAGE };
  const answer = useHealth(page);
  const coverage = useAnswer("coverage", { method: null, ...page }, { results: 5, clock: 60 }).data;
  const health = answer.data;
  if (!health) return html`<${Loading} answer=${answer} />`;
  const hours = new Map(coverage?.users.map((row) => [row.user, row]));
  const columns = [
    ["Person", ({ user }) => html`<${UserLink} id=${user} />`, "name"],
    ...health.streams.map(({ stream }) => [STREAMS[stream], (person) => html`
      <${Heard} stream=${person[stream]} health=${health} />
      ${hours.has(person.user) && html`<${Coverage} days=${coverage.days} hours=${hours.get(person.user)[stream]} />`}`,
    "half"]),
  ];
  const days = coverage?.days ?? [];
  const about = days.length > 0 && `When each was last heard, and their hours of data on each day from ${dayName(days[0])} `
    + `to ${dayName(days.at(-1))}. Stronger colour is more.`;
  return html`
    <${Heading} title=${plural(health.users, "person")} aside=${html`<${Downloads} files=${["coverage.csv"]} />`}>
      ${health.silent + health.never_heard
        ? `${count(health.silent)} silent for over ${span(health.silent_after)}, and ${count(health.never_heard)} never heard. They come first.`
        : `Everyone was heard within ${span(health.silent_after)}.`}
      ${!health.live && health.judged_at && " This is a recording, so silence is judged at its end."}
    <//>
    <${Card} wide title="Coverage" about=${about} stale=${answer.stale}
      aside=${html`<${Search} label="Find a person or a device" />`}>
      <${Table} columns=${columns} rows=${health.people} keyOf=${({ user }) => user} />
      ${!health.total && html`<p role="status">${search ? `Nobody matches “${search}”.` : "Nobody takes part yet."}</p>`}
      <${Pager} total=${health.total} />
    <//>`;
}
