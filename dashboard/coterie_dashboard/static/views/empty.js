// A study with nobody in it: why that is, and where the data is.

import { useLayoutEffect } from "preact/hooks";
import { html } from "../html.js";
import { Dead } from "../parts/layout.js";
import { amend, hrefTo, usePlace } from "../place.js";
import { useAnswer, useStudy } from "../service/study.js";
import { plural } from "../words/format.js";
import { studyLink } from "./missing.js";
import { Refusals } from "./refusals.js";

const OTHERS_ASKED = 12;

/** A reader who has named no study is taken to the first that turns out to have data. */
function OtherStudy({ name, leads }) {
  const users = useAnswer("status", { study: name, method: null }, { events: 2 }).data?.users;
  useLayoutEffect(() => {
    if (users && leads) amend({ study: name });
  }, [users, leads]);
  return users > 0 && html`<p>The study ${studyLink(name)} has data from ${plural(users, "person")}.</p>`;
}

export function NoEvents({ service }) {
  const [{ name, status, may }, place] = [useStudy(), usePlace()];
  const { received, rejected } = status.records;
  const refusals = useAnswer("refusals", { limit: 10 }, { events: 2, clock: 5 });
  const refused = rejected > 0 || refusals.data?.reasons.length > 0;
  const others = service.studies.filter((one) => one !== name).slice(0, OTHERS_ASKED);
  let title = "No events yet";
  if (received) title = "No event has counted yet";
  if (refused && received === rejected) title = "Everything sent so far was refused";
  return html`
    <${Dead} title=${title}>
      <p>
        ${received || refused
          ? html`Something is reaching the study “${name}”, but nobody takes part in it yet.${" "}
            <a href=${hrefTo("health")}>Health</a> says what became of it.`
          : `The study “${name}” has received nothing. This page fills in when it does.`}
      </p>
      ${others.map((one) => html`<${OtherStudy} key=${one} name=${one} leads=${!place.study && !received} />`)}
      ${may("manage") && html`
        <p>
          <a href=${hrefTo("manage")}>Add a file or enrol phones</a>, post events
          to <code>/api/events</code>, or run${" "}
          <code>coterie replay FILE --study ${name} --to ${location.origin}</code>.
        </p>`}
    <//>
    ${refused && html`<${Refusals} answer=${refusals} />`}`;
}
