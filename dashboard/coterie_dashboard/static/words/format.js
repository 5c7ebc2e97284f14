// Numbers, times and lists as words.

const LOCALE = "en-GB";
const UNITS = [["year", 31_557_600], ["month", 2_629_800], ["day", 86_400], ["hour", 3600], ["minute", 60]];
const PLURALS = { person: "people", batch: "batches" };
const formats = new Map();

export const count = (number) => number.toLocaleString(LOCALE, { maximumFractionDigits: 1 });
export const percent = (share, digits = 0) => (share == null ? "–" : `${(100 * share).toFixed(digits)}%`);
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const shortened = (text, most) =>
  ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);

export function plural(number, noun) {
  return `${count(number)} ${number === 1 ? noun : PLURALS[noun] ?? `${noun}s`}`;
}

/** Items that may be markup, as "a, b and c". */
export function listed(items, last = " and ") {
  return items.flatMap((item, at) => (at ? [at === items.length - 1 ? last : ", ", item] : [item]));
}

function formatted(time, style, timeZone) {
  const key = JSON.stringify([style, timeZone]);
  if (!formats.has(key)) formats.set(key, formatIn(timeZone, style));
  return formats.get(key).format(new Date(time));
}

function formatIn(timeZone, style) {
  try {
    return new Intl.DateTimeFormat(LOCALE, { ...style, timeZone });
  } catch {
    // A zone that this browser does not know.
    return new Intl.DateTimeFormat(LOCALE, { ...style, timeZone: "UTC", timeZoneName: "short" });
  }
}

const DATE = { day: "numeric", month: "short", year: "numeric" };
const TIME = { hour: "2-digit", minute: "2-digit" };

export const dayName = (day) => formatted(day, DATE, "UTC");
export const shortDay = (day) => formatted(day, { day: "numeric", month: "short" }, "UTC");
export const weekdayAndDay = (day) => `${formatted(day, { weekday: "short" }, "UTC")} ${shortDay(day)}`;
export const moment = (time, zone) => (time ? formatted(time, { ...DATE, ...TIME }, zone) : "–");
export const clockTime = (time, zone) => formatted(time, TIME, zone);
export const period = ({ first_day: first, last_day: last }) =>
  (first === last ? dayName(last) : `${dayName(first)} to ${dayName(last)}`);

/** The day that an instant is in, as 2026-03-02. */
export function dayOf(time, zone) {
  const style = { day: "2-digit", month: "2-digit", year: "numeric" };
  return formatted(time, style, zone).slice(0, 10).split("/").reverse().join("-");
}

export const secondsBetween = (from, to) => (new Date(to) - new Date(from)) / 1000;

/** Roughly, in its largest unit that comes twice. */
export function span(seconds) {
  const [unit, length] = UNITS.find(([, own]) => seconds >= 2 * own) ?? UNITS.at(-1);
  return seconds < 60 ? "under a minute" : plural(Math.round(seconds / length), unit);
}

/** Exactly, for a setting. */
export function duration(seconds) {
  const [unit, length] = UNITS.slice(2).find(([, own]) => seconds % own === 0) ?? ["second", 1];
  return plural(seconds / length, unit);
}

/** In a unit that makes it at least one, so that a slow rate is not shown as none. */
export function rate(perSecond) {
  if (!perSecond) return "none lately";
  const units = [["a second", 1], ["a minute", 60], ["an hour", 3600]];
  const [unit, length] = units.find(([, own]) => perSecond * own >= 1) ?? units.at(-1);
  return `${count(Math.max(Math.round(perSecond * length), 1))} ${unit}`;
}
