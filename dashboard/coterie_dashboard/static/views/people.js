"use strict";
// Who is sending data?

function coverageMap({ days, users }) {
  const names = users.map((row) => row.user);
  const cells = users.flatMap((row, at) => row.hours.map((hours, day) => [day, at, hours]));
  const describe = (day, at, hours) => `${names[at]}, ${days[day]}: ${plural(hours, "hour")}`;
  return chart("Hours with data, by user and day", 40 + 18 * users.length, heatmap(days, names, cells, 24, describe),
    ({ value }) => { if (!REPORT) location.hash = hrefTo("person", { id: names[value[1]] }); });
}

async function peopleView({ search }, status) {
  if (status && !status.users) return [heading("People"), noEvents(status)];
  const page = await ask("users", { search, offset: pageOffset(), limit: PAGE });
  const finder = !REPORT && el("input", {
    id: "search", type: "search", value: search, placeholder: "Find a user", "aria-label": "Find a user",
    onchange: ({ target }) => { location.hash = hrefWith({ search: target.value, offset: null }); },
  });
  const zone = (status ?? REPORT.groups).settings.timezone;
  const rows = page.users.map((row) =>
    [userLink(row.user), moment(row.last_seen, zone), row.silent ? el("span", { class: "bad" }, "silent") : "reporting"]);
  return [
    heading("People", `${plural(page.silent, "phone")} silent for over a day. They come first, then the least covered.`),
    el("div", {}, finder),
    card("Users", rows.length ? "" : "No id holds that text.", table(["User", "Last heard", "State"], rows), !REPORT && pager(page.total)),
    card("Coverage", "Hours with data on each day. Stronger colour is more.", rows.length > 0 && coverageMap(page)),
  ];
}
