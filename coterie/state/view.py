"""What analysis sees of a study's state, whether that is in a store or in memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import polars as pl

from coterie.durations import DAY
from coterie.ids import NOBODY
from coterie.state.clock import corroborated
from coterie.state.derive import between_people, summed
from coterie.state.digest import DayHashes, state_digest
from coterie.state.layers import ASSOCIATIONS, COUNTS, SIGHTINGS, VISITS, Layer
from coterie.state.markers import without_markers
from coterie.state.roster import Roster

_DAYS_AT_ONCE, _USER_DAYS_AT_ONCE = 16, 10_000


@dataclass(frozen=True)
class StateView(ABC):
    """A study's users and day hashes as of one moment, and a way to read its rows."""

    users: pl.DataFrame
    """The participants."""
    hashes: Mapping[str, DayHashes]
    """By layer's name, then by day."""
    roster: Roster

    @abstractmethod
    def kept_rows(self, layer: Layer, start: int, stop: int) -> pl.DataFrame:
        """Those from `start` up to `stop`, in order. A store's may be newer than `hashes`."""

    def rows(self, layer: Layer, start: int, stop: int) -> pl.DataFrame:
        """The same, of participants and not of their devices."""
        rows = self.kept_rows(layer, start, stop)
        if layer is VISITS:
            rows = without_markers(rows)
        if not self.roster:
            return rows
        if layer is SIGHTINGS:
            return between_people(rows, self.roster)
        if layer is ASSOCIATIONS:
            return rows.with_columns(self.roster.owners(rows, "user"))
        if layer is VISITS:
            rows = rows.with_columns(user=self.roster.persons(rows["user"].to_numpy()))
        return summed(layer, rows)

    def by_day(
        self, layer: Layer, days: Iterable[int], *, kept: bool = False
    ) -> Iterator[tuple[int, pl.DataFrame]]:
        """The `rows`, or `kept_rows`, of each of these days in order. Near days share one read."""
        read = self.kept_rows if kept else self.rows
        for _, near in groupby(sorted(days), key=lambda day: day // self.days_at_once):
            wanted = list(near)
            rows = read(layer, wanted[0] * DAY, (wanted[-1] + 1) * DAY)
            for day in wanted:
                yield day, between(rows, day * DAY, (day + 1) * DAY)

    def is_thin(self, day: int) -> bool:
        """Whether the day is known to have so few users that many such may be read at once."""
        return False

    @property
    def days_at_once(self) -> int:
        """To read. A small study's pages hold many days, and a large one's day fills memory."""
        return min(max(_USER_DAYS_AT_ONCE // max(self.users.height, 1), 1), _DAYS_AT_ONCE)

    @cached_property
    def digest(self) -> str:
        return state_digest(self.hashes)

    @cached_property
    def clock(self) -> int | None:
        latest = self.users["time"].drop_nulls().to_numpy()
        days = {*self.hashes[SIGHTINGS.name], *self.hashes[ASSOCIATIONS.name]}
        return corroborated(latest, days, self._reports)

    def _reports(self, start: int, stop: int) -> pl.DataFrame:
        layers = (self.rows(layer, start, stop) for layer in (SIGHTINGS, ASSOCIATIONS))
        rows = pl.concat(layers, how="diagonal").filter(pl.col("user") != NOBODY)
        return rows.select("time", "user", pl.col("peer").fill_null(NOBODY))

    @cached_property
    def days(self) -> dict[int, tuple[int, int]]:
        """The local days that have counts or visits, in order, with the hash of each layer."""
        counts, visits = self.hashes[COUNTS.name], self.hashes[VISITS.name]
        return {day: (counts.get(day, 0), visits.get(day, 0)) for day in sorted({*counts, *visits})}


def between(rows: pl.DataFrame, start: int, stop: int) -> pl.DataFrame:
    """A stretch of a table that is in order of time."""
    first, last = rows["time"].search_sorted(pl.Series([start, stop]), "left")
    return rows[first:last]
