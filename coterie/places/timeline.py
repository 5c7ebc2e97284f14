"""Where everyone was, slot by slot: what prediction learns from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coterie.durations import DAY
from coterie.numerics.arrays import Bools, Ints


@dataclass(frozen=True, eq=False)
class Timeline:
    """Each user's place in each slot: a row for each user, and a column for each slot in order."""

    slot: int
    """Its length in seconds."""
    starts: Ints
    """The local time of each column. Every day but the last is whole."""
    counted: Bools
    """Slots outside the study's hours tell where someone last was, and are never learned from."""
    places: Ints
    """A row for each user: the place that had most of the slot."""
    closing: Ints
    """The place at the very end of the slot."""

    @cached_property
    def day(self) -> Ints:
        """The local day of each column, counted from the epoch."""
        return self.starts // DAY

    @cached_property
    def calendar(self) -> Ints:
        """Two rows: each column's weekday, and its slot of the day."""
        return np.array([self.day % 7, self.starts % DAY // self.slot], np.int32)

    @cached_property
    def place_count(self) -> int:
        return int(max(self.places.max(initial=0), self.closing.max(initial=0))) + 1

    def features(self, mates: Ints) -> Ints:
        """The features of the paper's Naive Bayes, a row each: weekday, slot, each mate's place."""
        return np.concatenate([self.calendar, self.places.take(mates, 0)])
