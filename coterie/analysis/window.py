"""The data of one period, in the methods' terms, kept up to date a day at a time."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from coterie.analysis.period import Period
from coterie.ids import keys_of
from coterie.methods.arrays import Encounters, Ints, Matrix, matrix
from coterie.settings import DAY, Settings
from coterie.state.digest import day_hashes
from coterie.state.layers import COUNTS, VISITS
from coterie.state.view import DAYS_AT_ONCE, StateView

PairSum = Callable[[Encounters, int], Matrix]
"""A users-by-users matrix whose value for a window is the sum of its days'."""


@dataclass
class _Day:
    hashes: tuple[int, int]
    counts: pl.DataFrame
    visits: pl.DataFrame
    reporters: pl.Series
    peers: pl.Series
    counted_peers: pl.Series | None = None
    encounters: Encounters | None = None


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


@dataclass(frozen=True, eq=False)
class Window:
    """Its users are those who reported in it, so it depends on nothing outside its period."""

    period: Period
    settings: Settings
    users: pl.DataFrame
    """Keys and names, in order of name. The methods number users by their row here."""
    visits: list[pl.DataFrame]
    has_encounters: bool
    pairs: Callable[[PairSum], Matrix]

    @cached_property
    def names(self) -> list[str]:
        return self.users["name"].to_list()

    @cached_property
    def places(self) -> list[str]:
        return pl.concat([VISITS.empty(), *self.visits])["place"].unique().sort().to_list()

    @cached_property
    def stays(self) -> pl.DataFrame:
        """See coterie.methods.stays."""
        return pl.concat([VISITS.empty(), *self.visits]).with_columns(
            _numbered(pl.col("user"), self.users["user"]),
            _numbered(pl.col("place"), pl.Series(self.places, dtype=pl.String)),
        )


class Windows:
    """Makes windows under one set of settings, reading and summing only the days that changed."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._days: dict[int, _Day] = {}
        self._sums: dict[PairSum, _RunningSum] = {}
        # The running sums number users in the order in which they first appeared.
        self._known = pl.Series("user", [], pl.UInt64)

    def window(self, state: StateView, period: Period) -> Window:
        """The window's own period has the hashes of what was read, which may be newer."""
        self._load(state, period)
        days = {number: self._days[number] for number in period.days}
        reporters = pl.concat([self._known[:0], *(day.reporters for day in days.values())]).unique()
        users = state.users.filter(pl.col("user").is_in(reporters.implode()))
        hashes = {number: day.hashes for number, day in days.items()}
        if users.height < len(reporters):
            raise StaleStateError
        keys = users["user"]
        self._known = pl.concat([self._known, keys.filter(~keys.is_in(self._known.implode()))])
        users = users.sort("name").select("user", "name")
        parts = {self._encounters(day, keys) for day in days.values()}
        order: Ints = users.select(_numbered(pl.col("user"), self._known))["user"].to_numpy()

        def pairs(pair_sum: PairSum) -> Matrix:
            running = self._sums.setdefault(pair_sum, _RunningSum())
            ordered = running.over(parts, pair_sum, len(self._known))[order][:, order]
            ordered.sort_indices()
            return ordered

        return Window(
            Period(period.first, period.last, hashes),
            self._settings,
            users,
            [day.visits for day in days.values()],
            any(len(part.user) for part in parts),
            pairs,
        )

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
            hashes = day_hashes(counts).get(number, 0), day_hashes(visits).get(number, 0)
            counts, visits = counts.filter(self._counted), visits.filter(self._counted)
            reporters = pl.concat([counts["user"].unique(), visits["user"].unique()])
            self._days[number] = _Day(hashes, counts, visits, reporters, counts["peer"].unique())

    @cached_property
    def _counted(self) -> pl.Expr:
        (opens, closes), hour = self._settings.hours, pl.col("time") % DAY // 3600
        after, before = hour >= opens, hour < closes
        counted = after & before if opens < closes else after | before
        if self._settings.users is None:
            return counted
        chosen = keys_of(pl.Series(self._settings.users, dtype=pl.String))
        return counted & pl.col("user").is_in(chosen.implode())

    def _encounters(self, day: _Day, participants: pl.Series) -> Encounters:
        peers = day.peers.filter(day.peers.is_in(participants.implode()))
        if (
            day.encounters is None
            or day.counted_peers is None
            or not peers.equals(day.counted_peers)
        ):
            cells = day.counts.filter(pl.col("peer").is_in(peers.implode())).select(
                _numbered(pl.col("user"), self._known),
                _numbered(pl.col("peer"), self._known),
                (pl.col("time") % DAY // self._settings.interval).cast(pl.Int32),
                "amount",
            )
            day.counted_peers = peers
            day.encounters = Encounters(*(column.to_numpy() for column in cells))
        return day.encounters


class StaleStateError(Exception):
    """The store has users that it did not have when the state was read. Read it again."""


def _numbered(values: pl.Expr, known: pl.Series) -> pl.Expr:
    numbers = pl.int_range(len(known), dtype=pl.Int32, eager=True)
    return values.replace_strict(known, numbers, return_dtype=pl.Int32)
