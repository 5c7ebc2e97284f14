// Each view, by its name in the URL, and who may open it.

import { html } from "../html.js";
import { useStudy } from "../service/study.js";
import { REPORT } from "../service/report.js";
import { Changes } from "./changes.js";
import { Group } from "./group.js";
import { Groups } from "./groups.js";
import { Health } from "./health.js";
import { Manage } from "./manage/manage.js";
import { Now } from "./now.js";
import { People } from "./people.js";
import { Person } from "./person.js";
import { Places } from "./places.js";
import { Prediction } from "./prediction.js";
import { Sizes } from "./sizes.js";

const anyone = ({ may }) => may("aggregates");
const readers = ({ may }) => may("individuals");
const live = (isOpen) => (study) => !REPORT && isOpen(study);
const GroupsOrSizes = (props) => html`<${readers(useStudy()) ? Groups : Sizes} ...${props} />`;

export const VIEWS = {
  groups: { title: "Groups", component: GroupsOrSizes, isOpen: anyone },
  group: { title: "Group", tab: "groups", component: Group, isOpen: readers },
  changes: {
    title: "Changes", component: Changes, isOpen: (study) => readers(study) && (!REPORT || REPORT.history),
  },
  now: { title: "Now", component: Now, isOpen: live(anyone) },
  places: { title: "Places", component: Places, isOpen: live(anyone) },
  people: { title: "People", component: People, isOpen: readers, needsNoEvents: true },
  person: { title: "Person", tab: "people", component: Person, isOpen: live(readers) },
  prediction: { title: "Prediction", component: Prediction, isOpen: live(anyone) },
  health: { title: "Health", component: Health, isOpen: live(anyone), needsNoEvents: true },
  manage: { title: "Manage", component: Manage, isOpen: ({ may }) => may("manage"), needsNoEvents: true },
};

export const tabsFor = (study) => Object.entries(VIEWS)
  .filter(([, view]) => !view.tab && view.isOpen(study))
  .map(([name, view]) => [name, view.title]);
