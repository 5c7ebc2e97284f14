"""Rolls the window: reads and sums only the days that changed."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import groupby

import numpy as np
import polars as pl
from scipy import sparse

from coterie.durations import DAY
from coterie.localtime import local_second
from coterie.numerics.arrays import Bools, Encounters, Ints, Matrix
from coterie.settings import Context, Settings
from coterie.state.derive import USUAL_SILENCE, Rules
from coterie.state.layers import COUNTS, VISITS
from coterie.state.view import StateView
from coterie.window.contexts import ContextDays, Week
from coterie.window.day import ABSENT, Day, WindowDay, numbered
from coterie.window.learning import Evidence, Learner
from coterie.window.period import Period
from coterie.window.persistence import persistence
from coterie.window.records import Rule
from coterie.window.selection import Selection
from coterie.window.window import PairSum, Window

_USER_DAYS_AT_ONCE = 10_000
# With so many earlier days, the last would add little, and would change the areas all day long.
_ENOUGH_DAYS = 7
_NO_COUNTS, _NO_VISITS = COUNTS.empty(), VISITS.empty()
Share = Callable[[list[int], Callable[[int], list[Day]]], Iterable[list[Day]]]


class StaleStateError(Exception):
    """The store has changed too much since the state was read. Read it again."""


class _RunningSum:
    """Whole numbers, so adding and taking away days leaves no rounding behind."""

    def __init__(self, cells: Callable[[WindowDay], Encounters], pair_sum: PairSum) -> None:
        self._cells, self._pair_sum, self._total = cells, pair_sum, _nothing(0)
        self._keys = pl.Series(dtype=pl.UInt64)
        self._days: dict[tuple[Day, bytes], WindowDay] = {}

    def over(self, keys: pl.Series, days: Iterable[WindowDay]) -> Matrix:
        wanted, total = {one.identity: one for one in days}, self._total
        gone = [one for identity, one in self._days.items() if identity not in wanted]
        new = [one for identity, one in wanted.items() if identity not in self._days]
        if len(gone) >= len(wanted) - len(new):
            # Let go first, since the sum may be most of the process's memory.
            self._total = total = _nothing(0)
            self._keys, self._days = keys[:0], {}
            total = self._sum(list(wanted.values()), len(keys))
        elif not keys.equals(self._keys):
            # Those who have left were in the days taken away, and in no other.
            total = total - self._sum(gone, len(self._keys)) if gone else total
            total = _renumbered(total, numbered(self._keys, keys), len(keys))
            total = total + self._sum(new, len(keys))
        elif gone or new:
            total = total + (self._sum(new, len(keys)) - self._sum(gone, len(keys)))
        total.sort_indices()
        self._total, self._keys, self._days = total, keys, wanted
        return total

    def _sum(self, days: list[WindowDay], users: int) -> Matrix:
        total, at_once = _nothing(users), max(_USER_DAYS_AT_ONCE // max(users, 1), 1)
        for first in range(0, len(days), at_once):
            some = Encounters.in_turn([self._cells(one) for one in days[first : first + at_once]])
            total = total + self._pair_sum(some, users) if first else self._pair_sum(some, users)
        return total


def _renumbered(total: Matrix, numbers: Ints, users: int) -> Matrix:
    """Users keep their order, which is that of their names, and so the cells keep theirs."""
    lengths, stay = np.zeros(users + 1, total.indptr.dtype), numbers != ABSENT
    lengths[numbers[stay] + 1] = np.diff(total.indptr)[stay]
    cells = total.data, numbers[total.indices], np.cumsum(lengths, dtype=lengths.dtype)
    return sparse.csr_array(cells, (users, users))


def _nothing(users: int) -> Matrix:
    return sparse.csr_array((users, users), dtype=np.int64)


class Windows:
    """Makes windows under one set of settings."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.share: Share | None = None
        """Divides the reading with other processes. Only for days that are read one at a time."""
        self._days: dict[int, Day] = {}
        self._learner, self._contexts = Learner(settings), ContextDays()
        self._persistence = _RunningSum(WindowDay.company, persistence)
        self._sum = cache(partial(_RunningSum, WindowDay.encounters))

    def window(
        self, state: StateView, period: Period, selection: Selection, context: Context | None = None
    ) -> Window:
        """The window's own period has the hashes of what was read, which may be newer.

        It is in this `context`, or else in that of the settings.
        """
        context = context or self._settings.context
        self._load(state, period)
        days = [self._days[number] for number in period.days]
        taking_part = _keys(days, lambda day: day.reported).unique()
        if not taking_part.is_in(state.users["user"].implode()).all():
            raise StaleStateError
        if state.roster:
            # Someone on the roster takes part by being seen, too.
            taking_part = _keys(days, lambda day: day.involved)
        users = selection.users.filter(pl.col("user").is_in(taking_part.implode())).sort("name")
        users, rules = self._present_enough(users, days, period)
        keys = users["user"]
        plain = [WindowDay(*one) for one in zip(days, _numbers(days, keys), strict=True)]
        evidence = {day.number: day.evidence for day in days if day.evidence}
        earlier = {number: one for number, one in evidence.items() if number < period.last}

        def read_by(known: dict[int, Evidence], dawn: Callable[[], Window] | None) -> Window:
            learned = self._learner.learn(known)
            until = (
                _filled_until(state, period, self._settings) if learned.silences.height else None
            )
            own = {}
            for one in plain:
                number = one.day.number
                day = one.day.corrected(learned.corrections(evidence, number, until))
                numbers = one.numbers if day.keys is one.day.keys else next(_numbers([day], keys))
                own[number] = WindowDay(day, numbers, learned.areas)
            summed, said = plain, []
            if context != "all":
                week = Week.of(list(own.values()))
                summed = self._contexts.cut(list(own.values()), week, context)
                own, said = dict(zip(own, summed, strict=True)), [week.rule(context)]
            return Window(
                replace(period, days={day.number: day.hashes for day in days}),
                self._settings,
                keys,
                users["name"].to_list(),
                selection.rules + rules + said,
                own,
                lambda pair_sum: self._sum(pair_sum).over(keys, summed),
                lambda: self._persistence.over(keys, map(WindowDay.by_area, own.values())),
                learned,
                state.roster,
                until,
                dawn,
            )

        if len(earlier) >= min(len(evidence), _ENOUGH_DAYS):
            return read_by(earlier, None)
        return read_by(evidence, cache(lambda: read_by(earlier, None)))

    def _present_enough(
        self, users: pl.DataFrame, days: list[Day], period: Period
    ) -> tuple[pl.DataFrame, list[Rule]]:
        if self._settings.max_absent_days is None:
            return users, []
        sighters = _keys(days, lambda day: day.sighted)
        if sighters.is_empty():
            return users, [Rule("max_absent_days", None)]
        least = period.length(self._settings) - self._settings.max_absent_days
        enough = sighters.value_counts().filter(pl.col("count") >= least)["user"]
        kept = users.filter(pl.col("user").is_in(enough.implode())) if least > 0 else users
        return kept, [Rule("max_absent_days", users.height - kept.height)]

    def _load(self, state: StateView, period: Period) -> None:
        # Later days stay: the present's window is wanted again once the past has been seen to.
        self._days = {
            number: day
            for number, day in self._days.items()
            if day.hashes == state.days.get(number) and number >= period.first
        }
        at_once = state.days_at_once
        missing = period.days.keys() - self._days.keys()
        if missing:
            ahead = range(period.last + 1, period.last + at_once)
            missing |= (state.days.keys() & ahead) - self._days.keys()
        runs = {
            run: set(near) for run, near in groupby(sorted(missing), lambda day: day // at_once)
        }
        read = partial(self._read, state, runs)
        for days in self.share(list(runs), read) if self.share else map(read, runs):
            self._days |= {day.number: day for day in days}

    def _read(self, state: StateView, runs: dict[int, set[int]], run: int) -> list[Day]:
        some, days = runs[run], []
        counts, visits = (
            dict(state.by_day(one, some & state.hashes[one.name].keys(), kept=one is VISITS))
            for one in (COUNTS, VISITS)
        )
        for number in some:
            rows = counts.pop(number, _NO_COUNTS), visits.pop(number, _NO_VISITS)
            days.append(day := Day(number, *rows, self._settings, state.roster))
            # Worked out now, so that it is shared with the day.
            _ = day.evidence
        return days


def _filled_until(state: StateView, period: Period, settings: Settings) -> int | None:
    """Silence tells nothing of the future, so it is filled only as far as a stay just begun is."""
    if state.clock is None:
        return None
    now, piece = local_second(state.clock, settings.timezone), Rules.of(settings).slot
    return (now + USUAL_SILENCE) // piece * piece + piece if now // DAY <= period.last else None


def _keys(days: list[Day], marks: Callable[[Day], Bools]) -> pl.Series:
    marked = (day.keys[marks(day)] for day in days)
    return pl.Series("user", np.concatenate([np.empty(0, np.uint64), *marked]))


def _numbers(days: list[Day], keys: pl.Series) -> Iterator[Ints]:
    """For each day, the position in `keys` of each of its own."""
    order = np.argsort(keys.to_numpy())
    in_order = keys.to_numpy()[order]
    for day in days:
        numbers, at = np.full(len(day.keys), ABSENT, np.int32), np.searchsorted(day.keys, in_order)
        found = at < len(day.keys)
        found[found] = day.keys[at[found]] == in_order[found]
        numbers[at[found]] = order[found]
        yield numbers
