// How fast records arrive, from the counts that this tab has seen since it was opened.

const KEPT_MS = 30 * 60_000;
const MEAN_OF_MS = 5 * 60_000;
let [study, samples] = [null, []];

export function noteArrivals(status) {
  const sample = { time: Date.now(), received: status.records.received };
  const goesOn = study === status.study && samples.at(-1)?.received <= sample.received;
  study = status.study;
  samples = [...(goesOn ? samples.filter(({ time }) => time > sample.time - KEPT_MS) : []), sample];
}

const rateOf = (from, to) => (1000 * (to.received - from.received)) / (to.time - from.time);

/** Records a second over the last five minutes, or null until there is enough to go by. */
export function recentRate() {
  const last = samples.at(-1);
  const first = samples.findLast(({ time }) => time <= last.time - MEAN_OF_MS) ?? samples[0];
  const enough = last && last.time - first.time > (last.received > first.received ? 1500 : 9000);
  return enough ? rateOf(first, last) : null;
}

/** Records a minute, in steps of ten seconds or more. */
export function rates() {
  const steps = samples.slice(0, 1);
  for (const sample of samples) if (sample.time - steps.at(-1).time > 9500) steps.push(sample);
  return steps.slice(1).map((step, at) => ({ time: step.time, rate: 60 * rateOf(steps[at], step) }));
}
