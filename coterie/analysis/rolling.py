"""Rolls the window: reads and sums only the days that changed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from scipy import sparse

from coterie.analysis.day import Day, among, numbered
from coterie.analysis.period import Period
from coterie.analysis.results import Rule
from coterie.analysis.selection import Selection
from coterie.analysis.window import PairSum, Window
from coterie.methods.arrays import Encounters, Matrix, matrix
from coterie.methods.persistence import persistence
from coterie.settings import Settings
from coterie.state.layers import COUNTS, VISITS
from coterie.state.view import DAYS_AT_ONCE, StateView


class StaleStateError(Exception):
    """The store has users that it did not have when the state was read. Read it again."""


@dataclass
class _RunningSum:
    total: Matrix = field(default_factory=lambda: sparse.csr_array((0, 0), dtype=np.int64))
    parts: set[Encounters] = field(default_factory=set)

    def over(self, parts: set[Encounters], pair_sum: PairSum, users: int) -> Matrix:
        """Whole numbers, so adding and taking away days leaves no rounding behind."""
        if self.total.shape[0] < users:
            held = self.total.tocoo()
            self.total = matrix(held.row, held.col, held.data, (users, users))
        for part in parts - self.parts:
            self.total = self.total + pair_sum(part, users)
        for part in self.parts - parts:
            self.total = self.total - pair_sum(part, users)
        self.parts = parts
        return self.total


class Windows:
    """Makes windows under one set of settings."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._days: dict[int, Day] = {}
        self._sums: dict[PairSum | None, _RunningSum] = defaultdict(_RunningSum)
        # The running sums number users in the order in which they first appeared.
        self._known = pl.Series("user", [], pl.UInt64)

    def window(self, state: StateView, period: Period, selection: Selection) -> Window:
        """The window's own period has the hashes of what was read, which may be newer."""
        self._load(state, period)
        days = {number: self._days[number] for number in period.days}
        reporters = pl.concat([self._known[:0], *(day.reporters for day in days.values())]).unique()
        if not reporters.is_in(state.users["user"].implode()).all():
            raise StaleStateError
        if state.roster:
            # Someone on the roster takes part by being seen, too.
            reporters = pl.concat([reporters, *(day.involved for day in days.values())])
        users, rules = self._present_enough(
            selection.users.filter(among("user", reporters)).sort("name"), days.values(), period
        )
        keys = users["user"]
        self._known = pl.concat([self._known, keys.filter(~keys.is_in(self._known.implode()))])
        meetings = [day.meetings(keys, self._known) for day in days.values()]
        order = users.select(numbered(pl.col("user"), self._known))["user"].to_numpy()

        def summed(running: _RunningSum, parts: set[Encounters], pair_sum: PairSum) -> Matrix:
            ordered = running.over(parts, pair_sum, len(self._known))[order][:, order]
            ordered.sort_indices()
            return ordered

        return Window(
            replace(period, days={number: day.hashes for number, day in days.items()}),
            self._settings,
            keys,
            users["name"].to_list(),
            selection.rules + rules,
            days,
            lambda pair_sum: summed(
                self._sums[pair_sum], {m.encounters for m in meetings}, pair_sum
            ),
            lambda: summed(self._sums[None], {one.company for one in meetings}, persistence),
        )

    def _present_enough(
        self, users: pl.DataFrame, days: Iterable[Day], period: Period
    ) -> tuple[pl.DataFrame, list[Rule]]:
        if self._settings.max_absent_days is None:
            return users, []
        sighters = pl.concat([self._known[:0], *(day.sighters for day in days)])
        if sighters.is_empty():
            return users, [Rule("max_absent_days", None)]
        least = period.length(self._settings) - self._settings.max_absent_days
        enough = sighters.value_counts().filter(pl.col("count") >= least)["user"]
        kept = users.filter(among("user", enough)) if least > 0 else users
        return kept, [Rule("max_absent_days", users.height - kept.height)]

    def _load(self, state: StateView, period: Period) -> None:
        ahead = range(period.last + 1, period.last + DAYS_AT_ONCE)
        self._days = {
            number: day
            for number, day in self._days.items()
            if day.hashes == state.days.get(number) and (number in period.days or number in ahead)
        }
        missing = period.days.keys() - self._days.keys()
        if missing:
            missing |= (state.days.keys() & ahead) - self._days.keys()
        layers = zip(state.by_day(COUNTS, missing), state.by_day(VISITS, missing), strict=True)
        for (number, counts), (_, visits) in layers:
            self._days[number] = Day(number, counts, visits, self._settings)
