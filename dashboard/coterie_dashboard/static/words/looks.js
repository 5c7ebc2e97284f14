// How a group looks: its name and its colour.

export const NOISE = "noise";
export const GREY = "#98a2b3";
// Those that are easiest to tell apart, also with red-green blindness, come first.
export const COLOURS = [
  "#3b74e0", "#f08c1a", "#1fa67a", "#d94a8c", "#8b5cd6", "#22b5d6",
  "#d1b910", "#d9402f", "#7fb52a", "#9a6a45", "#f29ec4", "#4f6d8f",
];

const words = (text) => text.trim().split(/\s+/);
// Changing either list renames every group in every study.
const HOMES = words(`Alpine Arctic Autumn Bay Beach Bracken Brook Canyon Cedar Cliff Coast Coral Cove
  Creek Dawn Delta Desert Dune Dusk Fen Fern Field Fjord Forest Glade Glen Grove Harbour Heath Hill
  Island Lagoon Lake Maple Marsh Meadow Moor Moss Ocean Orchard Pine Prairie Reef Ridge River Spring
  Summer Tundra Valley Willow Winter`);
const ANIMALS = words(`Alpacas Avocets Badgers Bears Beavers Bees Bison Camels Cheetahs Condors Cranes
  Crickets Curlews Deer Dolphins Doves Eagles Egrets Elks Falcons Finches Foxes Gannets Gazelles
  Geckos Geese Giraffes Gulls Hares Hawks Herons Ibises Impalas Jaguars Jays Kestrels Kites Koalas
  Larks Lemurs Leopards Linnets Lions Llamas Lynxes Magpies Marmots Martens Merlins Moose Newts
  Ocelots Orcas Orioles Ospreys Otters Owls Pandas Panthers Pelicans Penguins Petrels Plovers Ponies
  Puffins Pumas Quails Ravens Robins Salmon Seals Sparrows Starlings Storks Swallows Swans Swifts
  Tapirs Terns Tigers Toucans Turtles Walruses Whales Wolves Wombats Wrens Yaks Zebras`);

function hashOf(id) {
  let hash = 2166136261;
  for (const letter of id) hash = Math.imul(hash ^ letter.codePointAt(0), 16777619) >>> 0;
  return hash;
}

/** The same for an id wherever it is shown, in a report too. */
export function usualName(id) {
  const hash = hashOf(id);
  const animal = Math.floor(hash / HOMES.length) % ANIMALS.length;
  return `${HOMES[hash % HOMES.length]} ${ANIMALS[animal]}`;
}

/** The looks of one method's groups. None changes while the page is open. */
export class Looks {
  /** The owner's names, by id. */
  given = {};
  #met = new Map();
  #names = new Set();

  /** Give these groups, which are shown together, colours and names that differ. */
  meet(ids) {
    const strangers = ids.filter((id) => id !== NOISE && !this.#met.has(id));
    if (!strangers.length) return;
    // A colour is worse for being beside them than for having been used elsewhere.
    const uses = COLOURS.map(() => 0);
    for (const { colour } of this.#met.values()) uses[colour] += 1 / (this.#met.size + 1);
    for (const id of ids) if (this.#met.has(id)) uses[this.#met.get(id).colour] += 1;
    // In order of id, so that a change of sizes gives the next reader no other colours.
    const first = strangers.splice(0, COLOURS.length).sort();
    for (const id of [...first, ...strangers]) {
      const colour = uses.indexOf(Math.min(...uses));
      const name = this.#names.has(usualName(id)) ? `${usualName(id)} ${id.slice(1, 4)}` : usualName(id);
      uses[colour] += 1;
      this.#names.add(name);
      this.#met.set(id, { colour, name, turn: this.#met.size });
    }
  }

  name(id) {
    if (id === NOISE) return "In no group";
    return Object.hasOwn(this.given, id) ? this.given[id] : this.#met.get(id)?.name ?? usualName(id);
  }

  colour(id) {
    return id === NOISE ? GREY : COLOURS[this.#met.get(id)?.colour ?? hashOf(id) % COLOURS.length];
  }

  /** Its place in the order in which groups were first shown. */
  turn(id) {
    return this.#met.get(id)?.turn ?? Number.MAX_SAFE_INTEGER;
  }
}
