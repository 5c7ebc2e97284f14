// What results were made with.

import { html } from "../html.js";
import { Card, Figures, Note } from "../parts/layout.js";
import { useStudy } from "../service/study.js";
import { plural } from "../words/format.js";
import { settingWords, spelledOut } from "../words/glossary.js";

function did({ setting, dropped, times, learned }) {
  if (setting === "context") {
    return `Only these hours count, ${learned ? "as learned from the events" : "as assumed"}: ${times.join(", ")}.`;
  }
  const effect = dropped == null ? "was skipped, as the trace has none" : `left out ${plural(dropped, "person")}`;
  return `“${spelledOut(setting)}” ${effect}.`;
}

/** `selection` says what each rule for choosing users did, and `notes` what was learned. */
export function SettingsCard({ settings, selection = [], notes = [] }) {
  return html`
    <${Card} wide title="Settings">
      <${Figures} small values=${settingWords(settings, useStudy().method)} />
      ${[...selection.map(did), ...notes].map((note) => html`<${Note}>${note}<//>`)}
    <//>`;
}
