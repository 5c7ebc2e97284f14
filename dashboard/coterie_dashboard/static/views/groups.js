// Which groups are there?

import { html } from "../html.js";
import { Matrix } from "../charts/matrix.js";
import { MOST_BUBBLES, Network } from "../charts/network.js";
import { Card, Dead, Finding, Heading, Loading, Notice } from "../parts/layout.js";
import { Downloads, Users } from "../parts/links.js";
import { Behind } from "../parts/progress.js";
import { MainTable } from "../parts/table.js";
import { hrefTo, hrefWith } from "../place.js";
import { REPORT } from "../service/report.js";
import { useAnswer, useStudy } from "../service/study.js";
import { count, dayName, listed, period, plural } from "../words/format.js";
import { methodBasis, methodName } from "../words/glossary.js";
import { Contexts, Levels } from "./circles.js";
import { groupColumns, Stability, useGrouping } from "./grouping.js";
import { SettingsCard } from "./settings.js";

function Pictures({ day }) {
  const answer = useAnswer("groups/picture", { day });
  const picture = !answer.stale && answer.data;
  if (picture === null) return null;
  if (!picture) {
    return html`<${Card} wide title="Network">
      <${Loading} answer=${answer}>${day ? "Reading that day's events…" : "Loading…"}<//><//>`;
  }
  const { level, nodes, measure } = picture;
  const several = nodes.some((node) => node.groups.length > 1);
  const about = level === "groups"
    ? `The ${Math.min(nodes.length, MOST_BUBBLES)} largest groups and their sizes. Lines are close ties.`
    : `Each dot is a person, with lines to their closest ties.${several ? " Squares are in several groups, and drawn in their closest." : ""}`;
  const pairs = level === "groups" ? `The ${nodes.length} largest groups` : "Everyone, sorted by group";
  return html`
    <${Card} title="Network" about=${about}><${Network} picture=${picture} day=${day} /><//>
    <${Card} title="Who is close to whom" about=${`${pairs}. Stronger colour is more ${measure}.`}>
      <${Matrix} picture=${picture} />
    <//>`;
}

function NoGroups({ found }) {
  const { methods, method, status, report } = useStudy();
  const others = methods.filter((one) => one !== method)
    .map((one) => html`<a href=${hrefWith({ method: one })}>${methodName(one)}</a>`);
  const needs = { auto: "", socialdbc: " It needs places, and meetings that recur." }[method]
    ?? " It needs Bluetooth scans.";
  return html`
    <${Dead} title=${status.analysed ? "No groups" : "No groups so far"}>
      <p>${found.first_day
        ? found.notice ?? `This method finds none in the events of ${period(found)}.${needs}`
        : "No event lies within the window, days and hours that this study counts."}</p>
      ${!report && html`<p>More events may change that.
        ${others.length > 0 && html` Or try ${listed(others, " or ")}.`}</p>`}
    <//>`;
}

export function Groups({ place: { day } }) {
  const { report } = useStudy();
  const [found, instead] = useGrouping(day);
  if (!found) return instead;
  const { groups, noise, method } = found;
  const context = found.selection.find((rule) => rule.setting === "context");
  const when = day
    ? html`<${Notice}>These are the groups as they stood on ${dayName(day)}.${" "}
        <a href=${hrefTo("groups")}>Go to the present</a>.<//>`
    : html`<${Behind} day=${found.last_day} />`;
  const files = !day && html`<${Downloads} files=${["groups.csv", "memberships.csv", "graph.graphml"]} />`;
  return html`
    ${groups.length > 0 ? html`
      <${Heading} title=${html`${plural(found.total, "group")} <${Stability} value=${found.stability} />`}>
        By ${methodBasis(method)}, ${period(found)}${context && `, counting only ${context.times.join(", ")}`}.${" "}
        ${noise.length ? `${plural(noise.length, "person")} in no group.` : "Everyone is in a group."}
      <//>` : html`<${NoGroups} found=${found} />`}
    ${when}
    ${REPORT?.findings.map((finding) => html`<${Notice} tone="warning"><${Finding} ...${finding} /><//>`)}
    ${groups.length > 0 && html`
      ${found.notice && html`<${Notice} tone="warning">${found.notice}<//>`}
      <${Pictures} day=${day} />
      <${Card} wide title="Groups" aside=${files} about=${found.stability != null
        && "Stability is how much of a group is found again when the events are resampled."}>
        <${MainTable} columns=${groupColumns(groups, day)} rows=${groups} keyOf=${({ id }) => id} />
      <//>`}
    ${noise.length > 0 && html`
      <${Card} wide title=${`In no group: ${count(noise.length)}`}
        about="They have data in this period, but too little of it ties them to any one group.">
        <${Users} name="noise" ids=${noise} most=${60} />
      <//>`}
    <${Levels} groups=${groups} day=${day} />
    ${!day && !report && html`<${Contexts} />`}
    ${report && html`<${SettingsCard} settings=${found.settings} selection=${found.selection} notes=${REPORT.notes} />`}`;
}
