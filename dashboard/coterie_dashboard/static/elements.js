"use strict";
// Building blocks. Strings only ever become text nodes, so no id can be markup.

const PAGE = 25;

function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

const count = (number) => number.toLocaleString("en");
const percent = (share) => (share == null ? "–" : `${(100 * share).toFixed(1)}%`);
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const note = (...text) => el("p", { class: "note" }, text);
const heading = (title, ...about) => el("div", {}, el("h1", {}, title), note(about));
const card = (title, about, ...body) => el("section", {}, el("h2", {}, title), note(about), body);
const joined = (items, between = ", ") => items.flatMap((item, at) => (at ? [between, item] : [item]));

function wide(section) {
  section.classList.add("wide");
  return section;
}

function moment(instant, timeZone, style = { dateStyle: "medium", timeStyle: "short" }) {
  return instant ? new Date(instant).toLocaleString("en-GB", { ...style, timeZone }) : "–";
}

/** The same id has the same colour, in every view and on every day. */
function colourOf(id) {
  let hash = 2166136261;
  for (const character of id) hash = Math.imul(hash ^ character.codePointAt(0), 16777619) >>> 0;
  return `hsl(${hash % 360}, ${55 + ((hash >>> 9) % 3) * 12}%, ${42 + ((hash >>> 13) % 3) * 10}%)`;
}

const swatch = (colour) => el("span", { class: "dot", style: `background: ${colour}` });
const dot = (id) => swatch(colourOf(id));
const groupLink = (id, values = {}) =>
  el("a", { class: "group", href: hrefTo("group", { id, ...values }) }, dot(id), id);
const userLink = (id) => (REPORT ? id : el("a", { href: hrefTo("person", { id }) }, id));

function someUsers(ids, most = 12) {
  const rest = ids.length - most;
  return [joined(ids.slice(0, most).map(userLink)), rest > 0 && ` and ${count(rest)} more`];
}

function figures(values) {
  const pairs = Object.entries(values);
  return el("dl", { class: "figures" }, pairs.map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value))));
}

function table(columns, rows) {
  const head = el("tr", {}, columns.map((name) => el("th", { scope: "col" }, name)));
  const body = rows.map((row) => el("tr", {}, row.map((cell) => el("td", {}, cell))));
  return el("div", { class: "scroll" }, el("table", {}, el("thead", {}, head), el("tbody", {}, body)));
}

const pageOffset = () => Math.max(Number.parseInt(currentPlace().offset, 10) || 0, 0);
const pageOf = (items) => items.slice(pageOffset(), pageOffset() + PAGE);

function pager(total) {
  const offset = pageOffset();
  const step = (label, to) => el("a", { id: label, href: hrefWith({ offset: to || null }) }, label);
  return total > PAGE && el("p", { class: "pages" },
    `${count(offset + 1)} to ${count(Math.min(offset + PAGE, total))} of ${count(total)}`,
    offset > 0 && step("Previous", Math.max(offset - PAGE, 0)),
    offset + PAGE < total && step("Next", offset + PAGE));
}

function noEvents(status) {
  const command = `coterie replay FILE --study ${status.study} --to ${location.origin}`;
  return wide(card("No events yet", "This study has received nothing.",
    el("p", {}, "Post events to ", el("code", {}, "/api/events"), ", or run ", el("code", {}, command), ".")));
}
