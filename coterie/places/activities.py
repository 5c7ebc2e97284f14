"""What people do at each place, guessed from how long and how regularly they stay.

The first rule that fits decides. One user spends the small hours at place 0 and a day at place 1:

>>> user, place, time, amount = np.array([(0, 0, 0, 6 * HOUR), (0, 1, 9 * HOUR, 8 * HOUR)]).T
>>> totals = Totals.of(Stays(0, user, place, time, amount, np.ones(2, bool)))
>>> infer_activities([totals], users=1, places=2)
['residence', 'work']
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from coterie.coding import starts_of_runs
from coterie.durations import HOUR
from coterie.numerics.arrays import Bools, Floats, Ints, Matrix, matrix, run_starts
from coterie.places.stays import Stays, night_seconds

_LONGEST_BREAK, _SHORTEST_SLEEP, _SHORTEST_WORK = 40 * 60, 2 * HOUR, 4 * HOUR
_AMOUNT_BITS = 17


@dataclass(frozen=True, eq=False)
class Totals:
    """One day's seconds of each user at each place: in all, and before dawn."""

    day: int
    user: Ints
    place: Ints
    amount: Ints
    night: Ints

    @classmethod
    def of(cls, stays: Stays) -> Self:
        first = run_starts(stays.user, stays.place)
        amount = np.add.reduceat(stays.amount, first, dtype=np.int32)
        night = night_seconds(stays, first).astype(np.int32)
        return cls(stays.day, stays.user[first], stays.place[first], amount, night)

    def renumbered(self, users: Ints, places: Ints) -> Self:
        """With these numbers for its own, and without the users whose number is negative."""
        user, place = users.take(self.user), places.take(self.place)
        if (kept := user >= 0).all():
            return replace(self, user=user, place=place)
        return type(self)(self.day, user[kept], place[kept], self.amount[kept], self.night[kept])


def infer_activities(days: Sequence[Totals], users: int, places: int) -> list[str]:
    """For each place: residence, work, break, lecture or meeting."""
    # Each stay counts by its length, so that people passing by do not make a hall a corridor.
    by_length, night = np.zeros(4 * places), np.zeros(places)
    for one in days:
        cell = 4 * one.place.astype(np.int64)
        for bound in (_LONGEST_BREAK + 1, _SHORTEST_SLEEP + 1, _SHORTEST_WORK):
            cell += one.amount >= bound
        by_length += np.bincount(cell, one.amount, 4 * places)
        night += np.bincount(one.place, one.night, places)
    brief, short, part_time, total = by_length.reshape(places, 4).cumsum(axis=1).T
    rules = {
        "residence": (5 * night > total) & (2 * short < total),
        "work": 2 * part_time < total,
        "break": 2 * brief >= total,
    }
    undecided = ~np.logical_or.reduce(list(rules.values()))
    rules["lecture"] = 2 * _weekly_seconds(days, users, undecided) >= total
    return list(np.select(list(rules.values()), list(rules), "meeting").tolist())


def homes(days: Sequence[Totals], users: int, residences: Bools) -> Matrix:
    """Users by places: the `residences` that have a third or more of each user's nights."""
    rows = [np.flatnonzero((one.night > 0) & residences.take(one.place)) for one in days]
    user, place, night = (
        np.concatenate([getattr(one, name)[own] for one, own in zip(days, rows, strict=True)])
        for name in ("user", "place", "night")
    )
    nights = matrix(user, place, night.astype(np.int64), (users, len(residences))).tocoo()
    home = 3 * nights.data >= np.bincount(user, night, users)[nights.row]
    return matrix(nights.row[home], nights.col[home], True, (users, len(residences)))


def _weekly_seconds(days: Sequence[Totals], users: int, chosen: Bools) -> Floats:
    """At each chosen place, the time of those who came on that weekday in another week too."""
    parts = []
    for one in days:
        rows = np.flatnonzero(chosen.take(one.place))
        habit = (one.place[rows] * np.int64(users) + one.user[rows]) * 7 + one.day % 7
        parts.append(habit << _AMOUNT_BITS | one.amount[rows])
    codes = np.sort(np.concatenate(parts))
    starts = starts_of_runs(codes >> _AMOUNT_BITS)
    codes = codes[~(starts & np.roll(starts, -1))]
    place = (codes >> _AMOUNT_BITS) // (7 * users)
    return np.bincount(place, codes & (1 << _AMOUNT_BITS) - 1, len(chosen))
