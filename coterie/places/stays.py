"""Time spent at places, gathered into slots. Places are numbered in the order of their ids.

A user spends 20 minutes of the day's first half-hour at place 3, and then 10 at place 4:

>>> user, place, time, amount = np.array([(0, 3, 0, 1200), (0, 4, 0, 600)]).T
>>> stays = Stays(0, user, place, time, amount, closes=np.array([False, True]))
>>> slot_places(stays, users=1, slot=1800, min_share=0.3)[0, :2].tolist()
[3, -1]
>>> closing_places(stays, users=1, slot=1800, piece=1800)[0, :2].tolist()
[4, -1]
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from coterie.coding import order_of, starts_of_runs
from coterie.durations import DAY, NIGHT_ENDS
from coterie.numerics.arrays import Bools, Ints, ranges, run_starts

UNDEFINED = -1
"""The place of a slot in which no place holds enough of the time."""


@dataclass(frozen=True, eq=False)
class Stays:
    """One day's stays as parallel arrays, cut into pieces at slot boundaries.

    The pieces of one user at one place lie together, in order of time.
    """

    day: int
    user: Ints
    place: Ints
    time: Ints
    """Where the piece starts, in seconds into the day."""
    amount: Ints
    """Seconds at the place."""
    closes: Bools
    """Whether the user was there at the piece's end."""

    def __len__(self) -> int:
        return len(self.user)

    def where(self, kept: Bools) -> Self:
        """Only the pieces that `kept` marks."""
        return self if kept.all() else self.take(kept)

    def take(self, rows: Ints | Bools) -> Self:
        """These pieces, in this order."""
        numbers = self.user[rows], self.place[rows], self.time[rows], self.amount[rows]
        return type(self)(self.day, *numbers, self.closes[rows])

    def renumbered(self, users: Ints | None = None, places: Ints | None = None) -> Self:
        """With a new number for each user, or place. The pieces keep their order."""
        user = self.user if users is None else users[self.user]
        return replace(self, user=user, place=self.place if places is None else places[self.place])

    def continues(self, piece: int) -> Bools:
        """Whether each piece follows straight on the one before, of the same user and place."""
        follows = ~starts_of_runs(self.user, self.place)
        follows[1:] &= np.diff(self.time) == piece
        return follows

    @classmethod
    def spanning(
        cls, day: int, user: Ints, place: Ints, start: Ints, stop: Ints, piece: int
    ) -> Self:
        """The pieces of stays that each last from `start` up to `stop`."""
        lengths = (stop - 1) // piece - start // piece + 1
        time, stay = (
            ranges(start // piece, lengths) * piece,
            np.repeat(np.arange(len(user)), lengths),
        )
        amount = np.minimum(stop[stay], time + piece) - np.maximum(start[stay], time)
        return cls(day, user[stay], place[stay], time, amount, stop[stay] >= time + piece)

    @classmethod
    def added(cls, *parts: Self) -> Self:
        """One day's pieces in their proper order, with those of one user, place and time summed."""
        user, place, time, amount, closes = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("user", "place", "time", "amount", "closes")
        )
        key = (user * np.int64(place.max(initial=0) + 1) + place) * (DAY // 60) + time // 60
        order = order_of(key)
        first = run_starts(key[order])
        user, place, time = (own[order[first]].astype(np.int32) for own in (user, place, time))
        amount = np.add.reduceat(amount[order], first, dtype=np.int32)
        closes = np.logical_or.reduceat(closes[order], first)
        return cls(parts[0].day, user, place, time, amount, closes)

    def in_slots(self, slot: int) -> Self:
        """The same stays, added up into pieces of `slot` seconds."""
        start = self.time // slot * slot
        first = run_starts(self.user, self.place, start)
        amount = np.add.reduceat(self.amount, first, dtype=np.int32)
        closes = self.closes[np.append(first, len(self))[1:] - 1]
        return type(self)(
            self.day, self.user[first], self.place[first], start[first], amount, closes
        )


def night_seconds(stays: Stays, first: Ints) -> Ints:
    """The time before dawn in each run of pieces, given where the runs start."""
    return np.add.reduceat(stays.amount * (stays.time < NIGHT_ENDS), first, dtype=np.int64)


def slot_places(stays: Stays, users: int, slot: int, min_share: float) -> Ints:
    """By user and slot, the place that had most of the time, if over `min_share` of the slot.

    Ties go to the least place.
    """
    slots = stays.in_slots(slot)
    slots = slots.where(slots.amount > min_share * slot)
    return _top_places(slots, slots.amount, users, slot)


def closing_places(stays: Stays, users: int, slot: int, piece: int) -> Ints:
    """Where each user was at the very end of each slot. The stays' pieces last `piece` seconds."""
    last = stays.where(stays.closes & ((stays.time + piece) % slot == 0))
    # In an hour that a clock change repeats, two places may close one slot.
    return _top_places(last, np.ones(len(last), int), users, slot)


def _top_places(stays: Stays, scores: Ints, users: int, slot: int) -> Ints:
    best, slots = np.zeros(users * (DAY // slot), np.int64), np.int64(DAY // slot)
    ranks = (scores.astype(np.int64) << 32) - stays.place
    np.maximum.at(best, stays.user * slots + stays.time // slot, ranks)
    return np.where(best > 0, -best % 2**32, UNDEFINED).astype(np.int32).reshape(users, slots)


class PackedStays:
    """Stays in their proper order, in less than half the memory."""

    def __init__(self, stays: Stays) -> None:
        first = run_starts(stays.user)
        self._day, self.users = stays.day, stays.user[first]
        self._lengths, self._closes = np.diff(first, append=len(stays)), stays.closes
        self._place = stays.place.astype(np.min_scalar_type(stays.place.max(initial=0)))
        self._minute, self._amount = (
            own.astype(np.int16) for own in (stays.time // 60, stays.amount)
        )

    def unpacked(self) -> Stays:
        place, amount = self._place.astype(np.int32), self._amount.astype(np.int32)
        user, time = np.repeat(self.users, self._lengths), self._minute * np.int32(60)
        return Stays(self._day, user, place, time, amount, self._closes)
