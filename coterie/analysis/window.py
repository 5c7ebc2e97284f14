"""The data of one period, in the methods' terms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from coterie.analysis.day import Day, among, numbered, within_hours
from coterie.analysis.period import Period
from coterie.analysis.results import Rule
from coterie.methods.arrays import Bools, Encounters, Ints, Matrix
from coterie.methods.stays import slot_places
from coterie.methods.timeline import Timeline, closing_places, place_table
from coterie.settings import DAY, Settings
from coterie.state.derive import Rules
from coterie.state.layers import COUNTS, VISITS

PairSum = Callable[[Encounters, int], Matrix]
"""A users-by-users matrix whose value for a window is the sum of its days'."""


@dataclass(frozen=True, eq=False)
class Window:
    """Its users are those who reported in it, so others' coming and going does not change it."""

    period: Period
    settings: Settings
    keys: pl.Series
    names: list[str]
    """In order. The methods number users by their position here."""
    selection: list[Rule]
    days: dict[int, Day]
    pairs: Callable[[PairSum], Matrix]
    """Sums over encounters."""
    persistence: Callable[[], Matrix]
    """Intervals together, by encounters or else by shared visits."""

    def numbers(self, groups: Sequence[Sequence[str]]) -> list[Ints]:
        number = {name: at for at, name in enumerate(self.names)}
        return [np.array([number[name] for name in group], int) for group in groups]

    def last_week(self) -> "Window":
        """The same users, on the last seven days with data. Its sums are still the window's."""
        return replace(self, days=dict(list(self.days.items())[-7:]))

    @property
    def grain(self) -> int:
        return Rules.of(self.settings).slot

    def own(self, rows: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """The rows in which these columns are the window's users, with numbers for keys."""
        rows = rows.filter(among(column, self.keys) for column in columns)
        return rows.with_columns(numbered(pl.col(column), self.keys) for column in columns)

    @cached_property
    def counts(self) -> pl.DataFrame:
        return self.own(
            pl.concat([COUNTS.empty(), *(day.counts for day in self.days.values())]), "user", "peer"
        )

    @cached_property
    def active(self) -> Bools:
        """Whether each user scanned, with a column for each day."""
        columns = [self.keys.is_in(day.scanners.implode()).to_numpy() for day in self.days.values()]
        return np.array(columns, bool).reshape(len(self.days), len(self.keys)).T

    @cached_property
    def places(self) -> list[str]:
        """In order. The methods number places by their position here."""
        return self._all_visits["place"].unique().sort().to_list()

    @cached_property
    def stays(self) -> pl.DataFrame:
        """Those in the hours that count. See coterie.methods.stays."""
        return self._all_stays.filter(within_hours(pl.col("time"), self.settings))

    def visits_of(self, day: int) -> pl.DataFrame:
        return self.days[day].all_visits if day in self.days else VISITS.empty()

    def timeline(self, today: int, beyond: int = 0) -> Timeline:
        """Every slot of the days with data, up to `today`, and `beyond` more."""
        settings, users = self.settings, len(self.names)
        per_day, days = DAY // settings.slot, sorted({today, *(d for d in self.days if d < today)})
        slots = (np.array(days)[:, None] * per_day + np.arange(per_day)).ravel()
        slots = np.append(slots, slots[-1] + 1 + np.arange(beyond))
        starts = slots * settings.slot
        counted = (
            pl.select(within_hours(pl.lit(pl.Series(starts)), settings)).to_series().to_numpy()
        )
        main = slot_places(self._all_stays, settings.slot, settings.min_share)
        closing = closing_places(self._all_stays, settings.slot, self.grain)
        tables = (place_table(rows, users, slots) for rows in (main, closing))
        return Timeline(settings.slot, starts, counted, *tables)

    @cached_property
    def _all_stays(self) -> pl.DataFrame:
        places = pl.Series(self.places, dtype=pl.String)
        return self._all_visits.with_columns(numbered(pl.col("place"), places))

    @cached_property
    def _all_visits(self) -> pl.DataFrame:
        return self.own(pl.concat([VISITS.empty(), *map(self.visits_of, self.days)]), "user")
