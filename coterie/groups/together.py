"""Who is together at the study's clock, and which known group that is."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from coterie.durations import DAY
from coterie.groups.gatherings import gatherings
from coterie.groups.records import Gathering, Group
from coterie.localtime import local_second
from coterie.numerics.arrays import Ints, matrix, run_starts
from coterie.places.stays import UNDEFINED
from coterie.settings import Method
from coterie.state.derive import Rules, strong
from coterie.state.layers import COUNTS, SIGHTINGS, VISITS
from coterie.state.view import StateView
from coterie.window.day import ABSENT, Day, numbered
from coterie.window.visits import Keys
from coterie.window.window import Window

RECENT_SECONDS = 900
_LEAST_JACCARD = 0.4


def together(
    state: StateView, window: Window, clock: int, known: Sequence[tuple[Method, Group]]
) -> list[Gathering]:
    """The gatherings at `clock`, largest first, each named after the `known` group most like it."""
    rules, users = Rules.of(window.settings), len(window.names)
    scans = window.own(state.rows(SIGHTINGS, clock - RECENT_SECONDS + 1, clock + 1), "user")
    seen = window.own(scans.filter(strong(rules)), "peer")
    place, areas = whereabouts(state, window, clock)
    sightings = matrix(seen["user"].to_numpy(), seen["peer"].to_numpy(), 1, (users, users))
    found = sorted(
        gatherings(sightings, scans["user"].to_numpy(), place, window.settings.seed),
        key=len,
        reverse=True,
    )
    groups, names = KnownGroups(known), [*areas, None]
    return [
        groups.gathering([window.names[user] for user in one], (names[at] for at in place[one]))
        for one in found
    ]


def whereabouts(state: StateView, window: Window, clock: int) -> tuple[Ints, list[str]]:
    """Each user's area at the clock, or UNDEFINED, and the areas' ids."""
    rules = Rules.of(window.settings)
    now = local_second(clock, rules.timezone) // rules.slot * rules.slot
    today = _day_at(state, window.at_dawn, now // DAY)
    (keys, own), areas = main_places(today, now), np.full(len(window.names) + 1, UNDEFINED)
    areas[numbered(pl.Series(keys), window.keys)] = own
    return areas[:ABSENT], today.places.to_list()


def main_places(day: Day, time: int) -> tuple[Keys, Ints]:
    """Those who have stays in the piece that starts at this local time, and each one's longest."""
    stays = day.stays
    stays = stays.where(stays.time == time % DAY)
    stays = stays.take(np.lexsort((-stays.place, -stays.amount, stays.user)))
    first = run_starts(stays.user)
    return day.keys[stays.user[first]], stays.place[first]


def _day_at(state: StateView, window: Window, number: int) -> Day:
    """By area. People gather on days that the study does not count, too."""
    if number in window.days:
        return window.days[number].by_area().day
    visits = state.kept_rows(VISITS, number * DAY, (number + 1) * DAY)
    day = Day(number, COUNTS.empty(), visits, window.settings, state.roster)
    days = [day, *(one.day for one in window.days.values())]
    evidence = {one.number: one.evidence for one in days if one.evidence}
    return day.corrected(window.learned.corrections(evidence, number)).by_area(window.areas)


class KnownGroups:
    """Tells which of these groups some people are. Of equally good ones, it takes the first."""

    def __init__(self, known: Sequence[tuple[Method, Group]]) -> None:
        self._known, self._of_user = known, defaultdict[str, list[int]](list)
        for number, (_, group) in enumerate(known):
            for name in group.members:
                self._of_user[name].append(number)

    def gathering(self, members: list[str], places: Iterable[str | None]) -> Gathering:
        """`places` are those of the members, as far as they are known."""
        shared = Counter(number for name in members for number in self._of_user.get(name, ()))
        jaccard = {
            number: both / (len(members) + len(self._known[number][1].members) - both)
            for number, both in sorted(shared.items())
        }
        counts = Counter(place for place in places if place is not None)
        place = max(counts, key=counts.__getitem__, default=None)
        best = max(jaccard, key=jaccard.__getitem__, default=None)
        if best is None or jaccard[best] < _LEAST_JACCARD:
            return Gathering(members, place, None, None)
        method, group = self._known[best]
        return Gathering(members, place, group.id, method)
