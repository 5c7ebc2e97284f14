"""The simple predictors that `auto` is scored beside.

- `naive-bayes`: the likeliest places by `coterie.prediction.naive_bayes`.
- `last-place`: the main place of the last slot that had one, and then the usual place.
- `usual-place`: the commonest at this weekday and slot; else at this slot; else at any time.
- `last-heard`: where the user was last heard of, and then the usual place. That differs from
  `last-place` when they moved late in a slot, and it is the strongest of the four.

Ties go to the place that the user visited first.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coterie.numerics.arrays import Bools, Ints
from coterie.numerics.fused import fused, step
from coterie.places.stays import UNDEFINED
from coterie.places.timeline import Timeline
from coterie.prediction.history import NOWHERE, Histories, Options
from coterie.prediction.mates import Mates
from coterie.prediction.naive_bayes import JointCounts, add_count, new_counts, release_rows
from coterie.prediction.questions import Calendar, Questions, Records

BASELINES = ("naive-bayes", "last-place", "usual-place", "last-heard")
_NAIVE_BAYES, _LAST_PLACE, _USUAL_PLACE, _LAST_HEARD = range(len(BASELINES))
_OVERALL = np.dtype(
    [
        # Slots spent at an option, those on the day's weekday, and what the two give Naive Bayes.
        *((name, np.float64) for name in ("ever", "on_weekday", "odds")),
        # The likelihood of the mates' places there is the first over the second.
        *((name, np.float64) for name in ("by_mates", "of_all")),
    ]
)
_AT_SLOT = np.dtype([("slots", np.float64), ("usual", np.float64)])
# `usual` ranks by visits at this weekday and slot; then at this slot; then at any.
_WEEKLY_RANK, _SLOT_RANK = 1e12, 1e7


class _Counts(NamedTuple):
    """One user's online learner. Options are along the last axis, and NOWHERE has their total."""

    overall: Records
    at_slot: Records
    mates: JointCounts
    rows: Ints
    """For each mate, the row of `mates` that the likelihood was made from, or -1."""


def baseline_guesses(
    line: Timeline,
    calendar: Calendar,
    mates: Mates,
    users: Ints,
    past: Histories,
    asked: Questions,
    wanted: Bools,
) -> Ints:
    """By baseline, rank, user and question: a place or UNDEFINED. `past` is of these `users`."""
    guesses = np.full((*wanted.shape, len(BASELINES), 2), UNDEFINED, np.int32)
    # Only a question about now knows where the mates are.
    own = mates.users[users] if (asked.lead == 0).any() else np.full((len(users), 1), -1, np.int32)
    row_of = np.zeros((own.shape[1], line.place_count), np.int32)
    weekdays = (line.calendar[0, calendar.first] - line.calendar[0]) % 7
    times = np.array([weekdays, line.calendar[1]], np.uint32)
    _guess(calendar, times, line.places, own, mates.runs, past, asked, wanted, row_of, guesses)
    return guesses.transpose(2, 3, 0, 1)


@fused
def _guess(
    calendar: Calendar,
    times: NDArray[np.uint32],
    places: Ints,
    mates: Ints,
    runs: tuple[Ints, Ints, Ints],
    past: Histories,
    asked: Questions,
    wanted: Bools,
    row_of: Ints,
    guesses: Ints,
) -> None:
    """`times` has each column's weekday, counted back from the day's own, and its slot."""
    ends = np.empty(calendar.past + 1, np.int32)
    for user in range(len(wanted)):
        options, labels, count = past.options[user], past.labels[user], 0
        while count < mates.shape[1] and mates[user, count] >= 0:
            count += 1
        counts = _Counts(
            np.zeros(options, _OVERALL),
            np.zeros((calendar.slots_a_day, options), _AT_SLOT),
            new_counts(row_of, options, len(labels)),
            np.zeros(count, np.int32),
        )
        own = mates[user, :count]
        _learn_mates_past(counts.mates, calendar.past, labels, own, runs, ends)
        _guess_user(counts, calendar, times, places, own, past, asked, wanted, user, guesses)
        release_rows(counts.mates)


@step
def _learn_mates_past(
    counts: JointCounts,
    stop: int,
    labels: Options,
    mates: Ints,
    runs: tuple[Ints, Ints, Ints],
    ends: Ints,
) -> None:
    """Count the columns before `stop`, a stretch at a time in which neither of the two moved."""
    (firsts, their_ends, their_places), count = runs, 0
    for column in range(1, stop):
        ends[count] = column
        count += labels[column] != labels[column - 1]
    ends[count] = stop
    for mate in range(len(mates)):
        own, theirs, column = 0, firsts[mates[mate]], 0
        while column < stop:
            end = min(ends[own], their_ends[theirs])
            if labels[column] != NOWHERE and their_places[theirs] != UNDEFINED:
                add_count(counts, mate, their_places[theirs], labels[column], end - column)
            own, theirs = own + (ends[own] == end), theirs + (their_ends[theirs] == end)
            column = end


