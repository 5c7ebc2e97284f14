// Groups and people, by name.

import { html } from "../html.js";
import { hrefTo, useKept } from "../place.js";
import { REPORT } from "../service/report.js";
import { apiUrl } from "../service/request.js";
import { useAnswer, useStudy } from "../service/study.js";
import { count, listed } from "../words/format.js";
import { NOISE, usualName } from "../words/looks.js";

const MORE_AT_ONCE = 200;

export const Dot = ({ colour }) => html`<span class="dot" style=${{ background: colour }} />`;

/** Null where a report does not hold the group. */
export function groupHref(id, day) {
  if (!REPORT) return hrefTo("group", { id, day });
  return REPORT.groups.groups.some((group) => group.id === id) ? hrefTo("group", { id }) : null;
}

export function GroupLink({ id, day }) {
  const { looks } = useStudy();
  if (id === NOISE) return "no group";
  const [href, words] = [groupHref(id, day), html`<${Dot} colour=${looks.colour(id)} />${looks.name(id)}`];
  return href ? html`<a class="group" href=${href} title=${id}>${words}</a>`
    : html`<span class="group" title=${id}>${words}</span>`;
}

/** Returns what links to a group of any of these methods, under the name that it has there. */
export function useGroupLinks() {
  const { method: shown, status } = useStudy();
  const other = shown === "socialdbc" ? status.settings.method : "socialdbc";
  const kept = other !== shown && status.methods.includes(other);
  const names = useAnswer(kept && "groups/names", { method: other }, { names: 1, results: 30 });
  return (id, method) => {
    if (method === shown) return html`<${GroupLink} id=${id} />`;
    const given = method === other && names.data?.names[id];
    return html`<a class="group" href=${hrefTo("group", { id, method })}>${given || usualName(id)}</a>`;
  };
}

export const UserLink = ({ id }) =>
  (REPORT ? html`<span class="id">${id}</span>`
    : html`<a class="id" href=${hrefTo("person", { id })}>${id}</a>`);

/** The first `most`, and a way to the rest. `name` tells a view's lists apart. */
export function Users({ ids, name, most = 12 }) {
  const [opened, open] = useKept(`users of ${name}`, 0);
  // "And 1 more" would take as much room as the one.
  const shown = ids.length <= most + 1 ? ids.length : most + opened;
  const links = ids.slice(0, shown).map((id) => html`<${UserLink} key=${id} id=${id} />`);
  return html`
    <span class="users">
      ${listed(links, ", ")}${ids.length > shown && html`${" "}
        <button type="button" class="link" onClick=${() => open(opened + MORE_AT_ONCE)}>
          and ${count(ids.length - shown)} more
        </button>`}
    </span>`;
}

/** `files` are the names of exports. */
export function Downloads({ files }) {
  const { name, method, may } = useStudy();
  return may("export") && html`
    <div class="downloads">
      ${files.map((file) => html`
        <a key=${file} class="button" download=${file} aria-label=${`Download ${file}`}
          href=${apiUrl(`export/${file}`, { study: name, method })}>↓ ${file}</a>`)}
    </div>`;
}
