// What was refused, from whom, and what to do about it.

import { html } from "../html.js";
import { Card, Loading } from "../parts/layout.js";
import { PagedTable, Table } from "../parts/table.js";
import { useStudy } from "../service/study.js";
import { capital, moment, plural } from "../words/format.js";
import { remedy } from "../words/glossary.js";

const amount = ({ count, unit }) => plural(count, unit.replace(/s$/, ""));
const why = ({ sentence }) => capital(sentence.replaceAll("`", "").replace(/\.?$/, "."));

function senderOf({ kind, user, label, token, revoked }) {
  const name = user ? `${user}'s device` : [capital(kind), label, token].filter(Boolean).join(" ");
  return revoked ? `${name} (revoked token)` : name;
}

export function Refusals({ answer }) {
  const { zone } = useStudy();
  if (!answer.data) return html`<${Card} wide title="Refused"><${Loading} answer=${answer} /><//>`;
  const { reasons, refusals } = answer.data;
  const byReason = [["Why", why], ["How many", amount, "number"], ["What to do", ({ reason }) => remedy(reason), "long"]];
  const bySender = [
    ["Sender", ({ sender }) => senderOf(sender), "name"],
    ["Last", ({ last }) => moment(last, zone), "short"],
    ["How many", amount, "number"],
    ["Why", why, "long"],
  ];
  return html`
    <${Card} wide title="Refused" about=${reasons.length ? "None of these is stored." : "Nothing has been refused."}>
      <${Table} columns=${byReason} rows=${reasons} keyOf=${({ reason, unit }) => reason + unit} />
      ${refusals.length > 0 && html`
        <h3>The latest, by sender</h3>
        <${PagedTable} name="refusals" columns=${bySender} rows=${refusals}
          keyOf=${({ reason, unit, sender }) => JSON.stringify([reason, unit, sender])} />`}
    <//>`;
}
