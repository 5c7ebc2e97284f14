"""What the live lane keeps of each day of a window, which is a small part of the day's rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from coterie.ids import NOBODY, STRANGER
from coterie.live.people import Keys, People
from coterie.numerics.arrays import Encounters, Ints, Matrix, matrix
from coterie.settings import Settings
from coterie.state.layers import COUNTS, VISITS
from coterie.state.roster import NO_ROSTER, Roster
from coterie.state.view import StateView
from coterie.window.day import ABSENT, Day, WindowDay
from coterie.window.learning import Corrections, Evidence, Learner
from coterie.window.period import Period
from coterie.window.persistence import persistence
from coterie.window.rolling import StaleStateError

_NO_COUNTS, _NO_VISITS = COUNTS.empty(), VISITS.empty()
_NO_ONE = np.array([NOBODY, STRANGER], np.uint64)


@dataclass(frozen=True)
class Slots:
    """Each visitor's main and closing place in each slot of a day."""

    visitors: Keys
    places: list[str]
    tables: tuple[Ints, ...]
    """Of positions in `places`."""

    @classmethod
    def of(cls, day: Day) -> Self:
        return cls(day.keys[day.visitors], day.places.to_list(), day.slots)


@dataclass(frozen=True)
class Summary:
    hashes: tuple[int, int]
    taking_part: Keys
    slots: Slots
    area_slots: Slots
    keys: Keys
    pairs: "sparse.coo_array[np.int32, tuple[int, int]]"
    """Intervals together, with each pair once, as positions in `keys`."""
    evidence: Evidence | None
    corrections: Corrections
    areas: list[str]
    """The rest was made with these corrections, and this area for each of the places."""

    def ties(self, people: People) -> Matrix:
        """Each pair once."""
        numbers = people.numbers(self.keys)
        user, other = numbers[self.pairs.row], numbers[self.pairs.col]
        kept = (user != ABSENT) & (other != ABSENT)
        return matrix(user[kept], other[kept], self.pairs.data[kept], (people.room, people.room))


class Summaries:
    """Reads only the days that have changed since it was last asked."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._days: dict[int, Summary] = {}
        self._learner = Learner(settings)
        self.evidence: dict[int, Evidence] = {}
        self.learned = self._learner.learn({})
        """Both are of the days last asked for, as a settled window's `at_dawn` has them."""
        self.abandoned = False
        """Set it, from any thread, to have reading end soon in a StaleStateError."""

    def of_past(self, state: StateView, period: Period) -> dict[int, Summary]:
        """The period's days but its last, in order."""
        wanted = {day: hashes for day, hashes in period.days.items() if day < period.last}
        self._days = {day: one for day, one in self._days.items() if one.hashes == wanted.get(day)}
        self.evidence = {day: own for day, one in self._days.items() if (own := one.evidence)}
        self._read(state, wanted.keys() - self._days.keys())
        # What the new days teach may change how any day is read.
        self.evidence = {day: own for day in wanted if (own := self._days[day].evidence)}
        self.learned = self._learner.learn(self.evidence)
        self._read(state, {day for day, one in self._days.items() if not self._stands(day, one)})
        return {day: self._days[day] for day in wanted}

    def _stands(self, day: int, summary: Summary) -> bool:
        learned = self.learned
        return summary.corrections.same_as(learned.corrections(self.evidence, day)) and (
            learned.areas.of(summary.slots.places) == summary.areas
        )

    def _read(self, state: StateView, days: set[int]) -> None:
        layers = state.by_day(COUNTS, days), state.by_day(VISITS, days, kept=True)
        for (number, counts), (_, visits) in zip(*layers, strict=True):
            if self.abandoned:
                raise StaleStateError
            plain, areas = (
                Day(number, counts, visits, self._settings, state.roster),
                self.learned.areas,
            )
            day = plain.corrected(corrections := self.learned.corrections(self.evidence, number))
            merged = day.by_area(areas)
            everyone = np.where(np.isin(day.keys, _NO_ONE), ABSENT, np.arange(len(day.keys)))
            met = persistence(company(merged, everyone), max(len(day.keys), 1))
            held = self._days.get(number)
            self._days[number] = Summary(
                day.hashes,
                taking_part(plain, state),
                slots := Slots.of(day),
                slots if merged is day else Slots.of(merged),
                day.keys,
                sparse.coo_array(sparse.triu(met).astype(np.int32)),
                held.evidence if held and held.hashes == day.hashes else plain.evidence,
                corrections,
                areas.of(day.places),
            )


def taking_part(day: Day, state: StateView) -> Keys:
    """Those who reported. Someone on the roster takes part by being seen, too."""
    return np.asarray(day.keys[day.involved if state.roster else day.reported])


def company(day: Day, numbers: Ints) -> Encounters:
    """Who met in which interval, by these numbers for the day's keys."""
    return WindowDay(day, numbers.astype(np.int32)).company()


def day_of(
    number: int, settings: Settings, roster: Roster = NO_ROSTER, **rows: pl.DataFrame
) -> Day:
    """A day that has only these `counts`, or these `visits` as they are kept."""
    counts, visits = rows.get("counts", _NO_COUNTS), rows.get("visits", _NO_VISITS)
    return Day(number, counts, visits, settings, roster)
