// What the views of groups share: the grouping that the URL names, and the table of its groups.

import { html } from "../html.js";
import { Badge, Loading } from "../parts/layout.js";
import { GroupLink, Users } from "../parts/links.js";
import { Working } from "../parts/progress.js";
import { isDay, useKept } from "../place.js";
import { useAnswer, useStudy } from "../service/study.js";
import { capital, count, percent } from "../words/format.js";
import { STABLE } from "../words/glossary.js";
import { NoSuchDay } from "./missing.js";

const TIMES_SHOWN = 3;

/** The grouping of this day or of the present, or else what to show in its place. */
export function useGrouping(day) {
  const { status, looks, report } = useStudy();
  const possible = !day || isDay(day);
  // The network, profiles and history are of the settled groups, and the list must agree with them.
  const answer = useAnswer(possible && "groups", { day, settled: true });
  const found = answer.data;
  if (!possible || (day && (report ? !found : found && !found.digest && !answer.stale))) {
    return [null, html`<${NoSuchDay} day=${day} />`];
  }
  if (!found || answer.stale) return [null, html`<${Loading} answer=${answer} />`];
  if (!found.digest || (!found.first_day && !status.analysed)) return [null, html`<${Working} />`];
  looks.meet(found.groups.map((group) => group.id));
  return [found];
}

export function Stability({ value }) {
  if (value == null) return null;
  const stable = value >= STABLE;
  return html`<${Badge} tone=${stable ? "good" : "warning"}>
    ${stable ? "Stable" : "Unsure"}, ${percent(value)}<//>`;
}

function Meets({ group: { id, meetings } }) {
  const [all, showAll] = useKept(`times of ${id}`, false);
  const times = meetings.times.slice(0, all ? Infinity : TIMES_SHOWN);
  const rest = meetings.times.length - times.length;
  return html`
    ${meetings.places.join(", ")}<br />
    <span class="note">${times.map(capital).join(", ")}</span>
    ${rest > 0 && html` <button type="button" class="link" onClick=${() => showAll(true)}>and ${rest} more</button>`}`;
}

export function groupColumns(groups, day) {
  const some = (field) => groups.some((group) => group[field] != null);
  return [
    ["Group", ({ id }) => html`<${GroupLink} id=${id} day=${day} />`, "name"],
    ["Size", ({ members }) => count(members.length), "number"],
    some("stability") && ["Stability", ({ stability }) => html`<${Stability} value=${stability} />`, "short"],
    ["Members", ({ id, members }) => html`<${Users} name=${id} ids=${members} />`, some("meetings") ? "strip" : "long"],
    some("meetings") && ["Meets", (group) => html`<${Meets} group=${group} />`, "strip"],
  ];
}
