// For a URL that names what is not there.

import { html } from "../html.js";
import { Dead } from "../parts/layout.js";
import { hrefTo, hrefWith } from "../place.js";
import { useStudy } from "../service/study.js";
import { listed } from "../words/format.js";
import { methodName } from "../words/glossary.js";
import { CreateStudy } from "./manage/create.js";

export const studyLink = (study) =>
  html`<a key=${study} href=${hrefTo("groups", { study, method: null })}>${study}</a>`;

export function NoSuchStudy({ name, service }) {
  const owns = useStudy().may("manage");
  const others = (service.studies ?? []).filter((one) => one !== name).slice(0, 20);
  return html`
    <${Dead} title=${name ? `There is no study “${name}”` : "The study is gone"}>
      <p>${owns ? "It may have been deleted, or its name misspelt."
        : "It may have been deleted, or your token is for another."}</p>
      ${others.length > 0 && html`<p>Open ${listed(others.map(studyLink), " or ")}.</p>`}
    <//>
    ${owns && html`<${CreateStudy} />`}`;
}

export function NoSuchMethod() {
  const { method, methods, may } = useStudy();
  const links = methods.map((one) => html`<a href=${hrefWith({ method: one })}>${methodName(one)}</a>`);
  return html`
    <${Dead} title=${`There are no results by “${method}”`}>
      <p>Choose ${listed(links, " or ")}.</p>
      ${may("manage") && html`<p>To keep up another method, use <code>coterie study set --keep-up</code>.</p>`}
    <//>`;
}

export function NoSuchDay({ day }) {
  const { report } = useStudy();
  return html`
    <${Dead} title=${`There are no results for “${day}”`}>
      <p>${report ? "This report holds the groups of its last day."
        : "That is not a day of this study's history, or the workers have yet to reach it."}</p>
      <p><a href=${hrefWith({ day: null, offset: null })}>Go to the latest day</a>.</p>
    <//>`;
}
