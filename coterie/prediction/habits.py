"""A user's habits: how often they were at each place in past slots like the one asked about.

Each table has the options along its last axis, and their total in the place of NOWHERE. Sets of
days are the bits of a number, so "from here to there at this time" is a count of common bits.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coterie.numerics.arrays import Floats, Ints
from coterie.numerics.fused import allocating_step, step
from coterie.prediction.history import NOWHERE
from coterie.prediction.questions import FARTHEST, Calendar

ALL = NOWHERE
EVERY_DAY, SAME_WEEKDAY, LIKE_DAYS, LAST_DAYS, LAST_HOURS = range(5)
"""Ways to weigh the past. Like days are the weekdays that this user spends as they spend today's,
such as Wednesday for a Monday with the same lectures."""
NEAR = 2
"""Slots up to this far apart are near in time. Tables by slot have as many spare rows each side."""
MOST_DAYS = 63
_FADING_DAYS, _LAST_DAYS_FADING = 14, 2
# A weekday that agrees with today's in a tenth fewer slots has about half the weight.
_SHARPNESS, _LEAST_LIKENESS = 8, 0.3


class Habits(NamedTuple):
    """One user's, for questions about one day."""

    at_slot: Floats
    """By slot of the day, way of weighing (the first three) and option."""
    any_time: Floats
    """By way of weighing and option."""
    moves: Floats
    """By origin's row, slots later (less one) and option."""
    origins: Ints
    """Each option's row in `moves`. Those that no question starts from share row 0."""
    days_at: NDArray[np.uint64]
    """By slot and option, the days on which it was the main place."""
    days_heard: NDArray[np.uint64]
    """The same for the place last heard of, with FARTHEST more rows for the evening before."""
    days: NDArray[np.uint64]
    """The days of SAME_WEEKDAY and of LIKE_DAYS."""


