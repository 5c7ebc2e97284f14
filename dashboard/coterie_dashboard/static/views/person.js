// One person.

import { html } from "../html.js";
import { DaysByPlace } from "../charts/strips.js";
import { Card, Dead, Figures, Heading, Loading, Meter, Notice } from "../parts/layout.js";
import { useGroupLinks, UserLink } from "../parts/links.js";
import { PagedTable, Table } from "../parts/table.js";
import { hrefTo } from "../place.js";
import { useAnswer, useStudy } from "../service/study.js";
import { count, duration, moment, percent, secondsBetween, span } from "../words/format.js";
import { methodName, STREAMS } from "../words/glossary.js";
import { Heard, useHealth } from "./people.js";

function Predicted({ path }) {
  const { zone, pace } = useStudy();
  const made = useAnswer(`${path}/prediction`, { method: null }, { results: 1, live: 2 * pace }).data;
  if (!made) return null;
  const guesses = (own, field) => own.filter((one, at) => !at || one.probability >= 0.005)
    .map((one) => `${one[field]} ${percent(one.probability)}`).join(", ");
  const slots = [made, ...made.next];
  const byArea = (slot) => (slot.areas?.length ? guesses(slot.areas, "area") : guesses(slot.places, "place"));
  const byPlace = (slot) => guesses(slot.places, "place");
  const columns = [
    ["From", (slot) => `${moment(slot.slot_start, zone)}${slot === made ? " (now)" : ""}`, "short"],
    ["Likeliest", byArea, "long"],
    slots.some((slot) => byArea(slot) !== byPlace(slot)) && ["By tower or access point", byPlace],
  ];
  const silence = made.last_placed && secondsBetween(made.last_placed, made.slot_start);
  const about = html`What is missing from 100% is somewhere else.${" "}
    <a href=${hrefTo("prediction")}>How often this is right</a>.`;
  return html`
    <${Card} wide title="Where they are likely to be" about=${about}>
      <${Table} columns=${columns} rows=${slots} keyOf=${(slot) => slot.slot_start} />
      ${silence > 2 * 3600 && html`<${Notice} tone="warning">
        Their place was last known ${span(silence)} before this, so these are guesses from habit.<//>`}
    <//>`;
}

function Profile({ path, person }) {
  const [{ status, method: shown }, groupLink] = [useStudy(), useGroupLinks()];
  const placed = Object.values(person.days).some((slots) => slots.some(Boolean));
  const groups = Object.entries(person.groups)
    .filter(([method]) => [shown, status.settings.method, "socialdbc"].includes(method))
    .flatMap(([method, own]) => own.map((group) => ({ ...group, method })));
  const ties = Object.entries(person.ties).sort((one, other) => other[1] - one[1]);
  const groupColumns = [
    ["Group", ({ id, method }) => groupLink(id, method), "name"],
    ["Found by", ({ method }) => methodName(method)],
    ["Size", ({ members }) => count(members.length), "number"],
  ];
  const tieColumns = [
    ["Person", ([other]) => html`<${UserLink} id=${other} />`, "name"],
    ["Together", ([, times]) => html`<${Meter} share=${times / ties[0][1]}>${count(times)}<//>`, "broad"],
  ];
  return html`
    ${placed && html`
      <${Card} wide title="Days by place" about=${`The last week with data (${status.settings.timezone}).`}>
        <${DaysByPlace} days=${person.days} />
      <//>`}
    <${Card} title="Groups" about=${!groups.length && "In no group."}>
      <${PagedTable} name="groups" columns=${groupColumns} rows=${groups} keyOf=${({ id, method }) => method + id} />
    <//>
    <${Card} title="Closest ties" about=${ties.length
      ? `The intervals of ${duration(status.settings.interval)} in which they met, over the window.` : "Met no other participant."}>
      <${Table} columns=${tieColumns} rows=${ties} keyOf=${([other]) => other} />
    <//>
    ${placed && html`<${Predicted} path=${path} />`}`;
}

function Nobody({ id }) {
  return html`
    <${Dead} title="There is no such person">
      <p>Nobody in this study has that id. They may have withdrawn.</p>
      <p><a href=${hrefTo("people", { search: id })}>Search for it</a>, or${" "}
        <a href=${hrefTo("people")}>see everyone</a>.</p>
    <//>`;
}

export function Person({ place: { id = "" } }) {
  const { may, status } = useStudy();
  const path = `users/${encodeURIComponent(id)}`;
  const asked = useHealth({ search: id.slice(0, 256), limit: 200 });
  const health = asked.data;
  const row = health?.people.find(({ user }) => user === id);
  // A short id may be part of more ids than were asked for.
  const possible = id && (row || health?.total > health?.people.length);
  const heard = !row || health.streams.some(({ stream }) => row[stream].last_heard);
  const answer = useAnswer(possible && heard && `${path}/profile`, { method: null });
  if (!health) return html`<${Loading} answer=${asked} />`;
  if (!possible || (!row && answer.error?.status === 404)) return html`<${Nobody} id=${id} />`;
  const forget = may("manage") && html`<a class="button" href=${hrefTo("manage", { part: "forget", user: id })}>Forget…</a>`;
  let rest = html`<${Loading} answer=${answer} />`;
  if (answer.data) rest = html`<${Profile} path=${path} person=${answer.data} />`;
  else if (!heard) rest = html`<${Notice}>Nothing has come from this person yet. Check that their app is set up.<//>`;
  else if (answer.error?.status === 404) {
    rest = html`<${Notice}>${status.analysed ? "They have no events within the study's window."
      : "The workers have not reached this person's events yet. This view fills in by itself."}<//>`;
  }
  return html`
    <${Heading} title=${id} aside=${forget} />
    ${row && html`
      <${Card} wide>
        <${Figures} values=${health.streams.map(({ stream }) =>
          [STREAMS[stream], html`<${Heard} stream=${row[stream]} health=${health} />`])} />
      <//>`}
    ${rest}`;
}
