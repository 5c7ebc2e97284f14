// Why is this a group?

import { useState } from "preact/hooks";
import { html } from "../html.js";
import { Week } from "../charts/strips.js";
import { Field, Form } from "../parts/forms.js";
import { Card, Choice, Dead, Figures, Heading, Loading, Meter, Note } from "../parts/layout.js";
import { Dot, GroupLink, UserLink, Users } from "../parts/links.js";
import { Behind } from "../parts/progress.js";
import { MainTable, Table } from "../parts/table.js";
import { hrefTo, useKept } from "../place.js";
import { REPORT } from "../service/report.js";
import { send } from "../service/request.js";
import { useAnswer, useStudy } from "../service/study.js";
import { capital, count, duration, listed, percent, period, plural } from "../words/format.js";
import { methodBasis } from "../words/glossary.js";
import { Stability, useGrouping } from "./grouping.js";

const MEASURES = { frequency: "How often they meet", longevity: "How long meetings last", regularity: "How regularly" };

function When({ profile: { hours, totals, days, by }, size, found }) {
  const [kind, choose] = useKept("week", "usual");
  // Profiles that an earlier release made have only the most.
  const usual = kind === "usual" && days.length > 0;
  const values = hours.map((most, at) => (days[at] === 0 ? null : usual ? totals[at] / days[at] : most));
  const how = by === "scans" ? "who sighted another member, or were sighted by one" : "in one place at once";
  const choice = html`<${Choice} label="Figure" chosen=${kind} onChoose=${choose}
    options=${[["usual", "On average"], ["most", "At most"]]} />`;
  return html`
    <${Card} wide title="When they meet" aside=${choice}
      about=${`Members ${how}, by hour (${found.settings.timezone}), over ${period(found)}. An outline has no data.`}>
      <${Week} values=${values} most=${size} label="Members together by weekday and hour" />
    <//>`;
}

