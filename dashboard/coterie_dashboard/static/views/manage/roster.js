// Whose each device is.

import { useState } from "preact/hooks";
import { html } from "../../html.js";
import { Field, Form, Search, useAction } from "../../parts/forms.js";
import { Card, Loading } from "../../parts/layout.js";
import { UserLink } from "../../parts/links.js";
import { MainTable } from "../../parts/table.js";
import { send } from "../../service/request.js";
import { useAnswer, useStudy } from "../../service/study.js";
import { dayName, plural } from "../../words/format.js";

const keyOf = (row) => JSON.stringify([row.device, row.participant, row.first_day]);

function RowFields({ row = {} }) {
  return html`
    <${Field} label="Participant" name="participant" required defaultValue=${row.participant} />
    <${Field} label="Device's id or address" name="device" defaultValue=${row.device} placeholder="The participant's own" />
    <${Field} label="From" name="first_day" type="date" defaultValue=${row.first_day} />
    <${Field} label="To" name="last_day" type="date" defaultValue=${row.last_day} />`;
}

function told(done, { effect: { removed } }) {
  return removed.length ? `${done} No longer taking part: ${removed.join(", ")}. Their events stay.` : done;
}

export function Roster({ place }) {
  const path = `studies/${useStudy().name}/roster`;
  const answer = useAnswer(path, { study: null, method: null }, {});
  const [[edited, edit], [run, , outcome]] = [useState(null), useAction()];
  const text = place.search?.trim().toLowerCase() ?? "";
  const all = answer.data?.rows ?? [];
  const rows = all.filter((row) => [row.participant, row.device].some((id) => id.toLowerCase().includes(text)));
  const named = ({ participant, device }) => ({ participant, device });
  const whole = (row) => ({ device: row.participant, ...row });

  const add = async (row) => told("Added.", await send("POST", path, { rows: [whole(row)] }));
  const end = (row) => run(async () => told("That row ends today.", await send("POST", `${path}/end`, named(row))));

  async function save(row) {
    const changes = { first_day: null, last_day: null, ...whole(row) };
    const answered = await send("PATCH", path, { ...named(edited), changes });
    edit(null);
    run(() => told("Changed.", answered));
  }

  function change(row) {
    edit(row);
    scrollTo(0, 0);
  }

  function remove(row) {
    if (!confirm(`Take ${row.device} off the roster? Its events stay, but no longer count as ${row.participant}'s.`)) return;
    run(async () => told("Removed.", await send("POST", `${path}/remove`, named(row))));
  }

  const button = (words, row, action) => html`<button type="button" onClick=${() => action(row)}
    aria-label=${`${words} ${row.participant}, ${row.device}`}>${words}</button>`;
  const columns = [
    ["Participant", (row) => html`<${UserLink} id=${row.participant} />`, "name"],
    ["Device", (row) => row.device],
    ["From", (row) => (row.first_day ? dayName(row.first_day) : "the start"), "short"],
    ["To", (row) => (row.last_day ? dayName(row.last_day) : "no end"), "short"],
    ["Change", (row) => html`<div class="actions">
      ${button("Edit", row, change)}${!row.last_day && button("End", row, end)}${button("Remove", row, remove)}
    </div>`, "short"],
  ];
  const about = all.length ? `${plural(all.length, "row")}. Only those on it take part. An address is kept only as its pseudonym.`
    : "There is none, so everyone who sends events takes part. With one, only those on it do.";
  return html`
    <${Card} wide title=${edited ? "Change a row" : "Add a row"}>
      <${Form} key=${edited && keyOf(edited)} action=${edited ? "Save" : "Add"} onSend=${edited ? save : add}
        onCancel=${edited && (() => edit(null))}>
        <${RowFields} row=${edited ?? undefined} />
      <//>
      ${outcome}
    <//>
    <${Card} wide title="Roster" about=${answer.data && about} aside=${all.length > 0 && html`<${Search} label="Find a row" />`}>
      ${answer.data ? html`<${MainTable} columns=${columns} rows=${rows} keyOf=${keyOf} />` : html`<${Loading} answer=${answer} />`}
      ${text && !rows.length && html`<p role="status">No row matches.</p>`}
    <//>`;
}