@step
def count_days(days: np.uint64) -> int:
    """The bits that are set. Compilers know this sequence, and use one instruction for it."""
    days = days - ((days >> np.uint64(1)) & np.uint64(0x5555555555555555))
    twos = np.uint64(0x3333333333333333)
    days = (days & twos) + ((days >> np.uint64(2)) & twos)
    days = (days + (days >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int(np.int64((days * np.uint64(0x0101010101010101)) >> np.uint64(56)))


@allocating_step
def past_habits(calendar: Calendar, options: int, main: Ints, labels: Ints, heard: Ints) -> Habits:
    """Learn the calendar's `past`, up to MOST_DAYS of it, from one user's rows of `Histories`."""
    per_day, past, today = calendar.slots_a_day, calendar.past, len(calendar.ages) - 1
    origins, count = np.zeros(options, np.int64), 1
    for column in range(max(past - 1, 0), len(heard)):
        if not origins[heard[column]]:
            origins[heard[column]] = count
            count += 1
    habits = Habits(
        np.zeros((per_day + 2 * NEAR, LIKE_DAYS + 1, options), np.float32),
        np.zeros((LAST_HOURS + 1, options), np.float32),
        np.zeros((count, FARTHEST, options), np.float32),
        origins,
        np.zeros((per_day + 2 * NEAR, options), np.uint64),
        np.zeros((per_day + 2 * NEAR + FARTHEST, options), np.uint64),
        np.zeros(LIKE_DAYS + 1, np.uint64),
    )
    oldest = max(today - MOST_DAYS, 0)
    for day in range(oldest, today):
        _learn_day(habits, calendar, labels, heard, day)
    _learn_like_days(habits, calendar, labels, oldest, np.zeros((2, 7)))
    for slot in range(NEAR, NEAR + per_day):
        for way in range(LIKE_DAYS + 1):
            for option in range(options):
                habits.any_time[way, option] += habits.at_slot[slot, way, option]
    for column in range(max(past - per_day, 0), past):
        _learn_recency(habits, calendar, main, column)
    return habits


@step
def learn_slot(
    habits: Habits, calendar: Calendar, main: Ints, labels: Ints, heard: Ints, column: int
) -> None:
    """Go on to one more column, once its slot has closed."""
    _learn_recency(habits, calendar, main, column)
    if labels[column] != NOWHERE:
        _learn_moves(habits, heard, column, labels[column], 1.0)


@step
def _add(table: Floats, option: int, weight: float) -> None:
    table[option] += np.float32(weight)
    table[ALL] += np.float32(weight)


@step
def _learn_recency(habits: Habits, calendar: Calendar, main: Ints, column: int) -> None:
    if main[column] != NOWHERE:
        _add(habits.any_time[LAST_HOURS], main[column], calendar.freshness[column])


@step
def _learn_moves(habits: Habits, heard: Ints, column: int, option: int, weight: float) -> None:
    for steps in range(FARTHEST):
        if column > steps:
            _add(habits.moves[habits.origins[heard[column - 1 - steps]], steps], option, weight)


@step
def _weight(age: int, fading: int) -> float:
    """Of a day. The floor keeps clear of subnormal numbers."""
    return float(np.exp(max(-age / fading, -30.0)))


@step
def _bit(calendar: Calendar, day: int) -> np.uint64:
    return np.uint64(1) << np.uint64(len(calendar.ages) - 2 - day)


@step
def _learn_day(habits: Habits, calendar: Calendar, labels: Ints, heard: Ints, day: int) -> None:
    first, age, bit = day * calendar.slots_a_day, calendar.ages[day], _bit(calendar, day)
    stop, weight = min(first + calendar.slots_a_day, calendar.past), _weight(age, _FADING_DAYS)
    lately, weekly = _weight(age, _LAST_DAYS_FADING), age % 7 == 0
    if weekly:
        habits.days[SAME_WEEKDAY] |= bit
    for column in range(first, stop):
        option, slot = labels[column], column - first + NEAR
        if option == NOWHERE:
            continue
        _add(habits.at_slot[slot, EVERY_DAY], option, weight)
        if weekly:
            _add(habits.at_slot[slot, SAME_WEEKDAY], option, weight)
        if lately > 0.01:
            _add(habits.any_time[LAST_DAYS], option, lately)
        _learn_moves(habits, heard, column, option, weight)
        habits.days_at[slot, option] |= bit
        habits.days_at[slot, ALL] |= bit
    for column in range(max(first - FARTHEST, 0), stop):
        habits.days_heard[column - first + NEAR + FARTHEST, heard[column]] |= bit


@step
def _learn_like_days(
    habits: Habits, calendar: Calendar, labels: Ints, oldest: int, sums: Floats
) -> None:
    """Weigh each weekday by how often its slots agree with those of today's weekday."""
    per_day, ages, best = calendar.slots_a_day, calendar.ages, 0.0
    for day in range(oldest, len(ages) - 1):
        first, agreed, compared = day * per_day, np.float32(0), np.float32(0)
        # A day is not compared with itself.
        own = np.float32(_weight(ages[day], _FADING_DAYS) * (ages[day] % 7 == 0))
        for column in range(first, min(first + per_day, calendar.past)):
            if labels[column] != NOWHERE:
                weekly = habits.at_slot[column - first + NEAR, SAME_WEEKDAY]
                agreed += weekly[labels[column]] - own
                compared += weekly[ALL] - own
        sums[0, ages[day] % 7] += agreed
        sums[1, ages[day] % 7] += compared
    for weekday in range(7):
        sums[0, weekday] = (sums[0, weekday] + 1) / (sums[1, weekday] + 3)
        best = max(best, sums[0, weekday])
    sums[0, 0] = best
    for day in range(oldest, len(ages) - 1):
        first, likeness = day * per_day, np.exp(_SHARPNESS * (sums[0, ages[day] % 7] - best))
        if likeness > _LEAST_LIKENESS:
            habits.days[LIKE_DAYS] |= _bit(calendar, day)
        weight = likeness * _weight(ages[day], _FADING_DAYS)
        for column in range(first, min(first + per_day, calendar.past)):
            if labels[column] != NOWHERE:
                _add(habits.at_slot[column - first + NEAR, LIKE_DAYS], labels[column], weight)
