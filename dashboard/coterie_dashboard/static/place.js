// Where the reader is. It is all in the URL, as #/view?study=…&method=…&id=…&day=…
// Each entry of the browser's history also keeps its scroll, and what was opened or toggled in it.

import { useLayoutEffect, useState } from "preact/hooks";
import { whenLoaded } from "./service/loading.js";

const entries = new Map();
const listeners = new Set();
let place = parsed();
let entry = entered();
let arrival = null;

function parsed() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  const values = [...new URLSearchParams(query)].filter(([, value]) => value);
  return { ...Object.fromEntries(values), view: view || "groups" };
}

function entered(kept = new Map()) {
  if (!entries.has(history.state?.key)) {
    history.replaceState({ key: Math.random() }, "");
    entries.set(history.state.key, { scroll: null, kept });
  }
  return entries.get(history.state.key);
}

function announce() {
  place = parsed();
  for (const listener of listeners) listener(place);
}

history.scrollRestoration = "manual";
addEventListener("hashchange", () => {
  const now = parsed();
  const elsewhere = ["view", "id", "study"].some((part) => now[part] !== place[part]);
  entry.scroll = scrollY;
  entry = entered(new Map(elsewhere ? [] : entry.kept));
  arrival = { elsewhere, scroll: entry.scroll ?? (elsewhere ? 0 : null) };
  announce();
});

/** Once a new place is drawn: go to its top, or back to where the reader had been in it. */
export function arrive() {
  const { elsewhere, scroll } = arrival ?? {};
  const own = entry;
  arrival = null;
  if (elsewhere) document.querySelector("main").focus({ preventScroll: true });
  if (scroll == null) return;
  scrollTo(0, scroll);
  if (scrollY < scroll - 1) whenLoaded(() => own === entry && scrollTo(0, scroll));
}

export function usePlace() {
  const [, redraw] = useState();
  useLayoutEffect(() => {
    listeners.add(redraw);
    return () => listeners.delete(redraw);
  }, []);
  return place;
}

/** Like `useState`, but Back finds the value as it was left. */
export function useKept(name, initial) {
  const own = entry;
  const keep = (value) => {
    own.kept.set(name, value);
    for (const listener of listeners) listener({});
  };
  return [own.kept.has(name) ? own.kept.get(name) : initial, keep];
}

export function queryOf(values) {
  const given = Object.entries(values).filter(([, value]) => (value ?? "") !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/** The study and the method carry over from view to view. */
export function hrefTo(view, values = {}) {
  return `#/${view}${queryOf({ study: place.study, method: place.method, ...values })}`;
}

export function hrefWith(changes) {
  const { view, ...values } = place;
  return hrefTo(view, { ...values, ...changes });
}

export function go(href) {
  location.hash = href;
}

/** For typing and dragging, which should not each be a step for Back. */
export function amend(changes) {
  history.replaceState(history.state, "", hrefWith(changes));
  announce();
}

export const offsetOf = ({ offset }) => Math.min(Math.max(Number.parseInt(offset, 10) || 0, 0), 1e9);

export function isDay(text) {
  const time = Date.parse(text);
  return /^[1-9]\d{3}-\d\d-\d\d$/.test(text) && !Number.isNaN(time)
    && new Date(time).toISOString().startsWith(text);
}
