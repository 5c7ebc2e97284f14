"""Runs a grouping method on a window. A new one is a function here and a line in the table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from msgspec.structs import replace
from threadpoolctl import ThreadpoolController

from coterie.analysis.results import Group, Meetings
from coterie.analysis.window import Window
from coterie.localtime import weekday
from coterie.methods.arrays import Ints, groups_of, membership
from coterie.methods.etcs import etcs, gram
from coterie.methods.identity import continuations
from coterie.methods.persistence import persistence
from coterie.methods.recurring import recurring_groups
from coterie.methods.sessions import attendance, session_groups
from coterie.methods.socialdbc import Thresholds
from coterie.methods.spectral import spectral_clustering
from coterie.settings import DAY, WEEKDAYS, Method
from coterie.state.digest import digest_of


@dataclass(frozen=True)
class Found:
    members: Ints
    meetings: Meetings | None = None


def find_groups(window: Window, method: Method) -> list[Group]:
    """The groups, largest first and still without ids."""
    # With one thread, sums round the same way on every machine, whatever its number of cores.
    with _threads().limit(limits=1):
        found = _METHODS[method](window)
    found = sorted(found, key=lambda group: (-len(group.members), group.members.tolist()))
    return [Group("", [window.names[user] for user in one.members], one.meetings) for one in found]


def identified(groups: Sequence[Group], previous: Sequence[Group], day: int) -> list[Group]:
    """Give each group the id of the one it continues, or a new id made from its birth."""
    numbers: dict[str, int] = {}
    before, after = (
        [np.array([numbers.setdefault(name, len(numbers)) for name in g.members]) for g in side]
        for side in (previous, groups)
    )
    continued = continuations(membership(before, len(numbers)), membership(after, len(numbers)))
    return [
        replace(
            group,
            id=previous[continued[index]].id
            if index in continued
            else f"g{digest_of([day, group.members])[:10]}",
        )
        for index, group in enumerate(groups)
    ]


@cache
def _threads() -> ThreadpoolController:
    return ThreadpoolController()


def _auto(window: Window) -> list[Found]:
    if not window.has_encounters:
        return _socialdbc(window)
    labels = spectral_clustering(window.pairs(persistence), window.settings.k, window.settings.seed)
    return [Found(members) for members in groups_of(labels)]


def _etcs_spectral(window: Window) -> list[Found]:
    if not window.has_encounters:
        return []
    labels = spectral_clustering(etcs(window.pairs(gram)), window.settings.k, window.settings.seed)
    return [Found(members) for members in groups_of(labels)]


@lru_cache(maxsize=1)
def _socialdbc(window: Window) -> list[Found]:
    if not window.places:
        return []
    settings = window.settings
    thresholds = Thresholds(
        settings.epsilon, settings.min_joint_visits, settings.min_group_size, settings.min_points
    )
    min_stay = settings.min_share * settings.slot
    table = attendance(window.stays, settings.slot, min_stay, thresholds.min_joint_visits)
    return [
        Found(
            group.members,
            Meetings(
                list(dict.fromkeys(window.places[place] for place, _ in group.sessions)),
                _usual_times([start for _, start in group.sessions], settings.slot),
                group.full_meetings,
                group.excess,
            ),
        )
        for group in recurring_groups(table, session_groups(table, thresholds), len(window.names))
    ]


def _usual_times(starts: list[int], slot: int) -> list[str]:
    spans: list[list[int]] = []
    for day, second in sorted({(weekday(start // DAY), start % DAY) for start in starts}):
        if spans and spans[-1][0] == day and spans[-1][2] == second:
            spans[-1][2] += slot
        else:
            spans.append([day, second, second + slot])
    return [f"{WEEKDAYS[day]} {_hh_mm(start)}-{_hh_mm(end)}" for day, start, end in spans]


def _hh_mm(second: int) -> str:
    return f"{second // 3600:02}:{second // 60 % 60:02}"


_METHODS: dict[Method, Callable[[Window], list[Found]]] = {
    "auto": _auto,
    "etcs-spectral": _etcs_spectral,
    "socialdbc": _socialdbc,
}
