"""Companions: those with whom a user most often arrives somewhere."""

from typing import NamedTuple

import numpy as np

from coterie.coding import order_of
from coterie.durations import DAY
from coterie.numerics.arrays import Floats, Ints, run_starts
from coterie.numerics.compiled import compiled
from coterie.places.stays import UNDEFINED
from coterie.places.timeline import Timeline

COMPANIONS = 8
_DAYS, _LARGEST_TELLING_CROWD = 10, 40


class Companions(NamedTuple):
    """A row for each user, closest first."""

    users: Ints
    """Padded with -1."""
    closeness: Floats
    """The share of the user's arrivals that the companion made too."""


def companions(line: Timeline, stop: int) -> Companions:
    """From the last days before column `stop`."""
    start = max(stop - _DAYS * (DAY // line.slot), 0)
    places = line.places[:, start:stop]
    arrived = (places != UNDEFINED) & line.counted[start:stop]
    arrived[:, 1:] &= places[:, 1:] != places[:, :-1]
    user, column = np.divmod(np.flatnonzero(arrived), max(stop - start, 1))
    # Those who came to one place in one slot are a crowd.
    keys = places[user, column] * np.int64(stop - start) + column
    order = order_of(keys)
    bounds = np.append(run_starts(keys[order]), len(order))
    crowds = np.empty(len(order), np.int64)
    crowds[order] = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    shape, own = (len(places), COMPANIONS), np.searchsorted(user, np.arange(len(places) + 1))
    found = Companions(np.full(shape, -1, np.int32), np.zeros(shape, np.float32))
    shared, met = np.zeros((2, len(places) + 1), np.int32)
    _closest(own, crowds, bounds, user[order].astype(np.int32), shared, met, *found)
    return found


@compiled
def _closest(
    own: Ints,
    crowds: Ints,
    bounds: Ints,
    members: Ints,
    shared: Ints,
    met: Ints,
    closest: Ints,
    closeness: Floats,
) -> None:
    """`own` bounds each user's `crowds`, and `bounds` each crowd's `members`."""
    for user in range(len(closest)):
        count = 0
        for arrival in range(own[user], own[user + 1]):
            first, stop = bounds[crowds[arrival]], bounds[crowds[arrival] + 1]
            for at in range(first, stop if stop - first <= _LARGEST_TELLING_CROWD else first):
                met[count] = other = members[at]
                shared[other] += 1
                # Once may be chance.
                count += shared[other] == 2
        for one in range(count):
            other, at = met[one], COMPANIONS
            share = np.float32(shared[other] / (own[user + 1] - own[user] + 2))
            while at and other != user and share > closeness[user, at - 1]:
                at -= 1
            for later in range(COMPANIONS - 1, at, -1):
                closest[user, later] = closest[user, later - 1]
                closeness[user, later] = closeness[user, later - 1]
            if at < COMPANIONS:
                closest[user, at], closeness[user, at] = other, share
        for arrival in range(own[user], own[user + 1]):
            first, stop = bounds[crowds[arrival]], bounds[crowds[arrival] + 1]
            for at in range(first, stop if stop - first <= _LARGEST_TELLING_CROWD else first):
                shared[members[at]] = 0
