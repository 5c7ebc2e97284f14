"""Where everyone was, slot by slot: what prediction learns from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from coterie.methods.arrays import Bools, Ints
from coterie.methods.stays import UNDEFINED

_DAY = 86_400


@dataclass(frozen=True, eq=False)
class Timeline:
    slot: int
    starts: Ints
    """The local time of each column."""
    counted: Bools
    """Slots outside the study's hours tell where someone last was, and are never learned from."""
    places: Ints
    """A row for each user: the place that had most of the slot."""
    closing: Ints
    """The place at the very end of the slot."""

    @cached_property
    def day(self) -> Ints:
        return self.starts // _DAY

    @cached_property
    def time_of_day(self) -> Ints:
        return self.starts % _DAY

    def until(self, column: int) -> Self:
        return replace(
            self,
            starts=self.starts[:column],
            counted=self.counted[:column],
            places=self.places[:, :column],
            closing=self.closing[:, :column],
        )

    def features(self, mates: Ints) -> Ints:
        """The paper's: weekday, slot, and each mate's place."""
        return np.vstack([self.day % 7, self.time_of_day, self.places[mates]])


def place_table(located: pl.DataFrame, users: int, slots: Ints) -> Ints:
    """From rows of slot, user and place, to a row a user and a column for each of `slots`."""
    rows = located.filter(pl.col("slot").is_in(pl.Series(slots).implode()))
    table = np.full((users, len(slots)), UNDEFINED, np.int32)
    table[rows["user"], np.searchsorted(slots, rows["slot"])] = rows["place"]
    return table


def closing_places(stays: pl.DataFrame, slot: int, grain: int) -> pl.DataFrame:
    """`stays` are kept in pieces of `grain` seconds, and have the column `closes`."""
    last = stays.filter(pl.col("closes") > 0, (pl.col("time") + grain) % slot == 0)
    # In an hour that a clock change repeats, two places may close one slot.
    return last.group_by("user", slot=pl.col("time") // slot).agg(pl.col("place").min())
