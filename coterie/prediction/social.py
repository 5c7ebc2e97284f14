"""Companions: those with whom a user most often arrives somewhere."""

from typing import NamedTuple

import numpy as np

from coterie.coding import order_of
from coterie.numerics.arrays import Floats, Ints, run_starts
from coterie.numerics.compiled import compiled
from coterie.numerics.fused import step
from coterie.places.stays import UNDEFINED
from coterie.places.timeline import Timeline
from coterie.prediction.questions import Records

COMPANIONS = 8
_LARGEST_TELLING_CROWD = 40


class Companions(NamedTuple):
    """A row for each user, closest first."""

    users: Ints
    """Padded with -1."""
    closeness: Floats
    """The share of the user's arrivals that the companion made too."""


def companions(line: Timeline, start: int, stop: int) -> Companions:
    """By the arrivals from column `start` up to `stop`."""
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


class Company(NamedTuple):
    """Where some users' companions were: by user, companion and column from `start` on."""

    places: Ints
    closing: Ints
    closeness: Floats
    start: int


def company_of(line: Timeline, close: Companions, users: Ints, columns: Ints) -> Company:
    """In these columns, and the one before."""
    start = max(int(columns.min()) - 1, 0) if len(columns) else 0
    others, span = close.users[users], slice(start, columns.max(initial=0) + 1)
    return Company(
        line.places[others, span], line.closing[others, span], close.closeness[users], start
    )


@step
def add_company(
    company: Company, user: int, column: int, size: int, most: int, places: Ints, rows: Records
) -> int:
    """Fill in the companions' features of `size` candidates. The first is where the user is.

    The places that companions went to from there become candidates too. Returns how many there are.
    """
    theirs, now, were_here = company.places[user], column - company.start, np.float32(0)
    for one in range(COMPANIONS):
        place, weight = theirs[one, now], company.closeness[user, one] * np.float32(0.5)
        if weight == 0 or place == UNDEFINED:
            continue
        before, at = theirs[one, now - 1], 0
        from_here = before == places[0] or company.closing[user, one, now - 1] == places[0]
        while at < size and places[at] != place:
            at += 1
        were_here += weight * np.float32(from_here)
        if at == size:
            if size == most or not from_here:
                continue
            places[at], size, rows[at] = place, size + 1, rows[0]
            rows[at]["companions"] = rows[at]["companions_arrived"] = 0
            rows[at]["companions_from_here"] = 0
        rows[at]["companions"] += weight
        rows[at]["companions_arrived"] += weight * np.float32(place != before)
        rows[at]["companions_from_here"] += weight * np.float32(from_here)
    for at in range(size):
        rows[at]["companions_from_here"] /= were_here + np.float32(0.05)
        rows[at]["companions_were_here"], rows[at]["now"] = were_here, 1
    return size
