// Erases a person who has withdrawn.

import { html } from "../../html.js";
import { Field, Form } from "../../parts/forms.js";
import { Card, Notice } from "../../parts/layout.js";
import { amend, useKept } from "../../place.js";
import { send } from "../../service/request.js";
import { useStudy } from "../../service/study.js";
import { listed, plural } from "../../words/format.js";

function erased({ sightings, associations, devices, tokens, already, scrubbed, reassigned_devices: kept }) {
  const parts = [[sightings, "sighting"], [associations, "association"], [devices, "device"], [tokens, "token"]];
  return [
    already ? "They had been forgotten before." : "They are forgotten.",
    `Erased ${listed(parts.map((part) => plural(...part))).join("")}.`,
    kept > 0 && `${plural(kept, "device")} that a later roster gave to someone else stayed.`,
    !scrubbed && "The store would not rewrite its files, which hold the old bytes until it does.",
  ].filter(Boolean).join(" ");
}

export function Forget({ place }) {
  const { name } = useStudy();
  // An erasure starts every view afresh, this one too, so the outcome is kept outside it.
  const [outcome, tell] = useKept("forgetting", null);
  async function onSend({ user, again }) {
    if (user !== again) throw new Error("The two ids differ, so nothing was erased.");
    amend({ user: null });
    tell({ tone: "info", words: "Erasing…" });
    await send("POST", `studies/${name}/forget`, { user }).then(
      (answer) => tell({ tone: "good", words: erased(answer) }),
      ({ message }) => tell({ tone: "bad", words: message }),
    );
  }
  return html`
    <${Card} wide title="Forget someone" about=${"This erases their events, others' sightings of them, their roster rows and "
      + "their tokens, and keeps them out from now on. It cannot be undone. All results are then made again."}>
      <${Form} danger action="Erase for good" onSend=${onSend}>
        <${Field} label="Participant" name="user" required defaultValue=${place.user ?? ""} />
        <${Field} label="The same again" name="again" required />
      <//>
      ${outcome && html`<${Notice} tone=${outcome.tone} role=${outcome.tone === "bad" ? "alert" : "status"}>${outcome.words}<//>`}
    <//>`;
}
