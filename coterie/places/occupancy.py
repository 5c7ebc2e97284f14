"""How many people are in each area in each slot, and how many go from one to another.

A person counts once in a slot, in the area that had most of their time. Two users over four slots:

>>> areas, starts = np.array([[0, 0, 1, 1], [0, -1, 1, 0]]), 1800 * np.arange(4)
>>> head_counts(areas, 2).tolist()
[[2, 1, 0, 1], [0, 0, 2, 1]]
>>> flows(areas, starts, slot=1800, first=0).tolist()
[[0, 1, 2, 2], [1, 0, 1, 1]]
"""

import numpy as np

from coterie.coding import sorted_distinct
from coterie.durations import HOUR
from coterie.numerics.arrays import Ints
from coterie.places.stays import UNDEFINED

LONGEST_JOURNEY = HOUR
"""Someone who is in no area for longer than this has left, and has not moved."""


def head_counts(areas: Ints, count: int) -> Ints:
    """By area and slot, from each user's area in each slot. `count` is the number of areas."""
    slots = areas.shape[1]
    cells = (areas - np.int64(UNDEFINED)) * slots + np.arange(slots)
    return np.bincount(cells.ravel(), minlength=(count + 1) * slots).reshape(-1, slots)[1:]


def flows(areas: Ints, starts: Ints, slot: int, first: int) -> Ints:
    """Rows of source, target, people and moves, of the arrivals from column `first` on."""
    user, column = np.nonzero(areas != UNDEFINED)
    area, count = areas[user, column].astype(np.int64), int(areas.max(initial=0)) + 1
    moved = (user[1:] == user[:-1]) & (area[1:] != area[:-1]) & (column[1:] >= first)
    moved &= np.diff(starts[column]) - slot <= LONGEST_JOURNEY
    route = area[:-1][moved] * count + area[1:][moved]
    routes, moves = np.unique(route, return_counts=True)
    by_user = sorted_distinct(route * len(areas) + user[1:][moved]) // max(len(areas), 1)
    people = np.unique(by_user, return_counts=True)[1]
    return np.stack([*np.divmod(routes, count), people, moves], axis=1)
