"""What is asked of a predictor: a user's place in a slot, given the slots up to an earlier one.

With a lead of 0 the question is where they are now: their own past is known, and the others'
present. With a lead of n it is where they will be, knowing everyone up to n slots before.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from coterie.durations import DAY, HOUR
from coterie.numerics.arrays import Floats, Ints
from coterie.places.timeline import Timeline

LEADS = (0, 1, 2, 3)
FARTHEST = max(LEADS)
Records: TypeAlias = NDArray[Any]
"""An array with named fields, or one of its elements."""
_MOST_DAYS, _FADING_DAYS, _RECENT_DAYS, _RECENT_HOURS = 64, 14, 2, 4
_DAY = np.dtype(
    [
        # Its columns in the `past`, and its weekday counted back from the one asked about.
        *((name, np.int64) for name in ("first", "stop", "weekday")),
        ("bit", np.uint64),
        # Its weight in most habits, and among the last days.
        *((name, np.float32) for name in ("weight", "recency")),
    ],
    align=True,
)


class Questions(NamedTuple):
    """Parallel arrays in order of `known`. All are about one day, and each is put to many users."""

    column: Ints
    """Of the timeline."""
    lead: Ints
    known: Ints
    """The last column of the user's own that the answer may use, or -1."""


def questions(columns: Ints, leads: Ints) -> Questions:
    """About each of these columns, at the lead beside it."""
    known = np.maximum(columns - np.maximum(leads, 1), -1)
    order = np.lexsort((-leads, columns, known))
    return Questions(*(own[order].astype(np.int64) for own in (columns, leads, known)))


def every_lead(columns: Ints) -> Questions:
    """A question for each of LEADS about each of these columns.

    >>> every_lead(np.array([10])).known.tolist()
    [7, 8, 9, 9]
    """
    return questions(np.repeat(columns, len(LEADS)), np.tile(LEADS, len(columns)))


def past_of(first: int) -> int:
    """How many columns every question about the day that starts at column `first` knows.

    The day's earliest forecasts are made before midnight, so this stops short of the day itself.
    """
    return max(first + 1 - FARTHEST, 0)


class Calendar(NamedTuple):
    """A timeline's columns and days, as seen from the day that is asked about."""

    slot: int
    slots_a_day: int
    first: int
    """The day's first column."""
    past: int
    """See `past_of`."""
    starts: Ints
    """Each column's local time."""
    freshness: Floats
    """Each column's weight among the last hours. It is 1 at the day's start."""
    days: Records
    """The earlier days that habits are learned from, which are the last 64 at most."""


def calendar_of(line: Timeline, column: int) -> Calendar:
    """For the day that holds this column."""
    per_day, starts = DAY // line.slot, line.starts.astype(np.int64)
    first = column - column % per_day
    firsts = np.arange(0, past_of(first), per_day)[-_MOST_DAYS:]
    days, ages = np.empty(len(firsts), _DAY), (starts[first] - starts[firsts]) // DAY
    days["first"], days["stop"] = firsts, np.minimum(firsts + per_day, past_of(first))
    days["weekday"], days["bit"] = ages % 7, 2 ** np.arange(len(days), dtype=np.uint64)[::-1]
    days["weight"], days["recency"] = _fading(ages / _FADING_DAYS), _fading(ages / _RECENT_DAYS)
    freshness = _fading((starts[first] - starts) / (_RECENT_HOURS * HOUR))
    return Calendar(line.slot, per_day, first, past_of(first), starts, freshness, days)


def _fading(ages: Floats) -> Floats:
    # The limits keep clear of subnormal numbers, which are many times slower to multiply.
    return np.asarray(np.exp(np.clip(-ages, -30, 30)), np.float32)
