// Draws the page: the header, the state of the service, and the view that the URL names.

import { render } from "preact";
import { useErrorBoundary, useLayoutEffect } from "preact/hooks";
import { html } from "./html.js";
import { Header } from "./parts/header.js";
import { Dead, Loading } from "./parts/layout.js";
import { Connection } from "./parts/progress.js";
import { arrive, hrefTo, usePlace } from "./place.js";
import { watchLoading } from "./service/loading.js";
import { useService } from "./service/pulse.js";
import { Study, useStudyOf } from "./service/study.js";
import { NoSuchMethod, NoSuchStudy } from "./views/missing.js";
import { NoEvents } from "./views/empty.js";
import { tabsFor, VIEWS } from "./views/views.js";

function Page() {
  const place = usePlace();
  const service = useService(place.study);
  const study = useStudyOf(service, place);
  const view = Object.hasOwn(VIEWS, place.view) ? VIEWS[place.view] : null;
  useLayoutEffect(() => watchLoading(document.querySelector("main")), []);
  useLayoutEffect(() => arrive(), [place]);
  useLayoutEffect(() => {
    document.title = [view?.title, study.name, "Coterie"].filter(Boolean).join(" · ");
  }, [view, study.name]);
  // A new key starts the view afresh, so nothing of another study, or of a person who has just
  // been forgotten, stays on screen.
  const key = JSON.stringify([study.name, study.method, place.view, place.id, service.erasures]);
  return html`
    <${Study.Provider} value=${study}>
      <${Header} place=${place} service=${service} tabs=${tabsFor(study)}
        tab=${view?.tab ?? place.view} />
      <main tabindex="-1">
        <${Connection} service=${service} />
        <${Content} key=${key} place=${place} service=${service} study=${study} view=${view} />
      </main>
    <//>`;
}

function Content({ place, service, study, view }) {
  const [fault] = useErrorBoundary((error) => console.error(error));
  const home = html`<a href=${hrefTo("groups")}>Go to the groups</a>`;
  if (fault) return html`<${Dead} title="This view could not be drawn">${home}, or reload.<//>`;
  if (service.refused) {
    return html`<${Dead} title="Your token is not accepted">
      It may have been revoked. Reload the page to give another.<//>`;
  }
  if (service.missing) return html`<${NoSuchStudy} name=${place.study} service=${service} />`;
  if (!study.ready) return service.trouble ? null : html`<${Loading} answer=${study.answer} />`;
  if (!view) return html`<${Dead} title="There is no such view">${home}.<//>`;
  if (!view.isOpen(study)) {
    const title = study.report ? "This is not in the report" : "Your token does not open this view";
    return html`<${Dead} title=${title}>${home}.<//>`;
  }
  if (!study.methods.includes(study.method)) return html`<${NoSuchMethod} />`;
  if (!view.needsNoEvents && !study.status.users) return html`<${NoEvents} service=${service} />`;
  return html`<${view.component} place=${place} service=${service} />`;
}

render(html`<${Page} />`, document.getElementById("page"));
