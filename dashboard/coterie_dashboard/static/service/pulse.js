// Keeps in touch with the service. A tab holds no connection: it asks for the pulse once a second,
// and the rest of the page asks again only for what the pulse says has changed.

import { useLayoutEffect, useState } from "preact/hooks";
import { startLoading } from "./loading.js";
import { REPORT } from "./report.js";
import { apiUrl, request } from "./request.js";

const PATIENCE = 8;
const PAUSES = { failed: 2, hidden: 30, studies: 15 };
const listeners = new Set();
let [latest, hurry] = [null, () => {}];

export const latestPulse = () => latest;

/** Tells the listener of the latest pulse, and of each that follows. Returns what stops that. */
export function onPulse(listener) {
  listeners.add(listener);
  if (latest) listener(latest);
  return () => listeners.delete(listener);
}

/** After the reader has changed something, so that the list of studies shows it. */
export const lookAgain = () => hurry(true);

const ask = (path, values, options) => request(apiUrl(path, values), { seconds: PATIENCE, ...options });
const listStudies = async () => (await ask("studies")).studies.map((one) => one.name);

/** Tells `report` of each change to what is known. Returns what stops it. */
function follow(study, known, report) {
  let [timer, stopped, busy, listedAt] = [null, false, false, -Infinity];
  const loaded = startLoading();

  function learn(news) {
    const next = { ...known, ...news };
    if (!stopped && JSON.stringify(next) !== JSON.stringify(known)) report(known = next);
  }

  async function beat() {
    const isListed = () => known.studies && (!study || known.studies.includes(study));
    const listing = !isListed() || performance.now() - listedAt > 1000 * PAUSES.studies;
    if (listing) listedAt = performance.now();
    if (!isListed()) {
      const [me, studies] = await Promise.all([known.me ?? ask("me"), listStudies()]);
      learn({ me, studies });
    } else if (listing) {
      // With Kafka down the list may be slow, which is no reason to miss a pulse.
      listStudies().then((studies) => learn({ studies }), () => {});
    }
    if (!isListed()) {
      learn({ missing: true, name: null, trouble: null });
      return PAUSES.failed;
    }
    let wait;
    const pulse = await ask("pulse", { study }, {
      headers: { "Coterie-Pulse": "next" },
      onHeaders: (headers) => { wait = Number(headers.get("Coterie-Wait") ?? 1); },
    });
    if (stopped) return 0;
    latest = { ...pulse, versions: { ...pulse.versions, clock: pulse.second }, heard: Date.now() };
    learn({ name: pulse.study, erasures: pulse.versions.erasures, missing: false, trouble: null });
    for (const listener of [...listeners]) listener(latest);
    return wait + 0.02;
  }

  function failed({ status, message }) {
    if (status === 404) {
      listedAt = -Infinity;
      learn({ missing: true, name: null, trouble: null });
    } else if (status === 401 || status === 403) {
      learn({ refused: true, name: null });
      stopped = true;
    } else {
      learn({ trouble: { message, since: latest?.heard ?? null } });
    }
    return PAUSES.failed;
  }

  async function turn(listing) {
    if (listing === true) listedAt = -Infinity;
    if (busy || stopped) return;
    clearTimeout(timer);
    busy = true;
    const pause = await beat().catch(failed);
    busy = false;
    loaded();
    timer = setTimeout(turn, 1000 * (document.hidden ? PAUSES.hidden : pause));
  }

  [latest, hurry] = [null, turn];
  document.addEventListener("visibilitychange", turn);
  turn();
  return () => {
    stopped = true;
    loaded();
    document.removeEventListener("visibilitychange", turn);
  };
}

/**
 * What is known of the service: who the reader is (`me`), its `studies`, the chosen one's `name`
 * and `erasures`, and whether that is `missing`, the token is `refused`, or there is `trouble`.
 */
export function useService(study) {
  const [known, setKnown] = useState({});
  const { me, studies } = known;
  useLayoutEffect(() => {
    if (!REPORT) return follow(study, { me, studies, asked: study }, setKnown);
  }, [study]);
  if (REPORT) return { name: REPORT.groups.study, me: { may: ["aggregates", "individuals"] } };
  return known.asked === study ? known : { me, studies };
}
