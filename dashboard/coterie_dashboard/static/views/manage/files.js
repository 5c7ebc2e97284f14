// Adds files of events to a study, and says what the reader made of each.

import { useRef, useState } from "preact/hooks";
import { html } from "../../html.js";
import { Field } from "../../parts/forms.js";
import { Card, Finding, Notice } from "../../parts/layout.js";
import { hrefTo } from "../../place.js";
import { apiUrl, request } from "../../service/request.js";
import { useStudy } from "../../service/study.js";
import { plural } from "../../words/format.js";

// The service refuses more too, but a browser shows that only as a broken connection.
const LARGEST_MIB = 256;
const HOUR = 3600;

function Outcome({ name, taken, error }) {
  if (error) return html`<${Notice} tone="bad" role="alert"><strong>${name} was not added.</strong> ${error}<//>`;
  if (!taken) return html`<${Notice} role="status"><label class="progress"><progress /> Reading ${name}…</label><//>`;
  return html`
    <${Notice} tone=${taken.findings.length ? "warning" : "good"} role="status">
      <strong>Added ${plural(taken.rows, "row")} of ${name}</strong>, read as ${taken.formats.join(" and ")}.${" "}
      <a href=${hrefTo("groups")}>See the groups</a>.
      <ul class="items">
        ${taken.findings.map((finding) => html`<li><${Finding} ...${finding} /></li>`)}
      </ul>
    <//>`;
}

export function AddFiles() {
  const { name: study, zone } = useStudy();
  const [[outcomes, setOutcomes], [over, setOver], options] = [useState([]), useState(false), useRef()];

  async function add(file, values) {
    const key = Math.random();
    const tell = (news) => setOutcomes((all) => [{ key, name: file.name, ...news }, ...all.filter((one) => one.key !== key)]);
    tell({});
    try {
      if (file.size > LARGEST_MIB << 20) throw new Error(`It has over ${LARGEST_MIB} MiB. Zip it, or use coterie replay.`);
      await file.slice(0, 1).arrayBuffer().catch(() => {
        throw new Error("It cannot be read. If it is a folder, zip it first.");
      });
      const url = apiUrl(`studies/${study}/files`, { file: file.name, ...values });
      tell({ taken: await request(url, { method: "POST", body: file, seconds: HOUR }) });
    } catch ({ message, passing }) {
      tell({ error: passing ? `${message} Part of it may be in. Adding it again is harmless.` : message });
    }
  }

  async function addAll(files) {
    const values = Object.fromEntries(new FormData(options.current));
    for (const file of files) await add(file, values);
  }

  function onChange({ target }) {
    addAll([...target.files]);
    target.value = "";
  }

  function onDrag(event) {
    event.preventDefault();
    setOver(event.type === "dragover");
    if (event.type === "drop") addAll([...event.dataTransfer.files]);
  }

  return html`
    <${Card} wide title="Add a file" about=${`Scans or associations, as a table, JSON Lines, a workbook or a zip. `
      + `Times with no zone are read as ${zone}. Adding a file twice is harmless.`}>
      <label class=${over ? "drop over" : "drop"} onDragOver=${onDrag} onDragLeave=${onDrag} onDrop=${onDrag}>
        <input type="file" multiple onChange=${onChange} />
        Drop files here, or choose them
      </label>
      <details>
        <summary>If a file is not understood</summary>
        <form ref=${options} class="fields" onSubmit=${(event) => event.preventDefault()}>
          <${Field} label="Columns (--columns)" name="columns" placeholder="time,user,peer" />
          <${Field} label="Unit of times (--time-unit)" name="time_unit" placeholder="s, ms or 5m" />
          <${Field} label="Dates (--date-order)" name="date_order"
            options=${[["", "Work it out"], ["dmy", "Day first"], ["mdy", "Month first"]]} />
          <${Field} label="A row means (--undirected)" name="undirected"
            options=${[["", "Work it out"], ["true", "Each saw the other"], ["false", "One saw the other"]]} />
        </form>
      </details>
      ${outcomes.map((outcome) => html`<${Outcome} ...${outcome} />`)}
    <//>`;
}
