"""Adds up some days' hand-offs into what areas are inferred from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from coterie.coding import sort_key
from coterie.durations import HOUR
from coterie.numerics.arrays import Bools, Floats, Ints, Matrix, matrix, run_starts
from coterie.places.handoffs import HandOffs

# Antennas flap: they have ping-pong fast (moves an hour), or slowly and for a share of the time.
# People's own trips are as frequent as the slow rate, but take less of their time.
FAST, SLOW, PASSING = 1.0, 0.35, 0.12
MUCH = 1 / 3
"""A trace is of antennas if this share of its time is spent where devices flap."""
_REGULAR, _SWAPS_A_CALL = 3, 3


@dataclass(frozen=True, eq=False)
class Traffic:
    """What some days say of each pair of places, in symmetric matrices."""

    moves: Matrix
    """How often a device went straight from one to the other."""
    undone: Matrix
    """How many of those moves were ping-pong."""
    swaps: Matrix
    """How often a device had one in place of the other, at the same time of another day."""
    hours: Floats
    """The time spent at each place."""
    passing: Floats
    """How much of it was in brief stays that ping-pong led to."""
    habitual: Bools
    """Whether a place is little used, and mostly by devices that come at their usual time."""


def traffic_of(days: Sequence[tuple[pl.Series, HandOffs]]) -> tuple[list[str], Traffic] | None:
    """From each day's places and hand-offs: all the places in order, and the traffic among them.

    Where most time is spent at places that hold their devices, it is only that among the others,
    and None if they have too little to be antennas.
    """
    listed = pl.concat(names for names, _ in days)
    number = sort_key([listed])
    numbers = np.split(number.astype(np.int32), np.cumsum([len(names) for names, _ in days])[:-1])
    sums = zip(
        *((own.seconds / HOUR, own.passing / HOUR, own.bounces) for _, own in days), strict=True
    )
    hours, passing, bounces = (np.bincount(number, np.concatenate(own)) for own in sums)
    size, restless = len(hours), (bounces >= FAST * hours) | (passing >= PASSING * hours)
    are_buildings = hours[restless].sum() <= MUCH * hours.sum()
    parts = []
    for at, (_, own) in zip(numbers, days, strict=True):
        pairs: Ints | slice = slice(None)
        if are_buildings:
            kept = restless[at]
            pairs = np.flatnonzero(kept.take(own.one) & kept.take(own.other))
        calls = slice(0 if are_buildings else None)
        moved = at[own.one[pairs]], at[own.other[pairs]], own.count[pairs], own.undone[pairs]
        parts.append((*moved, own.when[calls], at[own.called[calls]]))
    one, other, moves, undone, when, called = map(np.concatenate, zip(*parts, strict=True))
    if are_buildings:
        # Each pair is left if both ends have enough ping-pong with the others that are left.
        enough = np.bincount(one, undone, size) + np.bincount(other, undone, size) >= FAST * hours
        if not (kept := enough[one] & enough[other]).any():
            return None
        one, other, moves, undone = (own[kept] for own in (one, other, moves, undone))
    places = listed.gather(np.unique(number, return_index=True)[1]).to_list()

    def both_ways(rows: Ints, columns: Ints, counts: object) -> Matrix:
        half = matrix(rows, columns, counts, (size, size))
        return sparse.csr_array(half + half.T)

    # Only regulars tell anything. Others come to different places at the same time by chance.
    order = np.argsort(when, kind="stable")
    regular = order[_are_regular(when[order])]
    order = regular[np.lexsort((called[regular], when[regular]))]
    usual = called[order[_are_regular(when[order], called[order])]]
    return places, Traffic(
        both_ways(one, other, moves),
        both_ways(one, other, undone),
        both_ways(*_swaps(when[regular], called[regular]), 1),
        hours,
        passing,
        2 * np.bincount(usual, minlength=size) > np.bincount(called, minlength=size),
    )


def _are_regular(*columns: Ints) -> Bools:
    """Whether each of some sorted calls is one of several alike."""
    calls = np.diff(run_starts(*columns), append=len(columns[0]))
    return np.repeat(calls >= _REGULAR, calls)


def _swaps(when: Ints, called: Ints) -> tuple[Ints, Ints]:
    """The pairs of places in calls that are a few apart, and of one device at one time of day."""
    earlier, later = [], []
    for step in range(1, _SWAPS_A_CALL + 1):
        swapped = (when[:-step] == when[step:]) & (called[:-step] != called[step:])
        earlier.append(called[:-step][swapped])
        later.append(called[step:][swapped])
    return np.concatenate(earlier), np.concatenate(later)
