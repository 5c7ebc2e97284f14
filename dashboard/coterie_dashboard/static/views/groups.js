"use strict";
// Which groups are there?

function similarityMatrix({ nodes, cells, measure }) {
  const names = nodes.map((node) => node.id);
  const values = cells.map(([, , value]) => value).sort((a, b) => a - b);
  const mirrored = cells.flatMap(([a, b, value]) => (a === b ? [[a, b, value]] : [[a, b, value], [b, a, value]]));
  const describe = (a, b, value) => `${names[a]} and ${names[b]}\n${value} (${measure})`;
  // A few very close pairs would wash out the rest.
  const most = values[Math.floor(0.98 * values.length)];
  return chart("The similarity matrix, sorted by group", 440, heatmap(names, names, mirrored, most, describe, false));
}

function groupTable(groups, day) {
  const meets = groups.some((group) => group.meetings);
  const where = ({ activity, places, times }) => `${activity} at ${places.join(", ")}: ${times.slice(0, 3).join(", ")}`;
  const rows = pageOf(groups).map(({ id, members, meetings }) =>
    [groupLink(id, { day }), count(members.length), someUsers(members), ...(meets ? [where(meetings)] : [])]);
  return [table(["Group", "Size", "Members", ...(meets ? ["Meets"] : [])], rows), pager(groups.length)];
}

function gatheringCard({ gatherings, total, time, settings }) {
  const rows = gatherings.map(({ members, place, group, method }) =>
    [place ?? "–", group ? groupLink(group, { method }) : "no known group", someUsers(members)]);
  const about = `${plural(total, "gathering")} at ${moment(time, settings?.timezone)}`;
  return wide(card("Together now", about, total > 0 && table(["Place", "Group", "Who"], rows)));
}

async function groupsView(_, status) {
  if (status && !status.users) return [heading("Groups"), noEvents(status)];
  const [found, picture, together] = await Promise.all([ask("groups"), ask("groups/picture"), ask("gatherings", { limit: 10 })]);
  if (!found.digest) return [heading("Groups", "The workers are making the first results. If this lasts, see Health.")];
  const title = heading(plural(found.total, "group"),
    `By ${found.method}, from ${found.first_day} to ${found.last_day}. `,
    `${plural(found.noise.length, "user")} in no group.`,
    REPORT && ` Made by Coterie ${found.version} from state ${found.digest}.`);
  if (!found.total) {
    const why = "This method finds no structure so far. SocialDBC needs two weeks of places, and the others need scans.";
    return [title, wide(card("Nothing to show yet", why, el("p", {}, "Try another method, or wait for more data.")))];
  }
  const nodes = picture?.level === "groups"
    ? `The ${picture.nodes.length} largest groups, by size.`
    : "Diamonds are in several groups; hollow dots in none.";
  const exports = ["groups.csv", "memberships.csv", "graph.graphml"].map((file) =>
    el("a", { href: apiUrl(`export/${file}`), download: file }, file));
  return [
    title,
    picture && card("Network", `${nodes} Lines are close ties.`, network(picture)),
    picture && card("Similarity", `Sorted by group. Stronger colour is more ${picture.measure}.`, similarityMatrix(picture)),
    wide(card("Groups", !REPORT && ["Download ", joined(exports)], groupTable(found.groups))),
    together && gatheringCard(together),
    REPORT && wide(card("Settings", "", el("code", {}, JSON.stringify(found.settings)))),
  ];
}
