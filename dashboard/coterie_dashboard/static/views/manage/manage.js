// The owner's tasks.

import { html } from "../../html.js";
import { Card, Choice, Heading, Loading } from "../../parts/layout.js";
import { PAGE, Pager, Table } from "../../parts/table.js";
import { go, hrefTo, offsetOf } from "../../place.js";
import { useAnswer, useStudy } from "../../service/study.js";
import { capital, moment } from "../../words/format.js";
import { CreateStudy } from "./create.js";
import { Enrol } from "./enrol.js";
import { AddFiles } from "./files.js";
import { Forget } from "./forget.js";
import { Roster } from "./roster.js";

function Log({ place }) {
  const { name, zone } = useStudy();
  const page = { study: null, method: null, offset: offsetOf(place), limit: PAGE };
  const answer = useAnswer(`studies/${name}/audit`, page, { clock: 10 });
  const columns = [
    ["When", ([, { time }]) => moment(time, zone), "short"],
    ["Who", ([, { who }]) => capital(who)],
    ["What", ([, { what, times }]) => (times > 1 ? `${what} (${times} times)` : what), "long"],
  ];
  return html`
    <${Card} wide title="Log" about="Exports, erasures, and changes of roster, tokens and settings.">
      ${answer.data ? html`
        <${Table} columns=${columns} rows=${[...answer.data.entries.entries()]} keyOf=${([at]) => at} />
        <${Pager} total=${answer.data.total} />` : html`<${Loading} answer=${answer} />`}
    <//>`;
}

const PARTS = new Map([
  ["files", ["Add a file", AddFiles]],
  ["roster", ["Roster", Roster]],
  ["enrol", ["Enrolment sheets", Enrol]],
  ["forget", ["Forget someone", Forget]],
  ["log", ["Log", Log]],
  ["create", ["New study", CreateStudy]],
]);

export function Manage({ place }) {
  const part = PARTS.has(place.part) ? place.part : "files";
  return html`
    <${Heading} title=${`Manage “${useStudy().name}”`} />
    <${Choice} label="Task" chosen=${part} options=${[...PARTS].map(([one, [title]]) => [one, title])}
      onChoose=${(one) => go(hrefTo("manage", { part: one }))} />
    <${PARTS.get(part)[1]} place=${place} />`;
}
