"""Who came to each place in each slot of the day, with the days on which they did as bits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from coterie.coding import order_of
from coterie.groups.socialdbc.visits import DayVisits, Slotting
from coterie.numerics.arrays import Bools, Ints, Matrix, run_starts
from coterie.numerics.compiled import compiled

DaySets: TypeAlias = NDArray[np.uint16]
"""Sets of the days with data. The last axis has a number for each 16 of them."""
Sizes: TypeAlias = NDArray[np.uint8]
SIZES: Sizes = np.bitwise_count(np.arange(1 << 16, dtype=np.uint16))
"""How many days each such number holds, for compiled code."""


@dataclass(frozen=True, eq=False)
class NumberedVisits:
    """A day's visits, and the window's number for each of its users and places, or -1."""

    visits: DayVisits
    weekday: int
    users: Ints
    places: Ints


@dataclass(frozen=True, eq=False)
class Attendance:
    """Rows in order of place, slot and user. A booking is one slot of the day at one place.

    A visitor is one user at one place. They are numbered in order of place and user.
    """

    weekdays: Ints
    """Of each day with data. Monday is 0."""
    slotting: Slotting
    place: Ints
    slot: Ints
    """Of each booking."""
    bounds: Ints
    """Where each booking's rows start, and the last's end."""
    visitor: Ints
    visited: DaySets
    """Of each row."""
    user: Ints
    """Of each visitor."""
    first_visitor: Ints
    """Of each place, and one past the last."""
    observed: DaySets
    """By user and quarter of an hour: the days on which it is known where they were."""

    @cached_property
    def days_of(self) -> DaySets:
        """The days of each of the 128 sets of weekdays, which are bits from Monday's."""
        held = np.arange(128)[:, None] >> self.weekdays & 1
        padded = np.pad(held, ((0, 0), (0, -len(self.weekdays) % 16)))
        return np.packbits(padded, axis=1, bitorder="little").view("<u2")


def attendance(days: Sequence[NumberedVisits], slotting: Slotting, homes: Matrix) -> Attendance:
    """Gather these days' visits, but for those of users to their own `homes`."""
    (users, places), words = homes.shape, -(-len(days) // 16)
    observed = np.zeros((words, users, 96), np.uint16)
    columns = []
    for at, one in enumerate(days):
        own = one.visits
        slots = own.slots(Slotting(slotting.slot[one.places], slotting.min_stay[one.places]))
        columns.append(
            _away(own.user, own.place, slots, one.users, one.places, homes.indptr, homes.indices)
        )
        _observe(own.observed, one.users, np.uint16(1 << at % 16), observed[at // 16])
    day = np.repeat(np.arange(len(days), dtype=np.int32), [len(codes) for codes, _ in columns])
    codes, slots = map(np.concatenate, zip(*columns, strict=True))
    order = order_of(codes)
    first = run_starts(codes := codes.take(order))
    place, user = np.divmod(codes[first], users)
    first_visitor = np.searchsorted(place, np.arange(places + 1))
    first_day, slots = np.append(first, len(codes)), slots.take(order, 0)
    sizes = np.zeros(96 * places, np.int64)
    ever = np.bitwise_or.reduceat(slots, first)
    _count_rows(place, ever, sizes)
    booked, ends = np.flatnonzero(sizes), np.cumsum(sizes)
    visitor, visited = np.empty(ends[-1], np.int32), np.zeros((ends[-1], words), np.uint16)
    _fill_rows(place, ever, first_day, day.take(order), slots, ends - sizes, visitor, visited)
    return Attendance(
        np.array([one.weekday for one in days]),
        slotting,
        booked // 96,
        booked % 96,
        np.append(0, ends[booked]),
        visitor,
        visited,
        user,
        first_visitor,
        observed.transpose(1, 2, 0).copy(),
    )


@compiled
def _away(
    user: Ints, place: Ints, slots: Ints, users: Ints, places: Ints, home_bounds: Ints, homes: Ints
) -> tuple[Ints, Ints]:
    """Of the rows with a visit away from home: a code of place and user, and the slots."""
    codes, kept, count = np.empty(len(user), np.int64), np.empty_like(slots), 0
    for row in range(len(user)):
        who, where = users[user[row]], places[place[row]]
        if who >= 0 and slots[row, 0] | slots[row, 1]:
            away = True
            for home in range(home_bounds[who], home_bounds[who + 1]):
                away &= homes[home] != where
            codes[count] = where * (len(home_bounds) - 1) + who
            kept[count, 0], kept[count, 1] = slots[row, 0], slots[row, 1]
            count += away
    return codes[:count], kept[:count]


@compiled
def _observe(seen: Bools, users: Ints, day: np.uint16, observed: DaySets) -> None:
    for user in range(len(seen)):
        if users[user] >= 0:
            own, theirs = seen[user], observed[users[user]]
            for quarter in range(96):
                theirs[quarter] |= day * own[quarter]


@compiled
def _count_rows(place: Ints, ever: Ints, sizes: Ints) -> None:
    """Add each visitor to the size of each booking that they `ever` came to."""
    for who in range(len(place)):
        for half in range(2):
            bits, booking = ever[who, half], 96 * place[who] + 48 * half
            while bits:
                sizes[booking] += bits & 1
                step = 1 if bits & 63 else 6
                bits, booking = bits >> step, booking + step


@compiled
def _fill_rows(
    place: Ints,
    ever: Ints,
    first_day: Ints,
    day: Ints,
    slots: Ints,
    next_row: Ints,
    visitor: Ints,
    visited: DaySets,
) -> None:
    """Turn each visitor's slots by day into each booking's days by visitor."""
    for who in range(len(place)):
        for half in range(2):
            bits, slot = ever[who, half], 0
            while bits:
                if bits & 1:
                    booking = 96 * place[who] + 48 * half + slot
                    row = next_row[booking]
                    visitor[row], next_row[booking] = who, row + 1
                    for at in range(first_day[who], first_day[who + 1]):
                        came = slots[at, half] >> slot & 1
                        visited[row, day[at] >> 4] |= came << (day[at] & 15)
                step = 1 if bits & 63 else 6
                bits, slot = bits >> step, slot + step
