"""What is asked of a predictor: a user's place in a slot, given the slots up to an earlier one.

With a lead of 0 the question is where they are now: their own past is known, and the others'
present. With a lead of n it is where they will be, knowing everyone up to n slots before.
"""

from typing import NamedTuple

import numpy as np

from coterie.durations import DAY, HOUR
from coterie.numerics.arrays import Floats, Ints
from coterie.places.timeline import Timeline

LEADS = (0, 1, 2, 3)
FARTHEST = max(LEADS)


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
    order = np.lexsort((leads, columns, known))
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
    ages: Ints
    """For each of the timeline's days up to this one, how many days before this one it is."""


def calendar_of(line: Timeline, column: int) -> Calendar:
    """For the day that holds this column."""
    per_day, starts = DAY // line.slot, line.starts.astype(np.int64)
    first = column - column % per_day
    # The limits keep clear of subnormal numbers, which are many times slower to multiply.
    freshness = np.exp(np.clip((starts - starts[first]) / (4 * HOUR), -30, 30)).astype(np.float32)
    ages = (starts[first] - starts[: first + 1 : per_day]) // DAY
    return Calendar(line.slot, per_day, first, past_of(first), starts, freshness, ages)
