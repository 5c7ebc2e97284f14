"""One day's changes of place, and which of them were ping-pong.

A device is at place 0, is handed to place 1 for five minutes, and is handed back:

>>> rows = [(0, 0, 0, 900, 1), (0, 0, 900, 600, 1), (0, 1, 900, 300, 0)]
>>> *numbers, closes = np.array(rows).T
>>> turns = in_turn(Stays(0, *numbers, closes > 0), piece=900)
>>> found = HandOffs.of(turns, 2, keys=np.zeros(1, np.uint64), repeats=np.array([True]))
>>> found.one.tolist(), found.other.tolist(), found.count.tolist(), found.undone.tolist()
([0], [1], [2], [2])
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from coterie.coding import order_of
from coterie.durations import DAY, HOUR
from coterie.numerics.arrays import Bools, Floats, Ints, run_starts
from coterie.places.stays import Stays

_BRIEF = 45 * 60
_SOON = 2 * HOUR
_LITTLE_USED = 4 * HOUR


def in_turn(stays: Stays, piece: int) -> Stays:
    """The pieces by user and time, and within a piece as nearly in order as its sums can tell.

    The place that closed the piece before comes first, and the one that closes this comes last.
    The others are shuffled, so that no two seem neighbours because their ids are.
    """
    opens = stays.continues(piece)
    opens[1:] &= stays.closes[:-1]
    shuffle = (stays.place + stays.time * np.int64(31)) * 0x9E3779B1 >> 20
    turn = np.where(stays.closes, 255, np.where(opens, 0, 1 + shuffle % 254))
    when = stays.user * np.int64(DAY // piece) + stays.time // piece
    return stays.take(order_of(when * 256 + turn))


@dataclass(frozen=True, eq=False)
class HandOffs:
    """How often devices went straight between each `one` place and a later `other`."""

    one: Ints
    other: Ints
    count: Ints
    undone: Ints
    """Those of them that began or ended a brief absence from a place."""
    seconds: Floats
    """For each place, the time in which a hand-off from it would have been seen."""
    passing: Floats
    """How much of that was in brief stays that ping-pong led to."""
    bounces: Floats
    """For each place, the moves to and from it that were undone."""
    when: Ints
    called: Ints
    """For each stay at a place that was little used: its device and half-hour, and the place."""

    @classmethod
    def of(cls, turns: Stays, places: int, keys: NDArray[np.uint64], repeats: Bools) -> Self:
        """From pieces that are `in_turn`, each device's key, and whether it `repeats` a place."""
        first = run_starts(turns.user, turns.place)
        device, place, start = turns.user[first], turns.place[first], turns.time[first]
        followed = np.append(device[1:] == device[:-1], False)[: len(first)]
        seconds = np.add.reduceat(turns.amount, first, dtype=np.int64)
        # A device that never repeats a place logs only changes, and so is there while silent.
        elapsed = np.where(followed, np.roll(start, -1), DAY) - start
        seconds = np.where(repeats[device], seconds, np.maximum(seconds, elapsed))

        by_place = order_of(device * np.int64(places) + place)
        left, back = by_place[:-1], by_place[1:]
        again = (device[left] == device[back]) & (place[left] == place[back])
        left, back = left[again], back[again]
        reached = np.cumsum(seconds)
        soon = (reached[back - 1] - reached[left] <= _SOON) & (
            start[back] - start[left + 1] <= 2 * _SOON
        )
        undone, (left, back) = np.zeros(len(first), bool), (left[soon], back[soon])
        undone[left[seconds[left + 1] <= _BRIEF]] = True
        undone[back[seconds[back - 1] <= _BRIEF] - 1] = True
        heard = turns.time[np.append(first[1:], len(turns))[: len(first)] - 1]
        moves = np.flatnonzero(followed & (np.roll(start, -1) - heard <= _SOON))
        here, there = place[moves], place[moves + 1]
        pairs = np.minimum(here, there) * np.int64(places) + np.maximum(here, there)
        pairs, pair, times = np.unique(pairs, return_inverse=True, return_counts=True)
        columns = *np.divmod(pairs, max(places, 1)), times, np.bincount(pair, undone[moves])
        one, other, count, bounces = (own.astype(np.int32) for own in columns)
        spent = np.bincount(place, seconds, places)
        passes = np.roll(undone, 1) & (seconds <= _BRIEF)
        passing = np.bincount(place[passes], seconds[passes], places)
        call = spent[place] <= _LITTLE_USED
        when = (keys[device[call]] >> np.uint64(8)).astype(np.int64) * 48 + start[call] // 1800
        ends = np.bincount(one, bounces, places) + np.bincount(other, bounces, places)
        return cls(one, other, count, bounces, spent, passing, ends, when, place[call])
