"""A day's predictions with their outcomes, as small arrays. A large study has millions a day."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from coterie.numerics.arrays import Bools, Ints
from coterie.prediction.scoring import LEVELS, SCORED, Tally, level_tallies, outcome_columns


@dataclass(frozen=True, eq=False)
class Outcomes:
    """By place, or by area."""

    names: Sequence[str]
    table: Ints
    """By `outcome_columns`, user and question. The probability is in thousandths. The rest count
    `names` from 1, and 0 is none."""

    @cached_property
    def values(self) -> pl.Series:
        return pl.Series([None, *self.names], dtype=SCORED["actual"])


@dataclass(frozen=True, eq=False)
class ScoredDay:
    """The same questions were put to each user, for the slots in which they had a place."""

    users: Sequence[str]
    slot_starts: Ints
    """Of each question, in Unix time."""
    leads: Ints
    slot: int
    levels: Sequence[Outcomes]
    """By place and by area, or just one where each place is an area."""

    def cases(self) -> Bools:
        """By user and question, whether there is a row in `table`."""
        return np.asarray(np.logical_or.reduce([level.table[0] > 0 for level in self.levels]))

    def of_questions(self, asked: Ints) -> "ScoredDay":
        levels = [replace(level, table=level.table[:, :, asked]) for level in self.levels]
        return replace(
            self, slot_starts=self.slot_starts[asked], leads=self.leads[asked], levels=levels
        )

    def tallies(self) -> list[Tally]:
        return level_tallies([list(level.table) for level in self.levels], self.leads)

    def table(self, kept: Bools | bool = True) -> pl.DataFrame:
        """As SCORED rows: all, or those that `kept` marks by user and question."""
        if not self.levels:
            return SCORED.to_frame()
        user, question = np.nonzero(self.cases() & kept)
        starts, leads = self.slot_starts[question], self.leads[question]
        users = pl.Series(self.users, dtype=SCORED["user"])[user]
        found = []
        for level in self.levels:
            actual, odds, *guesses = level.table[:, user, question]
            probability = pl.Series(np.where(actual > 0, odds / 1000, np.nan), nan_to_null=True)
            found.append([level.values[actual], probability, *map(level.values.gather, guesses)])
        columns = {
            name: column
            for level, own in zip(LEVELS, (found[0], found[-1]), strict=True)
            for name, column in zip(outcome_columns(level), own, strict=True)
        }
        cut_offs = starts + (1 - leads) * self.slot
        common = {"user": users, "slot_start": starts, "lead": leads, "cut_off": cut_offs}
        return pl.DataFrame(common | columns)


NOTHING_SCORED = ScoredDay([], np.empty(0, np.int64), np.empty(0, np.int64), 0, [])
