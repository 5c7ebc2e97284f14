"""How many of each group's members were in one area at once, over a whole window."""

from dataclasses import dataclass

import numpy as np

from coterie.durations import DAY, HOUR
from coterie.numerics.arrays import Bools, Ints, Matrix
from coterie.numerics.compiled import compiled
from coterie.places.stays import UNDEFINED
from coterie.state.derive import Rules
from coterie.window.window import Window

_AREAS_NAMED = 5


@dataclass(frozen=True)
class Haunt:
    """An area, over the `hours` in which two or more of a group were there."""

    area: str
    hours: float
    mean: float
    most: int


class Whereabouts:
    """Each user's area at the end of each piece of a day, which is usually a quarter of an hour."""

    def __init__(self, window: Window) -> None:
        window, self._piece = window.by_area, Rules.of(window.settings).slot
        self._areas, pieces = window.places, DAY // self._piece
        kind = np.int16 if len(self._areas) < 2**15 else np.int32
        shape = len(window.names), len(window.days) * pieces * bool(self._areas)
        self._table: Ints = np.full(shape, UNDEFINED, kind)
        self.has_data: dict[int, Bools] = {}
        """For each day with stays, the hours that have any."""
        for at, stays in enumerate(window.stays()):
            piece = stays.time // self._piece
            cells = stays.user * np.int64(shape[1]) + (piece + at * pieces)
            self._table.ravel()[cells[stays.closes]] = stays.place[stays.closes]
            used = np.bincount(piece, minlength=pieces).reshape(24, -1)
            self.has_data[stays.day] = np.asarray(used.any(axis=1))

    def crowds(self, people: Matrix) -> tuple[Ints, list[list[Haunt]]]:
        """By group, day of `has_data` and hour, the most members in one area, if two or more.

        Also the areas where each group's pairs spend most time. `people` has a row for each group.
        """
        groups, days = people.shape[0], len(self.has_data)
        most = np.zeros((groups, days * 24), np.int32)
        best = np.zeros((groups, _AREAS_NAMED, 4), np.int64)
        if days:
            bounds, members = people.indptr.astype(np.int64), people.indices.astype(np.int64)
            _count(self._table, bounds, members, len(self._areas), HOUR // self._piece, most, best)
        haunts = [
            [
                Haunt(self._areas[area], count * self._piece / HOUR, round(total / count, 1), peak)
                for area, count, total, peak in own
                if count
            ]
            for own in best.tolist()
        ]
        return most.reshape(groups, days, 24), haunts


@compiled
def _count(
    table: Ints, bounds: Ints, members: Ints, areas: int, per_hour: int, most: Ints, best: Ints
) -> None:
    """Fill in `most`, and `best` with each area's number, pieces, sum of members and peak."""
    present, sums = np.zeros(areas, np.int64), np.zeros((4, areas), np.int64)
    for group in range(len(bounds) - 1):
        own = members[bounds[group] : bounds[group + 1]]
        for piece in range(most.shape[1] * per_hour):
            for user in own:
                if table[user, piece] != UNDEFINED:
                    present[table[user, piece]] += 1
            for user in own:
                area = table[user, piece]
                if area == UNDEFINED:
                    continue
                count, present[area] = present[area], 0
                if count > 1:
                    most[group, piece // per_hour] = max(most[group, piece // per_hour], count)
                    sums[0, area] += count * (count - 1)
                    sums[1, area] += 1
                    sums[2, area] += count
                    sums[3, area] = max(sums[3, area], count)
        for rank in range(best.shape[1]):
            area = np.argmax(sums[0])
            if sums[0, area]:
                best[group, rank, 0], sums[0, area] = area, 0
                for figure in range(1, 4):
                    best[group, rank, figure] = sums[figure, area]
        sums[:] = 0
