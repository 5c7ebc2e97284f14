// People belong to several circles at once: groups within groups, and groups by time of day.

import { html } from "../html.js";
import { Card, Choice, Loading, Note, Notice } from "../parts/layout.js";
import { GroupLink, Users } from "../parts/links.js";
import { PagedTable } from "../parts/table.js";
import { useKept } from "../place.js";
import { useAnswer, useStudy } from "../service/study.js";
import { capital, count, listed, plural } from "../words/format.js";
import { Stability } from "./grouping.js";

const CONTEXTS = { work: "Working hours", night: "Nights", free: "Free time" };

export function Levels({ groups, day }) {
  const link = ({ id }) => html`<${GroupLink} key=${id} id=${id} day=${day} />`;
  const wider = Map.groupBy(groups.filter((group) => group.wider != null), (group) => group.wider);
  const rows = [
    ...[...wider.values()].map((own) => [`wider ${own[0].id}`, html`
      ${listed(own.map(link))} form a wider group${" "}
      of ${plural(own.reduce((sum, one) => sum + one.members.length, 0), "person")}.`]),
    ...groups.filter((group) => group.subgroups?.length).map((group) => [group.id, html`
      ${link(group)} holds ${group.subgroups.length > 1 ? "smaller groups" : "a smaller group"}${" "}
      of ${listed(group.subgroups.map((own) => count(own.length)))}.`]),
  ];
  return rows.length > 0 && html`
    <${Card} wide title="Levels" about="Groups within groups, where the evidence supports them.">
      <${PagedTable} name="levels" rows=${rows} keyOf=${([key]) => key}
        columns=${[["What was found", ([, words]) => words]]} />
    <//>`;
}

function Context({ context: { context, times, learned, groups, noise, notice } }) {
  const { zone } = useStudy();
  const columns = [
    ["Members", ({ id, members }) => html`<${Users} name=${id} ids=${members} most=${20} />`],
    ["Size", ({ members }) => count(members.length), "number"],
    groups.some((group) => group.stability != null)
      && ["Stability", ({ stability }) => html`<${Stability} value=${stability} />`, "short"],
  ];
  return html`
    <${Note}>
      ${times.map(capital).join(", ")} (${zone}).${" "}
      ${learned ? "These hours were learned from the events." : "There is too little data to learn the hours, so these are assumed."}
      ${` ${plural(groups.length, "group")}, and ${plural(noise.length, "person")} in none.`}
    <//>
    ${notice && html`<${Notice} tone="warning">${notice}<//>`}
    <${PagedTable} name=${context} columns=${columns} rows=${groups} keyOf=${({ id }) => id} />`;
}

export function Contexts() {
  const [chosen, choose] = useKept("context", null);
  // Nothing is asked until one is chosen, since they may have to be worked out.
  const answer = useAnswer(chosen && "contexts", {}, { results: 30, clock: 120 });
  const found = answer.data?.contexts.find((one) => one.context === chosen);
  const choice = html`<${Choice} label="Context" options=${Object.entries(CONTEXTS)} chosen=${chosen}
    onChoose=${(one) => choose(one === chosen ? null : one)} />`;
  return html`
    <${Card} wide title="By context" aside=${choice}
      about="The groups that the same people form at work, at night or in their free time. Choose one.">
      ${found && !answer.data.up_to_date && html`<${Note}>Some events have come since these were worked out.<//>`}
      ${chosen && (found ? html`<${Context} context=${found} />`
        : html`<${Loading} answer=${answer}>${answer.data ? "There are no results for it yet." : "Working them out…"}<//>`)}
    <//>`;
}
