// The network. Groups stand in rows, in the order in which they were first shown, so nothing jumps
// and no label covers another.

import { useState } from "preact/hooks";
import { html } from "../html.js";
import { groupHref } from "../parts/links.js";
import { useStudy } from "../service/study.js";
import { plural } from "../words/format.js";
import { NOISE } from "../words/looks.js";
import { fitted, textWidth, useWidth } from "./size.js";

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const [LABEL, GAP, LONGEST_LABEL] = [22, 14, 130];
export const MOST_BUBBLES = 24;

function sunflower(at, spacing) {
  const radius = spacing * Math.sqrt(at + 0.5);
  return [radius * Math.cos(at * GOLDEN_ANGLE), radius * Math.sin(at * GOLDEN_ANGLE)];
}

/** Gives each cluster its centre, and returns the height of them all. */
function shelve(clusters, width) {
  const rows = [[]];
  const taken = (row) => row.reduce((sum, one) => sum + one.width + GAP, -GAP);
  for (const cluster of clusters) {
    if (rows.at(-1).length && taken([...rows.at(-1), cluster]) > width) rows.push([]);
    rows.at(-1).push(cluster);
  }
  let top = 0;
  for (const row of rows) {
    const slack = (width - taken(row)) / (row.length + 1);
    const radius = Math.max(...row.map((one) => one.radius));
    let left = slack;
    for (const one of row) {
      Object.assign(one, { x: left + one.width / 2, y: top + LABEL + radius });
      left += one.width + GAP + slack;
    }
    top += LABEL + 2 * radius + GAP;
  }
  return top;
}

function laidOut({ level, nodes }, looks, width) {
  const shown = level === "groups" ? nodes.slice(0, MOST_BUBBLES) : nodes;
  const named = level === "users" && nodes.length <= 100 && nodes.every(({ id }) => textWidth(id) < 27);
  const dot = named ? 12 : Math.min(Math.max(96 / Math.sqrt(nodes.length), 3.5), 9);
  const largest = Math.max(...shown.map((node) => node.size));
  const homes = Map.groupBy(shown.keys(), (at) => shown[at].groups[0] ?? NOISE);
  const clusters = [...homes].map(([id, own]) => {
    const label = fitted(looks.name(id), LONGEST_LABEL);
    const radius = level === "groups" ? 12 + 18 * Math.sqrt(shown[own[0]].size / largest)
      : 1.38 * dot * Math.sqrt(own.length) + dot + 4;
    return { id, own, label, radius, width: Math.max(2 * radius, textWidth(label)) };
  }).sort((one, other) => looks.turn(one.id) - looks.turn(other.id));
  const height = shelve(clusters, width);
  const points = [];
  for (const { own, x, y, radius } of clusters) {
    own.forEach((node, at) => {
      const [dx, dy] = own.length > 1 ? sunflower(at, 1.38 * dot) : [0, 0];
      const text = level === "groups" ? shown[node].size : named && shown[node].id;
      points[node] = { x: x + dx, y: y + dy, r: level === "groups" ? radius : dot, text };
    });
  }
  return { clusters, points, height };
}

export function Network({ picture, day }) {
  const [{ looks }, [ref, width], [pointed, point]] = [useStudy(), useWidth(), useState(null)];
  const { nodes, edges, level } = picture;
  const { clusters, points, height } = laidOut(picture, looks, width || 600);
  const path = (some) => some.filter(([a, b]) => points[a] && points[b])
    .map(([a, b]) => `M${points[a].x} ${points[a].y}L${points[b].x} ${points[b].y}`).join("");
  const described = ({ id, size, groups }) => (level === "groups"
    ? `${looks.name(id)}: ${plural(size, "member")}`
    : `${id}: ${groups.map((group) => looks.name(group)).join(", ") || "in no group"}`);
  const mark = (at) => {
    const { x, y, r, text } = points[at];
    const shape = nodes[at].groups.length > 1
      ? html`<rect x=${x - 0.85 * r} y=${y - 0.85 * r} width=${1.7 * r} height=${1.7 * r} rx="2" />`
      : html`<circle cx=${x} cy=${y} r=${r} />`;
    return html`
      <g key=${nodes[at].id} class=${text ? "node named" : "node"}
        onPointerEnter=${() => point(at)} onPointerLeave=${() => point(null)}>
        ${shape}${text && html`<text x=${x} y=${y}>${text}</text>`}
      </g>`;
  };
  return html`
    <div ref=${ref} class="chart network">
      <svg width=${width} height=${height} role="group" aria-label="The network, by group">
        ${level === "users" && clusters.map(({ id, x, y, radius }) =>
          html`<circle key=${id} class="hull" cx=${x} cy=${y} r=${radius} fill=${looks.colour(id)} />`)}
        <path class="ties" d=${path(edges)} />
        <path class="ties pointed" d=${path(edges.filter((edge) => edge.includes(pointed)))} />
        ${clusters.map(({ id, own, label, x, y, radius }) => html`
          <${id === NOISE ? "g" : "a"} key=${id} href=${id === NOISE ? null : groupHref(id, day)}
            aria-label=${id === NOISE ? null : looks.name(id)} style=${{ "--own": looks.colour(id) }}>
            <text class="label" x=${x} y=${y - radius - 6} text-anchor="middle">${label}</text>
            ${own.map(mark)}
          <//>`)}
      </svg>
      <p class="readout">${nodes[pointed] ? described(nodes[pointed]) : ""}</p>
    </div>`;
}
