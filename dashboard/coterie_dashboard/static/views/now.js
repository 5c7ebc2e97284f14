// Who is together, and where are people, at this moment?

import { html } from "../html.js";
import { Card, Heading, Loading, Meter, Note } from "../parts/layout.js";
import { useGroupLinks, Users } from "../parts/links.js";
import { PAGE, PagedTable, Pager, Table } from "../parts/table.js";
import { hrefTo, offsetOf } from "../place.js";
import { useAnswer, useStudy } from "../service/study.js";
import { count, moment, plural, secondsBetween, span } from "../words/format.js";
import { hasNoPlaces } from "./places.js";

const LIVE = { live: 1, results: 1 };
const FRESH_SECONDS = 900;

function Gatherings({ answer }) {
  const groupLink = useGroupLinks();
  const found = answer.data;
  if (!found?.digest) {
    return html`<${Card} title="Gatherings">
      <${Loading} answer=${answer}>${found ? "The workers are still working them out." : "Loading…"}<//><//>`;
  }
  const some = (field) => found.gatherings.some((one) => one[field]);
  const columns = [
    some("place") && ["Place", ({ place }) => place ?? "Not known", "name"],
    some("group") && ["Group", ({ group, method }) => group && groupLink(group, method), "name"],
    ["People", ({ members }) => html`<${Users} name=${members[0]} ids=${members} most=${8} />`, "long"],
  ];
  return html`
    <${Card} title=${plural(found.total, "gathering")} stale=${answer.stale}
      about=${found.total ? "People who are together, largest first." : "Nobody is known to be with anyone else."}>
      <${Table} columns=${columns} rows=${found.gatherings} keyOf=${({ members }) => members[0]} />
      <${Pager} total=${found.total} />
    <//>`;
}

function Occupancy({ answer, wide }) {
  const [found, placed] = [answer.data, !hasNoPlaces(useStudy().health)];
  if (!found?.digest) {
    return html`<${Card} wide=${wide} title="Occupancy">
      <${Loading} answer=${answer}>${found ? "The workers are still working it out." : "Loading…"}<//><//>`;
  }
  const { areas = [], located } = found.now ?? {};
  const most = Math.max(...areas.map((one) => one.people));
  const columns = [
    ["Area", ({ area }) => html`<a href=${hrefTo("places", { area })}>${area}</a>`, "name"],
    ["People", ({ people }) => html`<${Meter} share=${people / most}>${count(people)}<//>`, "broad"],
  ];
  const about = `${located == null ? "" : `${plural(located, "person")} at a known place. `}`
    + `Areas with fewer than ${found.min_count} people are withheld.`;
  return html`
    <${Card} wide=${wide} title="Occupancy" about=${placed && about}>
      <${PagedTable} name="occupancy" size=${15} columns=${columns} rows=${areas} keyOf=${({ area }) => area} />
      ${!areas.length && html`<${Note}>${placed
        ? "No area has that many now." : "This study has no Wi-Fi or tower associations, so it has no places."}<//>`}
    <//>`;
}

export function Now({ place }) {
  const { may, zone } = useStudy();
  const individuals = may("individuals");
  const gatherings = useAnswer(individuals && "gatherings", { method: null, offset: offsetOf(place), limit: PAGE }, LIVE);
  const occupancy = useAnswer("occupancy", { method: null, limit: 60 }, LIVE);
  const time = gatherings.data?.time ?? occupancy.data?.now?.time;
  const age = time && secondsBetween(time, Date.now());
  return html`
    <${Heading} title="Now">
      ${time && `${moment(time, zone)} (${zone}). `}
      ${age > FRESH_SECONDS ? `That is as far as the study's events go, and ${span(age)} ago.` : "It changes as events arrive."}
    <//>
    ${individuals && html`<${Gatherings} answer=${gatherings} />`}
    <${Occupancy} answer=${occupancy} wide=${!individuals} />`;
}
