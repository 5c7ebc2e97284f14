// The study that is shown, and what every view needs to know of it.

import { createContext } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { Looks } from "../words/looks.js";
import { useAnswerIn } from "./answers.js";
import { noteArrivals } from "./arrivals.js";
import { REPORT } from "./report.js";

const MANY_USERS = 1000;
const SETTLED = { results: 1 };
const sizes = new Map();

export const Study = createContext();
export const useStudy = () => useContext(Study);

/** An answer about the study and method that are shown. See `useAnswerIn`. */
export function useAnswer(path, values = {}, follows = SETTLED) {
  const { era, name, method } = useStudy();
  return useAnswerIn(era, path, { study: name, method, ...values }, follows);
}

export function useStudyOf({ name, erasures, me }, place) {
  const era = `${name}/${erasures}`;
  const may = (right) => Boolean(me?.may.includes(right));
  // A large study's answers cost more, so those that follow each event are asked for less often.
  const pace = sizes.get(name) > MANY_USERS ? 5 : 1;
  const follows = { events: 2 * pace, results: pace, clock: 10 };
  const answer = useAnswerIn(era, name && "status", { study: name }, follows);
  const status = answer.stale ? null : answer.data;
  const [methods, method] = [status?.methods ?? [], place.method ?? status?.settings.method];
  useMemo(() => {
    if (!status || REPORT) return;
    sizes.set(name, status.users);
    noteArrivals(status);
  }, [status]);

  const counts = useAnswerIn(era, !REPORT && name && "health", { study: name, limit: 0 },
    { events: 60, results: 10 * pace, clock: 60 });

  const asking = may("individuals") && methods.includes(method);
  const own = { study: name, method };
  const names = useAnswerIn(era, asking && "groups/names", own, { names: 1, results: 5 });
  // The largest of the present choose their colours first, whichever view is opened.
  const largest = useAnswerIn(era, asking && "groups", { ...own, limit: 24, settled: true },
    { results: 30 });
  const looks = useMemo(() => new Looks(), [name, method]);
  looks.given = (!names.stale && names.data?.names) || {};
  if (largest.data && !largest.stale) looks.meet(largest.data.groups.map((group) => group.id));
  const isKnown = (one) => one.error || (one.data !== undefined && !one.stale);
  return {
    name, era, status, answer, method, methods, looks, may, pace, me,
    ready: Boolean(status) && (!asking || [names, largest].every(isKnown)),
    health: counts.data,
    zone: status?.settings.timezone,
    report: Boolean(REPORT),
  };
}
