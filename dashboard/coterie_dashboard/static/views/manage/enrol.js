// Turns a list of participants into tokens, on sheets to print.

import { useLayoutEffect, useMemo } from "preact/hooks";
import { html } from "../../html.js";
import { Field, Form } from "../../parts/forms.js";
import { Card } from "../../parts/layout.js";
import { send } from "../../service/request.js";
import { useStudy } from "../../service/study.js";
import { plural } from "../../words/format.js";

const APPS = [["aware", "AWARE"], ["owntracks", "OwnTracks"], ["sensor-logger", "Sensor Logger"]];

function Sheets({ study, made: { enrolled, skipped, sheet } }) {
  const url = useMemo(() => URL.createObjectURL(new Blob([sheet], { type: "text/html" })), [sheet]);
  useLayoutEffect(() => () => URL.revokeObjectURL(url), [url]);
  return html`
    ${enrolled.length > 0 && html`
      <strong>${plural(enrolled.length, "sheet")} made.</strong> They hold the tokens, and are shown only this once.
      <p class="actions">
        <a class="button" href=${url} target="_blank">Open to print</a>
        <a class="button" href=${url} download=${`${study}-enrolment.html`}>Download</a>
      </p>`}
    ${skipped.length > 0 && html`<p>Left out, as they have a token already: ${skipped.join(", ")}.</p>`}`;
}

export function Enrol() {
  const { name } = useStudy();
  async function onSend({ participants = "", app, address, again }) {
    const names = participants.split("\n").map((one) => one.trim()).filter(Boolean);
    const body = { participants: names, app, address, again: again === "yes" };
    return html`<${Sheets} study=${name} made=${await send("POST", `studies/${name}/enrolments`, body)} />`;
  }
  return html`
    <${Card} wide title="Enrolment sheets"
      about="Each participant is put on the roster, and gets a token and a sheet with a QR code and the steps for their app.">
      <${Form} action="Make the sheets" onSend=${onSend}>
        <${Field} label="Participants, one a line" name="participants" lines="6" required />
        <${Field} label="App" name="app" options=${APPS} />
        <${Field} label="Address that phones reach" name="address" type="url" required defaultValue=${location.origin} />
        <${Field} label="Those who have a token" name="again" options=${[["no", "Leave them out"], ["yes", "Give them another"]]} />
      <//>
    <//>`;
}
