"use strict";
// One person.

// The commonest place, usually home, is the quietest.
const PLACE_COLOURS = ["#b6c0d2", "#2b5fd9", "#e08a1e", "#2f9e6e", "#c2418f", "#7a56d6", "#1ba6b8", "#c9b02a"];

function daysByPlace(days) {
  const rows = Object.values(days);
  const slots = Map.groupBy(rows.flat().filter(Boolean), (place) => place);
  const places = [...slots.keys()].sort((a, b) => slots.get(b).length - slots.get(a).length);
  const colour = (place) => PLACE_COLOURS[places.indexOf(place)] ?? colourOf(place);
  const clock = rows[0].map((_, slot) => new Date((slot * 86400000) / rows[0].length).toISOString().slice(11, 16));
  const cells = rows.flatMap((row, day) => row.flatMap((place, slot) => (place ? [[slot, day, places.indexOf(place)]] : [])));
  const option = heatmap(clock, Object.keys(days), cells, 0, (slot, _, place) => `${clock[slot]}: ${places[place]}`);
  option.visualMap = { show: false, type: "piecewise", pieces: places.map((place, value) => ({ value, color: colour(place) })) };
  const key = joined(places.slice(0, 20).map((place) => el("span", { class: "group" }, swatch(colour(place)), place)), " \u00a0 ");
  return places.length > 0 && [chart("Place by day and time", 40 + 26 * rows.length, option), note(key)];
}

function predictionTable({ slot_start: now, places, next, settings }) {
  const time = (start) => moment(start, settings.timezone, { timeStyle: "short" });
  const guesses = (own) => joined(own.slice(0, 2).map(({ place, probability }) => `${place} (${percent(probability)})`));
  return table(["Slot", "Likeliest places"],
    [[`${time(now)}, now`, guesses(places)], ...next.map((one) => [time(one.slot_start), guesses(one.places)])]);
}

async function personView({ id }) {
  const path = `users/${encodeURIComponent(id)}`;
  const person = await ask(`${path}/profile`);
  const week = daysByPlace(person.days);
  const prediction = week && await ask(`${path}/prediction`).catch(() => null);
  const groups = Object.entries(person.groups).flatMap(([method, own]) =>
    own.map((group) => [groupLink(group.id, { method }), method, count(group.members.length)]));
  const ties = Object.entries(person.ties).map(([other, intervals]) => [userLink(other), count(intervals)]);
  return [
    heading(id, "Over the study's window."),
    wide(card("Days by place", week ? "The last week." : "No associations in the last week.", week)),
    card("Groups", groups.length ? "" : "In no group.", groups.length > 0 && table(["Group", "Method", "Size"], groups)),
    card("Closest ties", ties.length ? "" : "Met no other participant.", ties.length > 0 && table(["User", "Intervals together"], ties)),
    prediction && wide(card("Predicted places", el("a", { href: hrefTo("prediction") }, "How often this is right"), predictionTable(prediction))),
  ];
}
