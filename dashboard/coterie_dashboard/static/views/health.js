// Is data arriving, and if not, what is to be done?

import { html } from "../html.js";
import { Lines } from "../charts/lines.js";
import { Badge, Card, Figures, Heading, Loading, Meter, Note } from "../parts/layout.js";
import { Users } from "../parts/links.js";
import { Table } from "../parts/table.js";
import { hrefTo } from "../place.js";
import { rates, recentRate } from "../service/arrivals.js";
import { useAnswer, useStudy } from "../service/study.js";
import { clockTime, count, moment, period, plural, rate, secondsBetween, span } from "../words/format.js";
import { spelledOut, STREAMS } from "../words/glossary.js";
import { COLOURS } from "../words/looks.js";
import { useHealth } from "./people.js";
import { Refusals } from "./refusals.js";
import { SettingsCard } from "./settings.js";

const OUTCOMES = {
  applied: ["Used", "Stored, and counted in results."],
  duplicate: ["Sent twice", "Harmless. Each counts once."],
  pending: ["Of other devices", "Sightings of devices that are not participants."],
  ignored: ["Ignored", "Valid, but of no use here."],
  rejected: ["Refused", "See why below."],
};
const CHECKS = {
  scans: "Check that the phone is on, with Bluetooth, and that the app may run in the background.",
  associations: "Check that the phone is on, with Wi-Fi, and that the app or the network still sends.",
};

function stranger({ user, did_you_mean: meant, on_other_days: listed }) {
  if (listed) return `${user} (on the roster for other days)`;
  return meant ? `${user} (meant for ${meant}?)` : user;
}

/** Each is a title, who it concerns, and what to do. */
function concerns(health, status) {
  const some = (name, test) => html`<${Users} name=${name} ids=${health.people.filter(test).map(({ user }) => user)} />`;
  const neverHeard = (person) => health.streams.every(({ stream }) => person[stream].state === "never_heard");
  return [
    ...health.streams.filter(({ silent }) => silent).map(({ stream, silent }) => [
      `${plural(silent, "phone")} silent on ${STREAMS[stream]} for over ${span(health.silent_after)}`,
      some(stream, (person) => person[stream].state === "silent"),
      health.live ? CHECKS[stream] : "Their part of the recording ends early, so their groups rest on less.",
    ]),
    health.never_heard > 0 && [
      `${plural(health.never_heard, "person")} never heard from`, some("never", neverHeard),
      "Check that they have set up the app from their enrolment sheet.",
    ],
    health.off_roster_total > 0 && [
      `${plural(health.off_roster_total, "sender")} not on the roster, and so in no result`,
      health.off_roster.slice(0, 20).map(stranger).join(", "),
      "Add each id to the roster as a device of its participant. Its earlier events then count too.",
    ],
    status.stray_clocks.length > 0 && [
      `${plural(status.stray_clocks.length, "device")} with a wrong clock`,
      status.stray_clocks.slice(0, 12).map((one) => `${one.user} (${period(one)})`).join(", "),
      "Those days lie far from everyone else's, and are left out of the results. Set each device's clock.",
    ],
  ].filter(Boolean);
}

function Attention({ health }) {
  const { status, may } = useStudy();
  const found = concerns(health, status);
  return html`
    <${Card} wide title="Needs attention" about=${!found.length && "No phone is silent, and no clock is wrong."}
      aside=${found.length > 0 && may("individuals") && html`<a class="button" href=${hrefTo("people")}>See everyone</a>`}>
      <ul class="items">
        ${found.map(([title, who, advice]) =>
          html`<li key=${advice}><strong>${title}</strong><p>${who}</p><${Note}>${advice}<//></li>`)}
      </ul>
    <//>`;
}

function Streams({ health }) {
  const { zone } = useStudy();
  const columns = [
    ["Stream", ({ stream }) => html`<strong>${STREAMS[stream]}</strong>`],
    ["Heard", ({ heard }) => html`<${Meter} share=${heard / health.users}>${count(heard)} of ${count(health.users)}<//>`, "strip"],
    ["Silent", ({ silent }) => (silent ? html`<${Badge} tone="bad">${count(silent)}<//>` : 0), "number"],
    ["Never heard", (stream) => count(stream.never_heard), "number"],
    ["Last event", (stream) => moment(stream.last_heard, zone), "number"],
  ];
  return health.streams.length > 0 && html`
    <${Card} wide title="Coverage by stream" about=${`People heard within ${span(health.silent_after)} of ${moment(health.judged_at, zone)}.`}>
      <${Table} columns=${columns} rows=${health.streams} keyOf=${({ stream }) => stream} />
    <//>`;
}

function Records({ status: { records, ignored } }) {
  const rows = Object.entries(OUTCOMES).map(([outcome, [name, meaning]]) => [name, meaning, records[outcome]]);
  const columns = [
    ["What became of it", ([name, meaning]) => html`${name}<${Note}>${meaning}<//>`],
    ["Records", ([, , number]) => count(number), "number"],
  ];
  const reasons = Object.entries(ignored).map(([reason, number]) => `${spelledOut(reason)}: ${count(number)}`);
  return html`
    <${Card} title="Every record" about=${`${count(records.received)} received. A record is one sighting or one association.`}>
      <${Table} columns=${columns} rows=${rows} keyOf=${([name]) => name} />
      ${reasons.length > 0 && html`<${Note}>Ignored, by reason. ${reasons.join(". ")}.<//>`}
    <//>`;
}

function Arrivals({ zone }) {
  const steps = rates();
  return html`
    <${Card} title="Arrivals" about="Records a minute, since this page was opened.">
      ${steps.length > 1
        ? html`<${Lines} label="Records a minute" steps=${steps.map(({ time }) => clockTime(time, zone))}
            series=${[{ name: "Records", colour: COLOURS[0], values: steps.map((step) => step.rate) }]} />`
        : html`<${Note}>The chart starts after half a minute.<//>`}
    <//>`;
}

export function Health() {
  const { status, zone, name, pace } = useStudy();
  const answer = useHealth({ limit: 100 });
  const refusals = useAnswer("refusals", { method: null }, { events: 5 * pace, clock: 10 });
  const [health, arriving] = [answer.data, recentRate()];
  const last = health?.last_heard;
  return html`
    <${Heading} title="Health">
      Study “${name}”. ${last && (health.live
        ? "It is live, so silence is judged by the clock on the wall." : "It is a recording, so silence is judged at its end.")}
    <//>
    <${Card} wide>
      <${Figures} values=${[
        ["People", count(health?.users ?? status.users)],
        ["Last event", last && health.live ? `${span(secondsBetween(last, health.judged_at))} ago` : moment(last, zone)],
        ["Records arriving", arriving == null ? "measuring…" : rate(arriving)],
        status.lag !== 0 && ["Waiting in Kafka", status.lag == null ? "no answer" : plural(status.lag, "batch")],
        ["Results", status.analysed ? "up to date" : "being updated"],
      ]} />
    <//>
    ${health ? html`<${Attention} health=${health} /><${Streams} health=${health} />` : html`<${Loading} answer=${answer} />`}
    <${Records} status=${status} />
    <${Arrivals} zone=${zone} />
    <${Refusals} answer=${refusals} />
    <${SettingsCard} settings=${status.settings} />`;
}
