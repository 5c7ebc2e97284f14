"use strict";
// Shows the view that the URL names, and again whenever the study changes.

const VIEWS = {
  groups: groupsView, group: groupView, changes: changesView, people: peopleView,
  person: personView, prediction: predictionView, health: healthView,
};
const TABS = REPORT ? ["groups", "people"] : ["groups", "changes", "people", "prediction", "health"];
const TAB_OF = { group: "groups", person: "people" };
const [main, trouble] = ["view", "trouble"].map((id) => document.getElementById(id));
const live = { url: null, source: null, status: null, showing: 0 };

function chooser(name, options, chosen, goTo) {
  const choices = options.map((option) => el("option", { selected: option === chosen }, option));
  const onchange = ({ target }) => { location.hash = goTo(target.value); };
  return el("label", {}, `${name} `, el("select", { id: name, onchange }, choices));
}

function showHeader(place, status, studies) {
  const tab = TAB_OF[place.view] ?? place.view;
  const title = (name) => name[0].toUpperCase() + name.slice(1);
  document.title = `${title(tab)} · Coterie`;
  document.getElementById("views").replaceChildren(...TABS.map((name) =>
    el("a", { id: `to-${name}`, href: hrefTo(name), "aria-current": name === tab && "page" }, title(name))));
  if (!studies) return;
  document.getElementById("choices").replaceChildren(
    chooser("Study", studies.map((one) => one.name), status?.study, (study) => hrefTo(tab, { study, method: null })),
    chooser("Method", status?.methods ?? [], place.method, (method) => hrefTo(tab, { method })));
}

function complain(message) {
  trouble.textContent = message;
  trouble.hidden = !message;
}

async function show(moved) {
  const [place, turn] = [currentPlace(), ++live.showing];
  let [studies, status, content, problem] = [null, null, null, ""];
  main.setAttribute("aria-busy", moved);
  try {
    if (!REPORT) {
      ({ studies } = await ask("studies"));
      status = await ask("status");
    }
    content = await (Object.hasOwn(VIEWS, place.view) ? VIEWS[place.view] : groupsView)(place, status);
  } catch (error) {
    problem = error.message;
  }
  if (turn !== live.showing) return;
  const focused = document.activeElement;
  const twin = focused.id ? `#${CSS.escape(focused.id)}` : `a[href="${CSS.escape(focused.getAttribute("href"))}"]`;
  complain(problem);
  showHeader(place, status, studies);
  // After a failure, what is shown stays, unless it belongs to another view.
  if (content || moved) main.replaceChildren(...el("div", {}, content).childNodes);
  drawCharts();
  main.setAttribute("aria-busy", false);
  if (focused !== document.body) (document.querySelector(twin) ?? main).focus({ preventScroll: true });
  live.status = status;
}

/** A refresh waits while the reader is typing, choosing or dragging. */
function refresh() {
  const busy = main.getAttribute("aria-busy") === "true" || document.querySelector("input[type=search]:focus, select:focus, input:active");
  if (!busy && !document.hidden) show(false);
}

function follow() {
  if (REPORT || live.url === apiUrl("stream")) return;
  live.source?.close();
  live.url = apiUrl("stream");
  live.source = new EventSource(live.url);
  live.source.addEventListener("status", ({ data }) => {
    if (data !== JSON.stringify(live.status)) refresh();
    live.status = JSON.parse(data);
  });
  live.source.addEventListener("groups", refresh);
}

addEventListener("hashchange", () => { follow(); show(true); });
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => show(false));
show(true).then(() => { follow(); if (live.status) sampleArrivals(live.status); });
if (!REPORT) {
  setInterval(() => {
    if (live.status) sampleArrivals(live.status);
    if (live.source?.readyState === EventSource.CLOSED) live.url = null;
    follow();
    refresh();
  }, RATE_SECONDS * 1000);
}
