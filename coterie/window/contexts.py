"""Cuts a window's days to one context: working hours, nights or free time."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from coterie.durations import DAY, HOUR
from coterie.localtime import weekday
from coterie.numerics.arrays import Bools, Encounters, Floats, best_in_rows, matrix
from coterie.places.areas import Areas
from coterie.places.stays import UNDEFINED, Stays
from coterie.settings import Context
from coterie.window.day import ABSENT, Day, WindowDay
from coterie.window.records import Rule
from coterie.window.rhythm import USUAL_NIGHT, USUAL_WORK, night_hours, spans, working_hours

_SHORTEST_MAIN_STAY = 2 * HOUR
_OVERRUN = 2
"""Hours by which one person's work or night may run past the population's."""
_NOT_CARRIED_OVER: dict[Context, tuple[Context, ...]] = {
    "night": (),
    "work": ("night",),
    "free": ("night", "work"),
}


@dataclass(frozen=True, eq=False)
class Week:
    """Which hours are which context's. Where the data does not tell, they are the usual ones."""

    night: Bools | None
    """By hour of the day."""
    work: Bools | None
    """By weekday and hour."""

    @classmethod
    def of(cls, days: list[WindowDay]) -> Self:
        """People are active when they meet or move, and out when they meet or are not at home."""
        days = [one.by_area() for one in days]
        numbers = [one.day.number for one in days]
        met = np.array([_meetings(one) for one in days]).reshape(-1, 24)
        moved = np.array([_moves(one) for one in days]).reshape(-1, 24)
        active = _blended(met, moved)
        if not active.any():
            return cls(None, None)
        # The first and last days are seldom whole, and a day between them with no data is quiet.
        hours = (24 * np.array(numbers)[:, None] + np.arange(24))[active > 0]
        day, hour = np.divmod(np.arange(hours.min(), hours.max() + 1), 24)
        covered = matrix(np.array(list(map(weekday, day.tolist()))), hour, 1, (7, 24)).toarray()
        if not covered.any(axis=0).all():
            return cls(None, None)
        night = night_hours(active.sum(axis=0) / covered.sum(axis=0))
        asleep = USUAL_NIGHT if night is None else night
        out = np.zeros((7, 24))
        away = np.array([_away(one, asleep) for one in days])
        np.add.at(out, list(map(weekday, numbers)), _blended(met, away))
        seen = (covered > 0).sum(axis=1) >= 12
        return cls(night, working_hours(out / np.maximum(covered, 1), seen))

    def hours(self, context: Context) -> Bools:
        """By weekday and hour. Every hour is in one context."""
        night = np.tile(USUAL_NIGHT if self.night is None else self.night, (7, 1))
        work = USUAL_WORK & ~night if self.work is None else self.work
        return {"work": work, "night": night & ~work, "free": ~night & ~work}[context]

    def rule(self, context: Context) -> Rule:
        needed = {"work": [self.work], "night": [self.night], "free": [self.work, self.night]}
        learned = all(one is not None for one in needed[context])
        return Rule("context", 0, spans(self.hours(context)), learned)


class ContextDays:
    """Gives the same days again while their hours stay the same, so that their sums can roll."""

    def __init__(self) -> None:
        self._made: dict[tuple[Day, bytes], Day] = {}

    def cut(self, days: list[WindowDay], week: Week, context: Context) -> list[WindowDay]:
        hours = week.hours(context)
        # Being at home is company only at night, and working late is not free time.
        others = [week.hours(other) for other in _NOT_CARRIED_OVER[context]]
        former, self._made, cut = self._made, {}, []
        for one in days:
            own, *theirs = masks = [mask[weekday(one.day.number)] for mask in (hours, *others)]
            key = one.day, np.array(masks).tobytes()
            self._made[key] = former.get(key) or _DayInContext(one.day, own, theirs)
            cut.append(replace(one, day=self._made[key]))
        return cut


class _DayInContext(Day):
    """Only these `hours` count, and not what in them is carried over from the `others`.

    That is a stay where the user spent those hours, and in free time also a meeting close to those
    hours of two who met in them.
    """

    def __init__(self, day: Day, hours: Bools, others: list[Bools]) -> None:
        vars(self).update(vars(day), hours_reported=day.hours_reported)
        self._whole, self._hours, self._others = day, hours, others
        self._of_areas: _DayInContext | None = None
        counts = day.counts
        hour = counts.interval * np.int32(day.settings.interval) // HOUR
        kept = hours[hour]
        self.scanned = self._marked(counts.user[kept])
        for other in others if len(others) > 1 else ():
            pair = np.minimum(counts.user, counts.peer) * np.int64(len(day.keys))
            pair += np.maximum(counts.user, counts.peer)
            close = np.any([np.roll(other, by) for by in range(-_OVERRUN, _OVERRUN + 1)], axis=0)
            rows = np.flatnonzero(kept & close[hour])
            kept[rows] = ~np.isin(pair[rows], pair[other[hour]])
        self.counts = Encounters(*(column[kept] for column in vars(counts).values()))

    def by_area(self, areas: Areas) -> Day:
        if (merged := self._whole.by_area(areas)) is self._whole:
            return self
        if not self._of_areas or self._of_areas._whole is not merged:
            self._of_areas = _DayInContext(merged, self._hours, self._others)
        return self._of_areas

    def counted_stays(self) -> Stays:
        stays = self._whole.counted_stays()
        kept = self._hours[stays.time // HOUR]
        for other in self._others:
            kept &= ~_where_spent(self._whole, stays, other)
        return stays.where(kept)


def _where_spent(day: Day, stays: Stays, hours: Bools) -> Bools:
    """Whether each of these stays is where its user spent most of these hours of the day."""
    if not len(stays):
        return np.zeros(0, bool)
    then = day.stays
    then = then.where(hours[then.time // HOUR])
    seconds = matrix(then.user, then.place, then.amount, (len(day.keys), len(day.places)))
    place, longest = best_in_rows(seconds, seconds.data)
    main = np.where(longest >= _SHORTEST_MAIN_STAY, place, UNDEFINED)
    return np.asarray(main[stays.user] == stays.place)


def _meetings(one: WindowDay) -> Floats:
    intervals = DAY // one.day.settings.interval
    return _by_hour(np.bincount(one.encounters().interval, minlength=intervals))


def _moves(one: WindowDay) -> Floats:
    """Arrivals and departures, to and from nowhere too."""
    areas = one.day.slots[0][one.numbers[one.day.visitors] != ABSENT]
    return _by_hour(np.append(0, (areas[:, 1:] != areas[:, :-1]).sum(axis=0)))


def _away(one: WindowDay, sleep: Bools) -> Floats:
    stays = one.day.counted_stays()
    stays = stays.where((one.numbers[stays.user] != ABSENT) & ~_where_spent(one.day, stays, sleep))
    return np.bincount(stays.time // HOUR, stays.amount, 24)


def _by_hour(values: Floats) -> Floats:
    """From any number of equal parts of a day."""
    return np.asarray(np.repeat(values, 24).reshape(24, -1).mean(axis=1))


def _blended(one: Floats, other: Floats) -> Floats:
    """Scans and visits have an equal say."""
    return np.asarray(one / (one.sum() or 1) + other / (other.sum() or 1))
