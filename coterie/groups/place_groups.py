"""SocialDBC on a window: per session with each activity's settings, or pooled."""

from collections import Counter
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

import msgspec
import numpy as np
import polars as pl

from coterie.durations import DAY
from coterie.groups.records import Group, Meetings
from coterie.groups.socialdbc.attendance import NumberedVisits, attendance
from coterie.groups.socialdbc.density import Thresholds
from coterie.groups.socialdbc.pooled import Pool, pooled_groups
from coterie.groups.socialdbc.recurring import recurring_groups
from coterie.groups.socialdbc.sessions import session_groups
from coterie.groups.socialdbc.times import usual_times
from coterie.groups.socialdbc.visits import DayVisits, Slotting
from coterie.localtime import weekday
from coterie.numerics.arrays import Ints, Matrix, matrix, rows_of
from coterie.places.activities import Totals, homes, infer_activities
from coterie.settings import Settings
from coterie.window.day import ABSENT, Day
from coterie.window.window import Window

# An activity that is not here, from a places file, starts from a meeting's.
USUAL: dict[str, dict[str, Any]] = {
    "break": {"slot": 900, "min_stay": 300, "epsilon": 0.6, "min_joint_visits": 2},
    "meeting": {"slot": 1800, "min_stay": 600, "epsilon": 0.5, "min_joint_visits": 2},
    "lecture": {"slot": 1800, "min_stay": 900, "epsilon": 0.5, "min_joint_visits": 2},
    "work": {"slot": 3600, "min_stay": 1200, "epsilon": 0.5, "min_joint_visits": 2},
    "residence": {"slot": 7200, "min_stay": 3600, "epsilon": 0.4, "min_joint_visits": 3},
}
_POOLED_NAMED = 5
# What depends on a day alone is kept for as long as any window keeps the day.
_of_days: WeakKeyDictionary[Day, tuple[Totals, DayVisits]] = WeakKeyDictionary()


def place_groups(window: Window) -> list[Group]:
    """The groups that SocialDBC finds in the window's areas, each with when and where it meets."""
    stated, window = window.areas.activities(window.settings.places), window.by_area
    totals, days = _numbered_days(window)
    if not days:
        return []
    guessed = infer_activities(totals, len(window.names), len(window.places))
    activity = [stated.get(*own) for own in zip(window.places, guessed, strict=True)]
    if window.settings.pooling != "sessions":
        return _pooled(window, activity)
    residences = np.array([name == "residence" for name in activity])
    return _by_session(window, days, activity, homes(totals, len(window.names), residences))


def activity_settings(settings: Settings, activity: str) -> tuple[int, int, Thresholds]:
    """Slot, minimum stay and thresholds: the activity's own, else the study's, else the usual."""
    of_study = {"epsilon": settings.epsilon, "min_joint_visits": settings.min_joint_visits}
    own = msgspec.to_builtins((settings.activities or {}).get(activity, {}))
    values = (
        USUAL.get(activity, USUAL["meeting"])
        | {k: v for k, v in of_study.items() if v is not None}
        | own
    )
    thresholds = Thresholds(
        values["epsilon"], values["min_joint_visits"], settings.min_group_size, settings.min_points
    )
    return values["slot"], min(values["min_stay"], values["slot"] - 1), thresholds


def _numbered_days(window: Window) -> tuple[list[Totals], list[NumberedVisits]]:
    """Of all hours the totals, which tell a home by its nights, and of those that count visits."""
    number, totals, days = {place: at for at, place in enumerate(window.places)}, [], []
    for one in window.days.values() if number else ():
        if one.day not in _of_days:
            _of_days[one.day] = Totals.of(one.day.stays), DayVisits(one.day.counted_stays())
        of_day, visits = _of_days[one.day]
        numbers = np.array([number.get(place, ABSENT) for place in one.day.places.to_list()], int)
        totals.append(of_day.renumbered(one.numbers, numbers))
        if (one.numbers.take(visits.user) != ABSENT).any():
            days.append(NumberedVisits(visits, weekday(one.day.number), one.numbers, numbers))
    return totals, days