function Profile({ id, day, size, found }) {
  const answer = useAnswer(`groups/${REPORT ? id : encodeURIComponent(id)}/profile`, { day });
  if (!answer.data || answer.stale) {
    return html`<${Card} wide title="When they meet">
      <${Loading} answer=${answer}>Counting the events of ${period(found)}…<//><//>`;
  }
  const { places, crowds, friendship } = answer.data;
  const where = [
    ["Place", ([place]) => place, "name"],
    ["Hours", ([, hours]) => count(hours < 10 ? hours : Math.round(hours)), "number"],
    ["Usually there", ([place]) => (crowds[place] ? count(crowds[place][0]) : "–"), "number"],
    ["At most", ([place]) => crowds[place]?.[1] ?? "–", "number"],
  ];
  const score = (at) => ([, values]) => (values[at] > 0 && values[at] < 0.001 ? "< 0.001" : values[at].toFixed(3));
  const close = [
    ["Measure", ([name]) => MEASURES[name] ?? name],
    ["This group", score(0), "number"],
    ["Any pair", score(1), "number"],
  ];
  const [stays, scores] = [Object.entries(places), Object.entries(friendship)];
  const timed = `Meetings are timed to ${duration(found.settings.interval)}.`;
  return html`
    <${When} profile=${answer.data} size=${size} found=${found} />
    ${stays.length > 0 && html`
      <${Card} wide=${!scores.length} title="Where" about="Hours with two or more members there, and how many there were.">
        <${Table} columns=${where} rows=${stays} keyOf=${([place]) => place} />
      <//>`}
    ${scores.length > 0 && html`
      <${Card} wide=${!stays.length} title="How close they are"
        about=${`The mean over pairs, where 1 is the study's closest pair. ${timed}`}>
        <${Table} columns=${close} rows=${scores} keyOf=${([name]) => name} />
      <//>`}`;
}

function Rename({ id, day, onDone }) {
  const { name: study, method, looks } = useStudy();
  async function onSend({ name = "" }) {
    await send("PUT", `studies/${study}/groups/${encodeURIComponent(id)}/name`, { name, method, day });
    onDone();
  }
  return html`
    <${Card} wide title="Rename" about="Everyone who reads this study sees the name. Leave it empty for the usual one.">
      <${Form} action="Save" onSend=${onSend} onCancel=${onDone}>
        <${Field} label="Name" name="name" defaultValue=${looks.given[id] ?? ""} maxlength="60" />
      <//>
    <//>`;
}

function Meetings({ meetings: { activity, places, times, all_met: allMet, excess } }) {
  return html`
    <${Card} wide title=${`Meets at ${places.join(", ")}`} about=${times.map(capital).join(", ")}>
      <${Figures} values=${[
        ["Kind of place", activity],
        ["Days on which all came", count(allMet)],
        excess != null && ["People beyond what chance would bring", count(excess)],
      ]} />
    <//>`;
}

function Circles({ group: { id, subgroups = [], wider }, groups, day }) {
  const kin = groups.filter((other) => wider != null && other.wider === wider && other.id !== id);
  return (kin.length > 0 || subgroups.length > 0) && html`
    <${Card} wide title="Levels">
      <ul class="items">
        ${kin.length > 0 && html`<li>It forms a wider group with${" "}
          ${listed(kin.map((one) => html`<${GroupLink} id=${one.id} day=${day} />`))}.</li>`}
        ${subgroups.map((ids, at) => html`
          <li>A group of ${ids.length} within it: <${Users} name=${`subgroup ${at}`} ids=${ids} most=${30} /></li>`)}
      </ul>
    <//>`;
}

function NoSuchGroup({ day }) {
  return html`
    <${Dead} title="There is no such group">
      <p>${REPORT ? "It is not among this report's groups."
        : `It is not among the groups ${day ? "of that day" : "at present"}. It may have ended, or be another method's.`}</p>
      <p>
        <a href=${hrefTo("groups", { day })}>See the groups</a>
        ${!REPORT && html`, or <a href=${hrefTo("changes")}>what changed</a>`}.
      </p>
    <//>`;
}

export function Group({ place: { id, day } }) {
  const [{ looks, may }, [renaming, setRenaming]] = [useStudy(), useState(false)];
  const [found, instead] = useGrouping(day);
  if (!found) return instead;
  const group = found.groups.find((one) => one.id === id);
  if (!group) return html`<${NoSuchGroup} day=${day} />`;
  const { members, confidence, meetings, stability } = group;
  const title = html`<${Dot} colour=${looks.colour(id)} />${looks.name(id)} <${Stability} value=${stability} />`;
  const rename = may("manage") && !renaming
    && html`<button type="button" onClick=${() => setRenaming(true)}>Rename</button>`;
  const columns = [
    ["Member", ([, user]) => html`<${UserLink} id=${user} />`, "name"],
    ["Confidence", ([at]) => html`<${Meter} share=${confidence[at]}>${percent(confidence[at])}<//>`, "broad"],
  ];
  return html`
    <${Heading} title=${title} aside=${rename}>
      ${plural(members.length, "member")}, by ${methodBasis(found.method)}, ${period(found)}.
      Its id in exports is <code>${id}</code>.
    <//>
    ${renaming && html`<${Rename} id=${id} day=${day} onDone=${() => setRenaming(false)} />`}
    ${!day && html`<${Behind} day=${found.last_day} />`}
    ${meetings && html`<${Meetings} meetings=${meetings} />`}
    <${Profile} id=${id} day=${day} size=${members.length} found=${found} />
    <${Circles} group=${group} groups=${found.groups} day=${day} />
    <${Card} wide title="Members">
      ${confidence && html`<${Note}>Confidence is how often a member stays with this group when the events are resampled.<//>`}
      ${confidence
        ? html`<${MainTable} columns=${columns} rows=${[...members.entries()]} keyOf=${([, user]) => user} />`
        : html`<${Users} name="members" ids=${members} most=${200} />`}
    <//>`;
}
