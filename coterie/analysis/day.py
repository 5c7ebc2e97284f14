"""One day's counts and visits within the hours that count, and what is derived from it alone."""

from functools import cached_property

import numpy as np
import polars as pl

from coterie.ids import NOBODY
from coterie.methods.arrays import Encounters
from coterie.methods.company import shared_visits
from coterie.settings import DAY, Settings
from coterie.state.digest import day_hashes


def within_hours(local_time: pl.Expr, settings: Settings) -> pl.Expr:
    (opens, closes), hour = settings.hours, local_time % DAY // 3600
    after, before = hour >= opens, hour < closes
    return after & before if opens < closes else after | before


def numbered(values: pl.Expr, known: pl.Series) -> pl.Expr:
    """Each value's position in `known`."""
    numbers = pl.int_range(len(known), dtype=pl.Int32, eager=True)
    return values.replace_strict(known, numbers, return_dtype=pl.Int32)


def among(column: str, keys: pl.Series) -> pl.Expr:
    return pl.col(column).is_in(keys.implode())


class Day:
    def __init__(self, number: int, counts: pl.DataFrame, visits: pl.DataFrame, settings: Settings):
        self.hashes = day_hashes(counts).get(number, 0), day_hashes(visits).get(number, 0)
        counted = within_hours(pl.col("time"), settings)
        self.counts, self.visits = (
            counts.filter(counted, pl.col("user") != NOBODY),
            visits.filter(counted),
        )
        self.all_visits = visits
        self.scanners = self.counts["user"].unique()
        self.reporters = pl.concat([self.scanners, self.visits["user"].unique()]).unique()
        self.involved = pl.concat([self.reporters, self.counts["peer"].unique()]).unique()
        self._settings = settings
        self._meetings: DayMeetings | None = None

    @cached_property
    def sighters(self) -> pl.Series:
        return self.counts.filter(pl.col("peer") != NOBODY)["user"].unique()

    @cached_property
    def hours_reported(self) -> pl.DataFrame:
        hours = pl.concat(
            rows.select("user", pl.col("time") // 3600) for rows in (self.counts, self.visits)
        )
        return hours.group_by("user").agg(hours=pl.col("time").n_unique())

    def meetings(self, participants: pl.Series, numbering: pl.Series) -> "DayMeetings":
        """The same object as last time, unless someone of this day has joined or left."""
        keys = self.involved.filter(self.involved.is_in(participants.implode()))
        if self._meetings is None or not keys.equals(self._meetings.keys):
            self._meetings = DayMeetings(self.counts, self.visits, keys, numbering, self._settings)
        return self._meetings


class DayMeetings:
    def __init__(
        self,
        counts: pl.DataFrame,
        visits: pl.DataFrame,
        keys: pl.Series,
        numbering: pl.Series,
        settings: Settings,
    ) -> None:
        self.keys = keys
        self._counts, self._visits, self._settings = counts, visits, settings
        self._user, self._peer = (numbered(pl.col(name), numbering) for name in ("user", "peer"))

    @cached_property
    def encounters(self) -> Encounters:
        interval = (pl.col("time") % DAY // self._settings.interval).cast(pl.Int32)
        cells = self._counts.filter(among("user", self.keys), among("peer", self.keys))
        return Encounters(
            *(c.to_numpy() for c in cells.select(self._user, self._peer, interval, "amount"))
        )

    @cached_property
    def company(self) -> Encounters:
        """Encounters and, for those who did not scan, shared visits."""
        if self._visits.is_empty():
            return self.encounters
        settings, own = self._settings, among("user", self.keys)
        stays = self._visits.filter(own).with_columns(self._user, pl.col("time") % DAY, key="user")
        scanners = self._counts.select(pl.col("user").unique()).filter(own).select(self._user)
        shared = shared_visits(
            stays,
            scanners["user"].to_numpy(),
            settings.interval,
            settings.min_share * min(settings.slot, settings.interval),
        )
        both = zip(vars(self.encounters).values(), vars(shared).values(), strict=True)
        return Encounters(*(np.concatenate(pair) for pair in both))