def _by_session(
    window: Window, days: list[NumberedVisits], activity: list[str], home: Matrix
) -> list[Group]:
    settings, (names, kind) = window.settings, np.unique(activity, return_inverse=True)
    rules = [activity_settings(settings, name) for name in names]
    slot, min_stay, epsilon, min_joint_visits = (
        np.array(values)[kind]
        for values in zip(
            *((*own, limits.epsilon, limits.min_joint_visits) for *own, limits in rules),
            strict=True,
        )
    )
    table = attendance(days, Slotting(slot, min_stay), home)
    least = settings.min_group_size, settings.min_points
    found = recurring_groups(table, session_groups(table, epsilon, min_joint_visits, *least))
    group, booking = rows_of(found.timetable), found.timetable.indices
    place = table.place[booking]
    times = usual_times(group, found.timetable.data, table.slot[booking] * slot[place], slot[place])
    places = matrix(group, place, True, (len(times), len(slot)))
    described = zip(
        _named(found.members, window.names),
        table.place[found.booking].tolist(),
        _named(places, window.places),
        zip(times, found.all_met.tolist(), found.excess.tolist(), strict=True),
        strict=True,
    )
    return [
        Group("", members, meetings=Meetings(activity[at], _first(window.places[at], where), *rest))
        for members, at, where, rest in described
    ]


def _named(sets: Matrix, names: list[str]) -> list[list[str]]:
    own = [names[at] for at in sets.indices.tolist()]
    return [own[first:stop] for first, stop in pairwise(sets.indptr.tolist())]


def _first(main: str, places: list[str]) -> list[str]:
    return list(dict.fromkeys((main, *places)))


def _pooled(window: Window, activity: list[str]) -> list[Group]:
    settings, users = window.settings, len(window.names)
    slots = pl.concat(
        pl.DataFrame(
            {
                "user": one.user,
                "place": one.place,
                "slot": (one.time + np.int64(one.day * DAY)) // settings.slot,
                "amount": one.amount,
            }
        )
        for one in (day.in_slots(settings.slot) for day in window.stays())
    ).with_columns(row=pl.col("slot").rank("dense") - 1)
    visits = slots.filter(pl.col("amount") > settings.min_share * settings.slot)
    columns = (
        visits.select("slot", "row", "place")
        .unique()
        .sort("slot", "place")
        .with_row_index("column")
    )
    if columns.is_empty():
        return []
    visits = visits.join(columns, on=["slot", "place"])
    user, start = visits["user"].to_numpy(), columns["slot"].to_numpy() * settings.slot
    sets = matrix(user, visits["column"].to_numpy(), 1, (users, columns.height))
    if settings.pooling == "places":
        been = matrix(user, visits["place"].to_numpy(), 1, (users, len(window.places)))
        pool = Pool(sets, start // DAY, places=(been > 0).astype(int))
    else:
        observed = np.zeros((users, slots["slot"].n_unique()), bool)
        observed[slots["user"], slots["row"]] = True
        pool = Pool(sets, start // DAY, slot=columns["row"].to_numpy(), observed=observed)

    def described(members: Ints) -> Group:
        column, present = np.unique(sets[members].indices, return_counts=True)
        best = column[present == present.max()]
        when = [(weekday(time // DAY), time % DAY) for time in start[best].tolist()]
        sessions = Counter(zip(columns["place"][best], when, strict=True))
        places, usual = zip(*(one for one, _ in sessions.most_common(_POOLED_NAMED)), strict=True)
        on, at = np.array(usual).T
        [times] = usual_times(np.zeros_like(at), 1 << on, at, np.full_like(at, settings.slot))
        days = len(set(pool.day[column[present == len(members)]]))
        named = list(dict.fromkeys(window.places[place] for place in places))
        meetings = Meetings(activity[places[0]], named, times, days, None)
        return Group("", [window.names[user] for user in members], meetings=meetings)

    return [
        described(members) for members in pooled_groups(pool, activity_settings(settings, "")[2])
    ]
