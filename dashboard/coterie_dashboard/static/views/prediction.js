// How good are the predictions?

import { html } from "../html.js";
import { Lines } from "../charts/lines.js";
import { Card, Choice, Dead, Heading, Loading, Meter, Note } from "../parts/layout.js";
import { Working } from "../parts/progress.js";
import { Table } from "../parts/table.js";
import { useKept } from "../place.js";
import { useAnswer, useStudy } from "../service/study.js";
import { count, duration, percent } from "../words/format.js";
import { modelBasis, modelName } from "../words/glossary.js";
import { COLOURS } from "../words/looks.js";

export function Prediction() {
  const { status } = useStudy();
  const [answer, [level, choose]] = [useAnswer("predictions/scores", { method: null }), useKept("level", "")];
  const scores = answer.data;
  if (!scores) return html`<${Loading} answer=${answer} />`;
  if (!scores.length) {
    return status.analysed || status.days < 2 ? html`<${Dead} title="Nothing to predict yet">
      Predictions are of places, so they need Wi-Fi or tower associations. They are scored once a slot has closed.<//>`
      : html`<${Working} />`;
  }
  const { slot } = status.settings;
  const now = scores.filter((score) => score.lead === 0);
  const leads = [...new Set(scores.map((score) => score.lead))].sort((a, b) => a - b);
  const value = (score, name) => score?.[level + name] ?? null;
  const series = now.map(({ model }, at) => ({
    name: modelName(model),
    colour: COLOURS[at],
    values: leads.map((lead) => value(scores.find((one) => one.model === model && one.lead === lead), "top1"))
      .map((share) => share && 100 * share),
  }));
  const columns = [
    ["Predictor", ({ model }) => html`<strong>${modelName(model)}</strong><${Note}>${modelBasis(model)}<//>`],
    ["First guess right", (score) => html`
      <${Meter} share=${value(score, "top1")} colour=${COLOURS[now.indexOf(score)]}>${percent(value(score, "top1"), 1)}<//>`, "strip"],
    ["Right within two guesses", (score) => percent(value(score, "top2"), 1), "number"],
    ["Right when they had just moved", (score) => percent(value(score, "top1_on_moves"), 1), "number"],
    ["Had a guess", (score) => percent(score.coverage), "number"],
  ];
  const merged = now.some((score) => score.area_top1 != null && score.area_top1 !== score.top1);
  const choice = merged && html`<${Choice} label="Scored by" chosen=${level} onChoose=${choose}
    options=${[["", "By tower or access point"], ["area_", "By area"]]} />`;
  const error = value(now.find(({ model }) => model === "auto"), "calibration_error");
  return html`
    <${Heading} title="Prediction" aside=${choice}>
      Every ${duration(slot)}, each person's place is guessed before it is known, and then checked.
      These are the window's ${count(now[0].cases)} checks${!status.analysed && " so far"}.
    <//>
    <${Card} wide title="Where is each person at this moment?" about="Coterie's guess, beside simpler ways of guessing.">
      <${Table} columns=${columns} rows=${now} keyOf=${({ model }) => model} />
      ${error != null && html`<${Note}>
        The probability that Coterie gives its first guess is, on average, ${count(100 * error)} points from how often it is right.<//>`}
    <//>
    <${Card} wide title="And further ahead" about="How often the first guess is right.">
      <${Lines} label="Accuracy by predictor and time ahead" series=${series} fromZero=${false}
        words=${(share) => `${count(share)}%`}
        steps=${leads.map((lead) => (lead ? `In ${(lead * slot) / 60} min` : "Now"))} />
    <//>`;
}
