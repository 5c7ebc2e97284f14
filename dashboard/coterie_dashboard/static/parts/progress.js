// How far what is shown can be believed: the connection, the workers' progress, and its age.

import { html } from "../html.js";
import { hrefTo } from "../place.js";
import { REPORT } from "../service/report.js";
import { useAnswer, useStudy } from "../service/study.js";
import { count, dayName, dayOf, moment, plural, secondsBetween, span } from "../words/format.js";
import { Dead, Note, Notice } from "./layout.js";

const ROLES = { reader: "You may read this study.", aggregate: "You see totals, and no individual." };
// A few batches are always on their way.
const BACKLOG = 100;

function stateOf({ trouble }, { status, answer, health }) {
  if (trouble || answer.error) return ["bad", "Not up to date"];
  if (status.lag === null) return ["bad", "Kafka does not answer"];
  if (status.lag > BACKLOG) return ["warning", `Catching up: ${plural(status.lag, "batch")} waiting`];
  if (!status.users) return ["plain", "Waiting for events"];
  const last = Math.max(Date.parse(health?.last_heard), Date.parse(status.clock));
  const silence = health?.live && secondsBetween(last, health.judged_at);
  if (silence > health?.silent_after) return ["bad", `No events for ${span(silence)}`];
  return status.analysed && !status.lag ? ["good", "Up to date"] : ["info", "Taking in new events"];
}

export function Freshness({ service }) {
  const study = useStudy();
  const { status, zone, me } = study;
  if (REPORT) {
    const { version, digest } = REPORT.groups;
    return html`<p class="freshness">
      <span>A report, made by Coterie ${version} from state ${digest.slice(0, 12)}. It does not update.</span>
      ${REPORT.status.analysed === false && html`<span class="state warning">The study had events that are newer than these groups</span>`}
    </p>`;
  }
  if (!status) return html`<p class="freshness" />`;
  const [tone, words] = stateOf(service, study);
  const age = secondsBetween(status.clock, Date.now());
  return html`
    <p class="freshness">
      <a class=${`state ${tone}`} href=${hrefTo("health")}>${words}</a>
      ${status.clock && html`<span>
        Events up to ${moment(status.clock, zone)} (${zone})${age > 900 && `, ${span(age)} ago`}
      </span>`}
      ${ROLES[me.role] && html`<span>${ROLES[me.role]}</span>`}
    </p>`;
}

export function Connection({ service: { trouble } }) {
  const { status, answer } = useStudy();
  const failure = trouble ?? (status && answer.error?.passing && answer.error);
  if (failure) {
    const since = trouble?.since && new Date(trouble.since).toLocaleTimeString("en-GB");
    return html`<${Notice} tone="bad" role="alert">
      <strong>${failure.message}</strong>${" "}
      ${since && `What is shown is as it stood at ${since}. `}This page keeps trying.<//>`;
  }
  return status?.lag === null && html`<${Notice} tone="bad" role="alert">
    <strong>Kafka does not answer.</strong> No new events get in, and senders are told to try
    again. What is shown is from the events that came before.<//>`;
}

function DaysMade() {
  const { status, may } = useStudy();
  const history = useAnswer(may("individuals") && "history");
  const made = Object.keys(history.data?.counts ?? {}).length;
  return html`
    <label class="progress">
      <progress max=${status.days} ...${made ? { value: Math.min(made, status.days) } : {}} />
      ${made ? `${count(Math.min(made, status.days))} of ${plural(status.days, "day")} grouped`
        : `${plural(status.days, "day")} to go through`}
    </label>`;
}

/** In place of a result that the workers have yet to make. */
export function Working() {
  const { records, users } = useStudy().status;
  return html`
    <${Dead} title="Working out the results">
      <p>${plural(records.applied, "record")} from ${plural(users, "person")} are in.</p>
      <${DaysMade} />
      <${Note}>This view fills in by itself. If it does not, check that the workers run.<//>
    <//>`;
}

/** Says so where a result, which ends on `day`, is older than the events. */
export function Behind({ day, history }) {
  const { status, zone } = useStudy();
  if (status.analysed || !status.clock || !day) return null;
  const latest = [dayOf(status.clock, zone), status.settings.last_day].filter(Boolean).sort()[0];
  const lag = secondsBetween(day, latest);
  if (lag <= 0 && !history) return null;
  return html`
    <${Notice} tone="warning">
      <strong>The workers are catching up.</strong>${" "}
      ${lag > 0 ? `This is as of ${dayName(day)}, ${plural(lag / 86_400, "day")} behind the events.`
        : "Some days are missing, or older than the others."}
      <${DaysMade} />
    <//>`;
}
