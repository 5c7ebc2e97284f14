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


def traffic_of(days: Sequence[tuple[pl.Series, HandOffs]]) -> tuple[list[str], Traffic]:
    """From each day's places and hand-offs: all the places in order, and the traffic among them."""
    listed = pl.concat(names for names, _ in days)
    number = sort_key([listed])
    places = listed.gather(np.unique(number, return_index=True)[1]).to_list()
    numbers = np.split(number.astype(np.int32), np.cumsum([len(names) for names, _ in days])[:-1])
    parts = [
        (at[own.one], at[own.other], own.count, own.undone, own.when, at[own.called])
        for at, (_, own) in zip(numbers, days, strict=True)
    ]
    one, other, moves, undone, when, called = map(np.concatenate, zip(*parts, strict=True))
    times = zip(*((own.seconds, own.passing) for _, own in days), strict=True)
    hours, passing = (np.bincount(number, np.concatenate(own)) / HOUR for own in times)
    size = len(places)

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
