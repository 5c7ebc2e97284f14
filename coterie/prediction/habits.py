"""A user's habits: how often they were at each place in past slots like the one asked about.

Each table has the options along its last axis, and their total in the place of NOWHERE. Sets of
days are the bits of a number, the latest lowest, so "from here to there at this time" is a count of
common bits. *Like days* are the weekdays that this user spends as they spend today's, such as
Wednesday for a Monday with the same lectures.
"""

from typing import NamedTuple

import numpy as np

from coterie.numerics.arrays import Floats
from coterie.numerics.fused import step
from coterie.prediction.history import NOWHERE, Options
from coterie.prediction.questions import FARTHEST, Calendar, Records

ALL = NOWHERE
NEAR = 2
"""Slots up to this far apart are near in time."""
MIDNIGHT = NEAR + FARTHEST
"""The row of the day's first slot. The evening before comes first, and NEAR spare rows last."""
AT_SLOT = np.dtype(
    [
        *((name, np.float32) for name in ("every_day", "weekly", "like_days", "padding")),
        # The days on which it was the main place, and those on which it was the last heard of.
        *((name, np.uint64) for name in ("days_at", "days_heard")),
    ],
    align=True,
)
ANY_TIME = np.dtype(
    [
        *((name, np.float32) for name in ("every_day", "weekly", "last_days", "last_hours")),
        # Its first row in `moves`. Options that no question starts from share the first rows.
        ("moves", np.uint32),
    ],
    align=True,
)
# A weekday that agrees with today's in a tenth fewer slots has about half the weight.
_SHARPNESS, _LEAST_LIKENESS = 8, 0.3


class Habits(NamedTuple):
    """One user's, for questions about one day. Older days weigh less."""

    at_slot: Records
    """AT_SLOT, by slot of the day and option."""
    any_time: Records
    """ANY_TIME, by option."""
    moves: Floats
    """For each origin a row for each number of slots later, by option."""


@step
def count_days(days: np.uint64) -> np.float32:
    """The bits that are set. Compilers know this sequence, and use one instruction for it."""
    days = days - ((days >> np.uint64(1)) & np.uint64(0x5555555555555555))
    twos = np.uint64(0x3333333333333333)
    days = (days & twos) + ((days >> np.uint64(2)) & twos)
    days = (days + (days >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.float32(np.int32((days * np.uint64(0x0101010101010101)) >> np.uint64(56)))


@step
def number_origins(any_time: Records, heard: Options, past: int) -> int:
    """Give rows of `moves` to the options that questions may start from, and count the rows."""
    rows = FARTHEST
    for column in range(max(past - 1, 0), len(heard)):
        if not any_time[heard[column]]["moves"]:
            any_time[heard[column]]["moves"] = rows
            rows += FARTHEST
    return rows


@step
def learn_past(
    habits: Habits, calendar: Calendar, labels: Options, heard: Options, sums: Floats
) -> tuple[np.uint64, np.uint64]:
    """Learn the calendar's `past` from one user's rows of `Histories`. `sums` is room to work in.

    Returns the days of today's weekday, and the like days.
    """
    at_slot, any_time, moves = habits
    weekly = np.uint64(0)
    for day in calendar.days:
        first, bit, weight = day["first"], day["bit"], day["weight"]
        own, on_weekday = labels[first : day["stop"]], weight * np.float32(day["weekday"] == 0)
        weekly |= bit if day["weekday"] == 0 else np.uint64(0)
        for slot in range(len(own)):
            if own[slot] != NOWHERE:
                for cell in (at_slot[MIDNIGHT + slot, own[slot]], at_slot[MIDNIGHT + slot, ALL]):
                    cell["every_day"] += weight
                    cell["weekly"] += on_weekday
                    cell["days_at"] |= bit
        start = max(first - FARTHEST, 0)
        origins, rows = heard[start : day["stop"]], at_slot[MIDNIGHT + start - first :]
        for slot in range(len(origins)):
            rows[slot, origins[slot]]["days_heard"] |= bit
        _learn_stays(habits, day, labels, heard)
    for row in range(len(moves)):
        # In double precision the sum is exact, so options that are yet to come cannot change it.
        total = 0.0
        for option in range(1, len(any_time)):
            total += moves[row, option]
        moves[row, ALL] = total
    return weekly, _learn_like_days(at_slot, calendar.days, labels, sums)


@step
def _learn_stays(habits: Habits, day: Records, labels: Options, heard: Options) -> None:
    """Count one day's time at each place and its moves, a stretch of like slots at a time."""
    column, stop, any_time = day["first"], day["stop"], habits.any_time
    while column < stop:
        option, end = labels[column], column + 1
        if column >= FARTHEST and heard[column - 3] == heard[column - 2] == heard[column - 1]:
            while end < stop and labels[end] == option and heard[end - 1] == heard[end - 2]:
                end += 1
        if option != NOWHERE:
            weight = day["weight"] * np.float32(end - column)
            for cell in (any_time[option], any_time[ALL]):
                cell["every_day"] += weight
                cell["weekly"] += weight * np.float32(day["weekday"] == 0)
                cell["last_days"] += day["recency"] * np.float32(end - column)
            for steps in range(min(FARTHEST, int(column))):
                habits.moves[any_time[heard[column - 1 - steps]]["moves"] + steps, option] += weight
        column = end


@step
def _learn_like_days(at_slot: Records, days: Records, labels: Options, sums: Floats) -> np.uint64:
    """Weigh each weekday by how often its slots agree with those of today's weekday."""
    for weekday in range(7):
        sums[0, weekday], sums[1, weekday] = 1, 3
    for day in days:
        own, agreed, compared = labels[day["first"] : day["stop"]], 0.0, 0.0
        # A day is not compared with itself.
        itself = day["weight"] * np.float32(day["weekday"] == 0)
        for slot in range(len(own)):
            if own[slot] != NOWHERE:
                agreed += at_slot[MIDNIGHT + slot, own[slot]]["weekly"] - itself
                compared += at_slot[MIDNIGHT + slot, ALL]["weekly"] - itself
        sums[0, day["weekday"]] += agreed
        sums[1, day["weekday"]] += compared
    best, like = 0.0, np.uint64(0)
    for weekday in range(7):
        sums[0, weekday] /= sums[1, weekday]
        best = max(best, sums[0, weekday])
    sums[0, 0] = best
    for day in days:
        likeness = np.exp(_SHARPNESS * (sums[0, day["weekday"]] - best))
        like |= day["bit"] if likeness > _LEAST_LIKENESS else np.uint64(0)
        own, weight = labels[day["first"] : day["stop"]], np.float32(likeness * day["weight"])
        for slot in range(len(own)):
            if own[slot] != NOWHERE:
                at_slot[MIDNIGHT + slot, own[slot]]["like_days"] += weight
                at_slot[MIDNIGHT + slot, ALL]["like_days"] += weight
    return like


@step
def learn_slot(
    habits: Habits, calendar: Calendar, main: int, label: int, heard: Options, column: int
) -> None:
    """Go on to one more column, once its slot has closed. Start a day before the `past` ends."""
    if main != NOWHERE:
        habits.any_time[main]["last_hours"] += calendar.freshness[column]
        habits.any_time[ALL]["last_hours"] += calendar.freshness[column]
    if label != NOWHERE and column >= calendar.past:
        for steps in range(min(FARTHEST, column)):
            row = habits.any_time[heard[column - 1 - steps]]["moves"] + steps
            habits.moves[row, label] += np.float32(1)
            habits.moves[row, ALL] += np.float32(1)
