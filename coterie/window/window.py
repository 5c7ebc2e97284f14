"""The data of one period, in the methods' terms."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from coterie.durations import DAY, HOUR
from coterie.numerics.arrays import Bools, Encounters, Floats, Ints, Matrix
from coterie.places.areas import Areas
from coterie.places.stays import UNDEFINED, Stays
from coterie.places.timeline import Timeline
from coterie.settings import Settings
from coterie.state.derive import Rules
from coterie.state.roster import Roster
from coterie.window.day import ABSENT, Day, WindowDay, numbered, within_hours
from coterie.window.learning import Learned
from coterie.window.period import Period
from coterie.window.records import Rule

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
    days: dict[int, WindowDay]
    pairs: Callable[[PairSum], Matrix]
    """Sums over encounters. They are shared, and must not be changed."""
    persistence: Callable[[], Matrix]
    """Intervals together, by encounters or else by shared visits."""
    learned: Learned
    roster: Roster
    filled_until: int | None
    """The local time past which no silence is filled, where that cuts one of its days short."""
    dawn: Callable[[], "Window"] | None
    """Makes `at_dawn`, unless that is this window."""
    is_by_area: bool = False

    def numbers(self, groups: Sequence[Sequence[str]]) -> list[Ints]:
        number = {name: at for at, name in enumerate(self.names)}
        return [np.array([number[name] for name in group], int) for group in groups]

    def last_week(self) -> "Window":
        """The same users, on the last seven days with data. Its sums are still the window's."""
        return replace(self, days=dict(list(self.days.items())[-7:]))

    def own(self, rows: pl.DataFrame, column: str) -> pl.DataFrame:
        """The rows in which this column is one of the window's users, with numbers for keys."""
        numbers = pl.Series(column, numbered(rows[column], self.keys))
        return rows.with_columns(numbers).filter(numbers != ABSENT)

    def by_day(self, values: Callable[[Day], NDArray[Any]], kind: type) -> NDArray[Any]:
        """A row for each user and a column for each day, from a value for each of a day's keys."""
        table: NDArray[Any] = np.zeros((len(self.names) + 1, len(self.days)), kind)
        for column, one in enumerate(self.days.values()):
            table[one.numbers, column] = values(one.day)
        return table[:ABSENT]

    @cached_property
    def active(self) -> Bools:
        """Whether each user scanned, with a column for each day."""
        return self.by_day(lambda day: day.scanned, bool)

    @cached_property
    def places(self) -> list[str]:
        """In order. The methods number places by their position here."""
        return self._places.to_list()

    @property
    def areas(self) -> Areas:
        return self.learned.areas

    @property
    def by_area(self) -> "Window":
        """The same window with areas for places: in `places`, `stays` and `timeline`."""
        return self._merged or self

    @cached_property
    def area_numbers(self) -> Ints:
        """For each of `places` its position in `by_area.places`, and last UNDEFINED for itself."""
        ids = self._places if self.is_by_area else self.areas.of_column(self._places)
        return np.append(numbered(ids, self.by_area._places), np.int32(UNDEFINED))

    @property
    def at_dawn(self) -> "Window":
        """The same days, but read by what was known before the last began, as forecasts must be."""
        if self.dawn is None:
            return self
        return self.dawn().by_area if self.is_by_area else self.dawn()

    @cached_property
    def silences(self) -> Ints:
        """For each user, the seconds for which an association with no end is taken to last."""
        seconds = np.full(len(self.names) + 1, Rules.of(self.settings).max_silence)
        longer = self.learned.silences
        users = numbered(pl.Series(self.roster.persons(longer["device"].to_numpy())), self.keys)
        np.maximum.at(seconds, users, longer["silence"].to_numpy())
        return seconds[:ABSENT]

    def hours_by_place(self) -> Floats:
        """The time that everyone spent at each of `places`, in all hours of the window's days."""
        seconds = np.zeros(len(self._places) + 1)
        for number, one in self.days.items():
            seconds[self._place_numbers[number][:UNDEFINED]] += one.day.place_seconds
        return seconds[:ABSENT] / HOUR

    def stays(self) -> Iterator[Stays]:
        """Those in the hours that count, for each day that has any."""
        for number, one in self.days.items():
            stays = one.day.counted_stays()
            user, place = one.numbers[stays.user], self._place_numbers[number][stays.place]
            if len(stays := replace(stays, user=user, place=place).where(user != ABSENT)):
                yield stays

    def timeline(self, today: int, beyond: int = 0) -> Timeline:
        """Every slot of the days with data, up to `today`, and `beyond` more."""
        slot, days = self.settings.slot, sorted({today, *(d for d in self.days if d < today)})
        per_day = DAY // slot
        slots = (np.array(days)[:, None] * per_day + np.arange(per_day)).ravel()
        starts = np.append(slots, slots[-1] + 1 + np.arange(beyond)) * slot
        tables = np.full((2, len(self.names) + 1, len(starts)), UNDEFINED, np.int32)
        for at, number in enumerate(days):
            if one := self.days.get(number):
                rows, columns = (
                    one.numbers[one.day.visitors],
                    slice(at * per_day, (at + 1) * per_day),
                )
                for table, places in zip(tables, one.day.slots, strict=True):
                    table[rows, columns] = self._place_numbers[number][places]
        return Timeline(slot, starts, within_hours(starts, self.settings), *tables[:, :ABSENT])

    @cached_property
    def _merged(self) -> "Window | None":
        days = {number: one.by_area() for number, one in self.days.items()}
        if all(days[number].day is one.day for number, one in self.days.items()):
            return None
        return replace(self, days=days, is_by_area=True)

    @cached_property
    def _places(self) -> pl.Series:
        visited = [pl.Series(dtype=pl.String)]
        for one in self.days.values():
            places = one.day.places
            if (one.numbers[one.day.visitors] == ABSENT).any():
                stays = one.day.stays
                places = places[np.unique(stays.place[one.numbers[stays.user] != ABSENT])]
            visited.append(places)
        return pl.concat(visited).unique().sort()

    @cached_property
    def _place_numbers(self) -> dict[int, Ints]:
        """For each day's places, and last for UNDEFINED."""
        return {
            number: np.append(numbered(one.day.places, self._places), np.int32(UNDEFINED))
            for number, one in self.days.items()
        }
