// The API's names, in plain words.

import { capital, count, dayName, duration, plural } from "./format.js";

const METHODS = {
  auto: ["Automatic", "who spends time together"],
  socialdbc: ["Shared timetables", "who keeps meeting at one place and time"],
  "etcs-spectral": ["ETCS, spectral", "whom people meet, and at what hours"],
  "ers-spectral": ["ERS, spectral", "how often people meet"],
  "ers-som": ["ERS, self-organising map", "how often people meet"],
  "eigenbehavior-spectral": ["Eigenbehaviour, spectral", "the hours at which people are in company"],
};
const MODELS = {
  auto: ["Coterie", "Weighs habits, the last hours, and where the user's group is."],
  "last-heard": ["Where last heard", "Guesses that they are still where they were last heard."],
  "last-place": ["Last main place", "Guesses the place where they spent most of the last slot."],
  "usual-place": ["Usual place", "Guesses their commonest place for that weekday and time."],
  "naive-bayes": ["Naive Bayes", "The published model, from the time and the others' places."],
};
const REMEDIES = {
  bad_json: "Check what the sender posts against /api/events/schema.",
  bad_event: "Check what the sender posts against /api/events/schema.",
  bad_row: "Run coterie inspect on the file to see the rows.",
  bad_time: "Send Unix time, or a date with its time of day.",
  future_time: "Set that device's clock, or check the unit of its times.",
  clock_reset: "Set that phone's clock.",
  too_old: "Send events sooner, or keep them longer with --retain.",
  bad_end: "Check the column of ends or durations, and its unit.",
  unknown_study: "Create the study, or correct the name that the sender uses.",
  not_own_event: "Check that the token is that person's, and the days of their row on the roster.",
  too_many_places: "Check that the app sends the ids of towers or access points as places.",
  other_study: "Add the file to the study that it names.",
  bad_body: "Check that the sender posts JSON, and that its gzip is whole.",
  no_token: "Give the sender its token.",
  unknown_token: "Make a new token for that sender.",
  revoked_token: "Stop that sender, or give it a new token.",
  not_allowed: "Give the sender a token of the right role and study.",
  no_such_study: "Create the study, or correct the name that the sender uses.",
  wrong_address: "Check the address that the sender uses.",
  too_slow: "Have the sender post less at a time.",
  too_large: "Have the sender post less at a time.",
  over_limit: "Nothing, if the sender tries again. If it goes on, have it send less often.",
  unavailable: "Check the store and Kafka. Senders that try again lose nothing.",
  failed: "Read the service's log.",
  wrong_secret: "Give the sender this deployment's secret.",
};
const DURATIONS = ["interval", "slot", "max_silence"];
const SETTINGS = {
  timezone: "Time zone", window: "Days that groups cover", retain: "Days that events are kept",
  hours: "Hours that count", days_of_week: "Days that count", k: "Number of groups",
  interval: "Meetings are timed to", slot: "Places are timed to", min_rssi: "Weakest signal, dBm",
  max_silence: "A stay with no end lasts", min_share: "Least share of a slot at a place",
  min_count: "Smallest count shown in occupancy", keep_up: "Other methods kept up",
};
const OF_SOCIALDBC = ["pooling", "activities", "epsilon", "min_joint_visits", "min_group_size", "min_points"];

export const STREAMS = { scans: "Bluetooth", associations: "Wi-Fi or towers" };
export const STABLE = 0.75;

const entry = (table, name) => (Object.hasOwn(table, name) ? table[name] : null);
export const spelledOut = (code) => capital(code.replaceAll("_", " ").replace(/^min /, "least "));
export const methodName = (method) => entry(METHODS, method)?.[0] ?? method;
export const methodBasis = (method) => entry(METHODS, method)?.[1] ?? method;
export const modelName = (model) => entry(MODELS, model)?.[0] ?? model;
export const modelBasis = (model) => entry(MODELS, model)?.[1] ?? "";
export const remedy = (reason) => entry(REMEDIES, reason) ?? "Correct the sender, and send them again.";

function settingValue(name, value) {
  if (DURATIONS.includes(name)) return duration(value);
  if (name === "hours") return value[1] - value[0] === 24 ? "all" : `${value[0]}:00 to ${value[1]}:00`;
  if (name === "days_of_week") return value.length === 7 ? "all" : value.map(capital).join(", ");
  if (name === "users") return plural(value.length, "chosen user");
  if (name === "method") return `${methodName(value)} (${value})`;
  if (name === "keep_up") return value.map(methodName).join("; ") || "none";
  if (name.endsWith("_day")) return dayName(value);
  if (Array.isArray(value)) return value.join(", ");
  return typeof value === "object" ? `${count(Object.keys(value).length)} given` : String(value);
}

/** Pairs of a name and a value, for the settings that are set and bear on this method. */
export function settingWords(settings, method) {
  return Object.entries(settings)
    .filter(([name, value]) => value != null && (method === "socialdbc" || !OF_SOCIALDBC.includes(name)))
    .map(([name, value]) => [SETTINGS[name] ?? spelledOut(name), settingValue(name, value)]);
}
