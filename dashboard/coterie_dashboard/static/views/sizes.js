// The groups, for a reader who may see no individual.

import { html } from "../html.js";
import { Lines } from "../charts/lines.js";
import { Card, Heading, Loading, Meter } from "../parts/layout.js";
import { Behind, Working } from "../parts/progress.js";
import { MainTable } from "../parts/table.js";
import { useAnswer, useStudy } from "../service/study.js";
import { count, dayName, plural, shortDay } from "../words/format.js";
import { methodBasis } from "../words/glossary.js";
import { COLOURS } from "../words/looks.js";

export function Sizes() {
  const { me, method, status } = useStudy();
  const answer = useAnswer("groups/sizes");
  if (!answer.data) return html`<${Loading} answer=${answer} />`;
  const { day, sizes, smaller_groups: smaller, ungrouped, days } = answer.data;
  if (!day && !status.analysed) return html`<${Working} />`;
  const columns = [
    ["Group", ([at]) => at + 1, "short"],
    ["Members", ([, size]) => html`<${Meter} share=${size / sizes[0]}>${count(size)}<//>`, "broad"],
  ];
  const series = [
    { name: "Groups", colour: COLOURS[0], values: days.map((one) => one.groups) },
    ...[["merge", "Merges"], ["split", "Splits"]].map(([kind, name], at) =>
      ({ name, colour: COLOURS[at + 1], values: days.map((one) => one.changes[kind] ?? 0) })),
  ];
  return html`
    <${Heading} title=${plural(sizes.length + smaller, "group")}>
      By ${methodBasis(method)}${day && `, up to ${dayName(day)}`}.
      ${ungrouped != null && ` ${plural(ungrouped, "person")} in no group.`}
    <//>
    <${Behind} day=${day} />
    <${Card} title="Sizes" about=${`Largest first. ${plural(smaller, "group")} of fewer than ${me.smallest_crowd} not shown.`}>
      <${MainTable} columns=${columns} rows=${[...sizes.entries()]} keyOf=${([at]) => at} />
    <//>
    <${Card} title="Over time">
      <${Lines} label="Groups, merges and splits by day" series=${series}
        steps=${days.map((one) => shortDay(one.day))} />
    <//>`;
}
