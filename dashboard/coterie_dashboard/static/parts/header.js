// The views, and the choice of study and method.

import { html } from "../html.js";
import { go, hrefTo } from "../place.js";
import { useStudy } from "../service/study.js";
import { methodName } from "../words/glossary.js";
import { Freshness } from "./progress.js";

/** It shows "Choose…" rather than a value that is not the page's. */
function Chooser({ label, values, chosen, words = (value) => value, hrefOf }) {
  const known = values.includes(chosen);
  return values.length > 0 && html`
    <label>
      <span>${label}</span>
      <select aria-label=${label} value=${known ? chosen : ""}
        onChange=${({ target }) => go(hrefOf(target.value))}>
        ${!known && html`<option key="" value="" disabled>Choose…</option>`}
        ${values.map((value) => html`<option key=${value} value=${value}>${words(value)}</option>`)}
      </select>
    </label>`;
}

export function Header({ place, service, tabs, tab }) {
  const { name, method, methods, report } = useStudy();
  const home = tabs.some(([view]) => view === tab) ? tab : "groups";
  const withMethod = (chosen) => (place.view === "person"
    ? hrefTo("person", { id: place.id, method: chosen })
    : hrefTo(home, { day: place.day, search: place.search, method: chosen }));
  return html`
    <header>
      <div class="bar">
        <a class="brand" href=${hrefTo("groups")}>
          <svg viewBox="0 0 24 24" aria-hidden="true">
            <circle cx="12" cy="6.5" r="4.5" /><circle cx="6" cy="17" r="4.5" />
            <circle cx="18" cy="17" r="4.5" />
          </svg>
          Coterie
        </a>
        <nav aria-label="Views">
          ${tabs.map(([view, title]) => html`
            <a key=${view} href=${hrefTo(view)} aria-current=${view === tab ? "page" : null}>${title}</a>`)}
        </nav>
        ${!report && html`
          <div class="choosers">
            <${Chooser} label="Study" values=${service.studies ?? []} chosen=${place.study ?? name}
              hrefOf=${(study) => hrefTo(home, { study, method: null })} />
            <${Chooser} label="Method" values=${methods} chosen=${method} words=${methodName}
              hrefOf=${withMethod} />
          </div>`}
      </div>
      <${Freshness} service=${service} />
    </header>`;
}
