"use strict";
// The network. A group keeps its spot for as long as it lives, so nothing jumps on a refresh.

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const NOISE = "in no group";
const spots = new Map();

function spiral(index, spacing) {
  const radius = spacing * Math.sqrt(index + 0.5);
  return [radius * Math.cos(index * GOLDEN_ANGLE), radius * Math.sin(index * GOLDEN_ANGLE)];
}

function placeGroups(ids) {
  for (const id of spots.keys()) if (!ids.has(id)) spots.delete(id);
  const taken = new Set(spots.values());
  let free = 0;
  for (const id of ids) {
    while (taken.has(free)) free += 1;
    if (!spots.has(id)) spots.set(id, free++);
  }
}

function positions(nodes) {
  const home = (node) => node.groups[0] ?? NOISE;
  const members = Map.groupBy(nodes, home);
  placeGroups(new Set(members.keys()));
  const largest = Math.max(...[...members.values()].map((own) => own.length));
  return nodes.map((node) => {
    const [x, y] = spiral(spots.get(home(node)), 100);
    const [dx, dy] = spiral(members.get(home(node)).indexOf(node), largest > 1 ? 62 / Math.sqrt(largest) : 0);
    return [x + dx, y + dy];
  });
}

function network({ level, nodes, edges }, day) {
  const points = positions(nodes);
  const largest = Math.max(...nodes.map((node) => node.size));
  const usual = nodes.length > 120 ? 8 : 13;
  const describe = (node) => level === "groups"
    ? `${node.id}: ${plural(node.size, "member")}`
    : `${node.id}\n${node.groups.join(", ") || NOISE}`;
  const data = nodes.map((node, at) => ({
    id: String(at), x: points[at][0], y: points[at][1],
    symbol: node.groups.length > 1 ? "diamond" : "circle",
    symbolSize: level === "groups" ? 6 + 18 * Math.sqrt(node.size / largest) : usual + 3 * (node.groups.length > 1),
    itemStyle: {
      color: node.groups.length ? colourOf(node.groups[0]) : shade("card"),
      borderColor: node.groups.length > 1 ? colourOf(node.groups[1]) : shade(node.groups.length ? "card" : "muted"),
      borderWidth: node.groups.length > 1 ? 2.5 : 1.5,
    },
  }));
  return chart("The network, coloured by group", 440, {
    tooltip: { formatter: ({ dataType, dataIndex }) => (dataType === "node" ? describe(nodes[dataIndex]) : "") },
    series: [{
      type: "graph", layout: "none", data, top: 16, bottom: 16, left: 16, right: 16, preserveAspect: true,
      links: edges.map(([source, target]) => ({ source, target })),
      lineStyle: { color: shade("muted"), opacity: 0.3 },
      emphasis: { focus: "adjacency", label: { show: false } },
    }],
  }, ({ dataType, dataIndex }) => {
    const node = nodes[dataIndex];
    if (dataType === "node" && node.groups.length) location.hash = hrefTo("group", { id: node.groups[0], day });
  });
}

/** A past day has its members stored, but not its ties. */
function pictureOf({ groups, noise }) {
  const ids = Map.groupBy(groups.flatMap(({ id, members }) => members.map((user) => [user, id])), ([user]) => user);
  const nodes = [...ids].map(([id, own]) => ({ id, size: 1, groups: own.map(([, group]) => group).reverse() }));
  if (nodes.length + noise.length <= 300) {
    return { level: "users", edges: [], nodes: [...nodes, ...noise.map((id) => ({ id, size: 1, groups: [] }))] };
  }
  const largest = groups.slice(0, 150).map(({ id, members }) => ({ id, size: members.length, groups: [id] }));
  return { level: "groups", edges: [], nodes: largest };
}
