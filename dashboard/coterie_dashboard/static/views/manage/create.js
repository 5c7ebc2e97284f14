// Makes a study.

import { html } from "../../html.js";
import { Field, Form } from "../../parts/forms.js";
import { Card } from "../../parts/layout.js";
import { go, hrefTo } from "../../place.js";
import { lookAgain } from "../../service/pulse.js";
import { send } from "../../service/request.js";

async function create({ name, ...settings }) {
  await send("POST", `studies/${encodeURIComponent(name)}`, settings);
  go(hrefTo("manage", { study: name, method: null }));
  lookAgain();
}

export function CreateStudy() {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return html`
    <${Card} wide title="New study" about="A study has its own people, events and results. Its time zone decides where its days begin.">
      <${Form} action="Create the study" onSend=${create}>
        <${Field} label="Name" name="name" required maxlength="64" pattern="[A-Za-z0-9][A-Za-z0-9_.\\-]*"
          title="Letters, digits, dots, dashes and underscores" />
        <${Field} label="Time zone" name="timezone" required defaultValue=${zone} list="zones" />
        <${Field} label="Days that groups cover, or “all”" name="window" defaultValue="28" />
        <datalist id="zones">
          ${Intl.supportedValuesOf("timeZone").map((one) => html`<option value=${one} />`)}
        </datalist>
      <//>
    <//>`;
}
