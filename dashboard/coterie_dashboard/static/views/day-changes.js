// One day's changes, each as a sentence with who went where.

import { html } from "../html.js";
import { Badge, Card, Loading, Note } from "../parts/layout.js";
import { GroupLink, Users } from "../parts/links.js";
import { PagedTable } from "../parts/table.js";
import { useAnswer, useStudy } from "../service/study.js";
import { capital, dayName, listed, plural } from "../words/format.js";
import { NOISE } from "../words/looks.js";

const WORDS = { birth: "New", death: "Ended", arrive: "Arrived", depart: "Gone" };

function Change({ change: { kind, before, after, users = [], moves = [] }, name, day, dayBefore }) {
  const links = (ids, on) => listed(ids.map((id) => html`<${GroupLink} key=${id} id=${id} day=${on} />`));
  const [then, now] = [(ids) => links(ids, dayBefore), (ids) => links(ids, day)];
  const only = (ids, others) => ids.filter((id) => !others.includes(id));
  const [ended, begun, who] = [only(before, after), only(after, before), plural(users.length, "person")];
  const sentence = {
    merge: () => (begun.length ? [then(before), " merged to form ", now(after)] : [then(ended), " merged into ", now(after)]),
    split: () => (ended.length ? [then(before), " split into ", now(after)] : [now(begun), " split off from ", now(before)]),
    birth: () => [now(after), " formed"],
    death: () => [then(before), " ended"],
    join: () => [who, " joined ", now(after)],
    leave: () => [who, " left ", now(after)],
    arrive: () => [who, " began to have data, in no group"],
    depart: () => [who, " no longer had data, and had been in no group"],
  }[kind]();
  const route = ({ source, target }) => [
    source ? ["From ", then([source])] : "Newly",
    target ? [source ? " to " : " in ", now([target])] : ", to no other",
  ];
  const isPlain = ({ source, target }) => (source ?? NOISE) === NOISE && (target ?? NOISE) === NOISE;
  return html`
    <div>${sentence}.</div>
    ${moves.map((move, at) => html`
      <${Note}>
        ${!isPlain(move) && [route(move), ": "]}<${Users} name=${`${name}/${at}`} ids=${move.users} />
      <//>`)}
    ${!moves.length && html`<${Note}><${Users} name=${name} ids=${users} /><//>`}`;
}

/** Those who left one group for another are told of once, where they joined. */
function withoutEchoes(changes) {
  const route = ({ source, target }) => `${source}/${target}`;
  const joins = new Set(changes.filter(({ kind }) => kind === "join").flatMap(({ moves = [] }) => moves.map(route)));
  return changes.filter(({ kind, moves }) => kind !== "leave" || !moves?.every((move) => joins.has(route(move))));
}

export function DayChanges({ day, before, children }) {
  const { looks } = useStudy();
  const answer = useAnswer("changes", { from: day, to: day });
  const changes = answer.data && !answer.stale ? withoutEchoes(answer.data.days[day] ?? []) : null;
  for (const change of changes?.slice(0, 50) ?? []) looks.meet([...change.before, ...change.after]);
  const keyOf = ({ kind, before: olds, after }) => [day, kind, olds, after].join("/");
  const isTurn = ({ kind }) => kind === "merge" || kind === "split";
  const columns = [
    ["What", (change) => html`<${Badge} tone=${isTurn(change) ? "info" : "plain"}>
      ${WORDS[change.kind] ?? capital(change.kind)}<//>`, "short"],
    ["Who", (change) => html`<${Change} change=${change} name=${keyOf(change)} day=${day} dayBefore=${before} />`],
  ];
  return html`
    <${Card} title=${`On ${dayName(day)}`}>
      ${children}
      ${!changes && html`<${Loading} answer=${answer} />`}
      ${changes?.length === 0 && html`<p>Nothing changed since the day before.</p>`}
      ${changes && html`<${PagedTable} name=${`changes of ${day}`} columns=${columns} rows=${changes} keyOf=${keyOf} />`}
    <//>`;
}
