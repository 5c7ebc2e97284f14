// What results were made with.

import { html } from "../html.js";
import { Card, Figures, Note } from "../parts/layout.js";
import { useStudy } from "../service/study.js";
import { plural } from "../words/format.js";
import { settingWords, spelledOut } from "../words/glossary.js";

/** `selection` says what each rule for choosing users did, and `notes` what was learned. */
export function SettingsCard({ settings, selection = [], notes = [] }) {
  const did = ({ setting, dropped }) => `“${spelledOut(setting)}” ${dropped == null
    ? "was skipped, as the trace has none" : `left out ${plural(dropped, "person")}`}.`;
  return html`
    <${Card} wide title="Settings">
      <${Figures} small values=${settingWords(settings, useStudy().method)} />
      ${[...selection.map(did), ...notes].map((note) => html`<${Note}>${note}<//>`)}
    <//>`;
}
