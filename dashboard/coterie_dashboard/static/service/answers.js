// Answers that keep themselves up to date.

import { useLayoutEffect, useState } from "preact/hooks";
import { startLoading } from "./loading.js";
import { onPulse } from "./pulse.js";
import { REPORT, reported } from "./report.js";
import { apiUrl, request } from "./request.js";

const KEPT = 40;
const RETRY_SECONDS = 3;
// So that Back draws at once. It holds one study's answers, since the last erasure.
let cache = { era: null, answers: new Map() };

function remember(era, url, data) {
  if (cache.era !== era) cache = { era, answers: new Map() };
  cache.answers.delete(url);
  if (data !== undefined) cache.answers.set(url, data);
  if (cache.answers.size > KEPT) cache.answers.delete(cache.answers.keys().next().value);
}

/** Turns are counted on the server's clock, so that all tabs ask together and share an answer. */
function isDue(follows, then, now) {
  return Object.entries(follows).some(([part, seconds]) =>
    then.versions[part] !== now.versions[part]
    && Math.floor(then.second / seconds) !== Math.floor(now.second / seconds));
}

function watch(url, follows, report) {
  const [abandon, loaded] = [new AbortController(), startLoading()];
  let [askedAt, busy, retrying] = [null, false, false];
  const stop = onPulse(async (pulse) => {
    const parts = { ...follows, study: 1, ...(retrying && { clock: RETRY_SECONDS }) };
    if (busy || (askedAt && !isDue(parts, askedAt, pulse))) return;
    [askedAt, busy] = [pulse, true];
    const headers = { "Coterie-Pulse": Object.values(pulse.versions).join(".") };
    const outcome = await request(url, { headers, signal: abandon.signal })
      .then((data) => ({ data }), (error) => ({ error }));
    [busy, retrying] = [false, Boolean(outcome.error?.passing)];
    if (!abandon.signal.aborted) report(outcome);
    loaded();
  });
  return () => {
    stop();
    abandon.abort();
    loaded();
  };
}

/**
 * The answer to a GET as `{data, error, stale}`, or nothing if `path` is not given.
 *
 * `follows` names the parts of the pulse that it depends on, each with the least seconds between
 * two askings. `era` names the study and its erasures, and nothing outlives it. While only the
 * `values` have changed, the former data stays and is `stale`.
 */
export function useAnswerIn(era, path, values, follows) {
  const url = path && !REPORT && apiUrl(path, values);
  const [held, hold] = useState({});
  const kept = cache.era === era ? cache.answers.get(url) : undefined;
  useLayoutEffect(() => {
    if (!url) return undefined;
    let last = kept;
    return watch(url, follows, ({ data, error }) => {
      last = error?.passing ? last : data;
      remember(era, url, last);
      hold({ era, path, url, data: last, error });
    });
  }, [era, url, JSON.stringify(follows)]);
  if (!path) return {};
  if (REPORT) return { data: reported(path, values) };
  if (held.era === era && held.url === url) return held;
  if (kept !== undefined) return { data: kept };
  return held.era === era && held.path === path ? { data: held.data, stale: true } : {};
}