@step
def _guess_user(
    counts: _Counts,
    calendar: Calendar,
    times: NDArray[np.uint32],
    places: Ints,
    mates: Ints,
    past: Histories,
    asked: Questions,
    wanted: Bools,
    user: int,
    guesses: Ints,
) -> None:
    (overall, at_slot, joint, _), labels, options = counts, past.labels[user], past.places[user]
    learned, seen_weekdays, weekdays, slots, smoothed = 0, 0, 0, 0, (-1, -1)
    # The one option whose counts have changed since the mates' likelihood was made, or -1 for many.
    stale = -1
    for question in range(wanted.shape[1]):
        column, known = asked.column[question], asked.known[question]
        if not wanted[user, question]:
            continue
        first, stop = len(overall), 0
        for new in range(learned, known + 1):
            option, weekday, slot = labels[new], times[0, new], times[1, new]
            if option == NOWHERE:
                continue
            weekdays += ~seen_weekdays >> weekday & 1
            slots += not at_slot[slot, NOWHERE]["slots"]
            seen_weekdays, at_slot[slot, NOWHERE]["slots"] = seen_weekdays | 1 << weekday, 1
            overall[option]["ever"] += 1
            overall[option]["on_weekday"] += weekday == 0
            at_slot[slot, option]["slots"] += 1
            at_slot[slot, option]["usual"] += _SLOT_RANK + _WEEKLY_RANK * (weekday == 0)
            first, stop, rows = min(first, option), max(stop, option + 1), joint.keys[0]
            for mate in range(len(mates) if new >= calendar.past else 0):
                if places[mates[mate], new] != UNDEFINED:
                    add_count(joint, mate, places[mates[mate], new], option, 1)
            stale = option if stale == NOWHERE and rows == joint.keys[0] else -1
        learned, own = known + 1, at_slot[column - calendar.first]
        # Laplace's smoothing counts the values that a feature has had, the question's included.
        kinds = weekdays + (~seen_weekdays & 1), slots + (not own[NOWHERE]["slots"])
        if kinds[0] != smoothed[0] or kinds[1] != smoothed[1]:
            first, stop, smoothed = 1, len(overall), kinds
        for changed in range(first, stop):
            ever, on_weekday = overall[changed]["ever"], overall[changed]["on_weekday"]
            overall[changed]["odds"] = (
                ever * (on_weekday + 1) / ((ever + kinds[0]) * (ever + kinds[1]))
            )
        now = asked.lead[question] == 0
        if now:
            _weigh_mates(counts, places, column, mates, stale)
            stale = NOWHERE
        bayes, next_bayes, usual, next_usual = _best(overall, own, now)
        lately = past.lately[user, known + 1 - calendar.past]
        here = usual if lately["here"] == NOWHERE else lately["here"]
        last = usual if lately["last_main"] == NOWHERE else lately["last_main"]
        into = guesses[user, question]
        into[_NAIVE_BAYES, 0], into[_NAIVE_BAYES, 1] = options[bayes], options[next_bayes]
        for baseline in range(_LAST_PLACE, _LAST_HEARD + 1):
            one = last if baseline == _LAST_PLACE else here if baseline == _LAST_HEARD else usual
            into[baseline, 0] = options[one]
            into[baseline, 1] = options[next_usual if one == usual else usual]


@step
def _weigh_mates(counts: _Counts, places: Ints, column: int, mates: Ints, stale: int) -> None:
    """Bring the likelihood of the mates' places up to date, for the options that need it."""
    overall, _, joint, rows = counts
    for mate in range(len(mates)):
        place = places[mates[mate], column]
        row = -1 if place == UNDEFINED else joint.row_of[mate, place]
        if row != rows[mate]:
            rows[mate], stale = row, -1
    first, stop = (1, len(overall)) if stale < 0 else (stale, stale + 1)
    own = overall[first:stop]
    for cell in own:
        cell["by_mates"] = cell["of_all"] = 1
    for mate in range(len(mates)):
        if rows[mate] >= 0:
            seen, totals = joint.rows[rows[mate], first:], joint.totals[mate, first:]
            kinds = float(joint.kinds[mate] + (rows[mate] == 0))
            for option in range(len(own)):
                own[option]["by_mates"] *= seen[option] + 1.0
                own[option]["of_all"] *= totals[option] + kinds
    for cell in own:
        cell["by_mates"] /= cell["of_all"]


@step
def _best(overall: Records, at_slot: Records, by_mates: bool) -> tuple[int, int, int, int]:
    """Naive Bayes's first two options, and the usual two."""
    bayes = usual = (NOWHERE, NOWHERE, 0.0, 0.0)
    for option in range(1, len(overall) - 1):
        odds = overall[option]["odds"] * (at_slot[option]["slots"] + 1)
        bayes = _top_two(bayes, option, odds * overall[option]["by_mates"] if by_mates else odds)
        usual = _top_two(usual, option, overall[option]["ever"] + at_slot[option]["usual"])
    return bayes[0], bayes[1], usual[0], usual[1]


@step
def _top_two(
    best: tuple[int, int, float, float], option: int, score: float
) -> tuple[int, int, float, float]:
    first, _, highest, next_highest = best
    if score <= next_highest:
        return best
    return (option, first, score, highest) if score > highest else (first, option, highest, score)
