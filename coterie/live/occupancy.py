"""How many people are in each area now, worked out again only for areas that someone moved in."""

from collections.abc import Sequence

import numpy as np

from coterie.numerics.arrays import Ints
from coterie.places.stays import UNDEFINED


class LiveOccupancy:
    """Tell it where users are, and then ask for the `changes`.

    >>> live = LiveOccupancy(room=3)
    >>> live.set_areas(np.arange(3), np.array([0, 0, 1]))
    >>> live.changes(["gym", "lab"])
    {'gym': 2, 'lab': 1}
    >>> live.set_areas(np.array([2]), np.array([UNDEFINED]))
    >>> live.changes(["gym", "lab"])
    {'lab': None}
    """

    def __init__(self, room: int) -> None:
        self._area, self._touched = np.full(room, UNDEFINED, np.int32), set[int]()

    def set_areas(self, users: Ints, areas: Ints) -> None:
        moved = self._area[users] != areas
        self._touched.update(self._area[users[moved]].tolist(), areas[moved].tolist())
        self._area[users] = areas

    def changes(self, names: Sequence[str]) -> dict[str, int | None]:
        """By name, the areas whose count may have changed. None is for no one."""
        touched, self._touched = self._touched - {UNDEFINED}, set()
        if not touched:
            return {}
        people = np.bincount(self._area - UNDEFINED, minlength=len(names) + 1)[1:]
        return {names[area]: int(people[area]) or None for area in sorted(touched)}
