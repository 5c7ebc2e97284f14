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

from coterie.numerics.arrays import Bools, Floats, Ints
from coterie.numerics.fused import fused, step
from coterie.places.stays import UNDEFINED
from coterie.places.timeline import Timeline
from coterie.prediction.history import HERE, LAST_MAIN, NOWHERE, Histories
from coterie.prediction.mates import Mates
from coterie.prediction.naive_bayes import JointCounts, add_count, new_counts, release_rows
from coterie.prediction.questions import Calendar, Questions

BASELINES = ("naive-bayes", "last-place", "usual-place", "last-heard")
_NAIVE_BAYES, _LAST_PLACE, _USUAL_PLACE, _LAST_HEARD = range(len(BASELINES))
_EVER, _ON_WEEKDAY, _BY_MATES = range(3)
_AT_SLOT, _AT_WEEKLY_SLOT = range(2)
_WEEKDAYS, _SLOTS = 7, 8


class _Counts(NamedTuple):
    """One user's online learner. Options are along the last axis, and NOWHERE has their total."""

    overall: Floats
    """_EVER and _ON_WEEKDAY, which is the day's own. With them, the likelihood _BY_MATES."""
    by_slot: Floats
    """By slot of the day, _AT_SLOT and _AT_WEEKLY_SLOT."""
    seen: Ints
    """Whether each weekday has been seen, and how many _WEEKDAYS and _SLOTS have."""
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
    guesses = np.full((len(BASELINES), 2, *wanted.shape), UNDEFINED, np.int32)
    # Only a question about now knows where the mates are.
    own = mates.users[users] if (asked.lead == 0).any() else np.full((len(users), 1), -1, np.int32)
    row_of = np.zeros((own.shape[1], line.place_count), np.int32)
    _guess(calendar, line.places, own, mates.runs, past, asked, wanted, row_of, guesses)
    return guesses


@fused
def _guess(
    calendar: Calendar,
    places: Ints,
    mates: Ints,
    runs: tuple[Ints, Ints, Ints],
    past: Histories,
    asked: Questions,
    wanted: Bools,
    row_of: Ints,
    guesses: Ints,
) -> None:
    ends = np.empty(calendar.past + 1, np.int64)
    for user in range(len(wanted)):
        options, labels, count = past.options[user], past.labels[user], 0
        while count < mates.shape[1] and mates[user, count] >= 0:
            count += 1
        counts = _Counts(
            np.zeros((_BY_MATES + 1, options)),
            np.zeros((calendar.slots_a_day, _AT_WEEKLY_SLOT + 1, options)),
            np.zeros(_SLOTS + 1, np.int64),
            new_counts(row_of, options, len(labels)),
            np.zeros(count, np.int64),
        )
        own = mates[user, :count]
        _learn_mates_past(counts.mates, calendar.past, labels, own, runs, ends)
        _guess_user(counts, calendar, places, own, past, asked, wanted[user], user, guesses)
        release_rows(counts.mates)


@step
def _learn_mates_past(
    counts: JointCounts,
    stop: int,
    labels: Ints,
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
def _learn_time(counts: _Counts, weekday: int, slot: int, option: int) -> None:
    """The weekday is counted back from the day's own."""
    counts.seen[_WEEKDAYS] += not counts.seen[weekday]
    counts.seen[_SLOTS] += not counts.by_slot[slot, _AT_SLOT, NOWHERE]
    counts.seen[weekday] = counts.by_slot[slot, _AT_SLOT, NOWHERE] = 1
    counts.overall[_EVER, option] += 1
    counts.by_slot[slot, _AT_SLOT, option] += 1
    if not weekday:
        counts.overall[_ON_WEEKDAY, option] += 1
        counts.by_slot[slot, _AT_WEEKLY_SLOT, option] += 1


@step
def _guess_user(
    counts: _Counts,
    calendar: Calendar,
    places: Ints,
    mates: Ints,
    past: Histories,
    asked: Questions,
    wanted: Bools,
    user: int,
    guesses: Ints,
) -> None:
    labels, options, learned, day, slot = past.labels[user], past.places[user], 0, 0, 0
    # The one option whose counts have changed since the likelihood was made, or -1 for many.
    stale, weekday = -1, calendar.ages[0] % 7
    for question in range(len(wanted)):
        column, known = asked.column[question], asked.known[question]
        if not wanted[question]:
            continue
        while learned <= known:
            if slot == calendar.slots_a_day:
                day, slot, weekday = day + 1, 0, calendar.ages[day + 1] % 7
            option = labels[learned]
            if option != NOWHERE:
                _learn_time(counts, weekday, slot, option)
            if option != NOWHERE and learned >= calendar.past:
                rows = counts.mates.keys[0]
                for mate in range(len(mates)):
                    if places[mates[mate], learned] != UNDEFINED:
                        add_count(counts.mates, mate, places[mates[mate], learned], option, 1)
                stale = option if stale == NOWHERE and rows == counts.mates.keys[0] else -1
            learned, slot = learned + 1, slot + 1
        now = asked.lead[question] == 0
        if now:
            _weigh_mates(counts, places[:, column], mates, stale)
            stale = NOWHERE
        bayes, next_bayes, usual, next_usual = _best(counts, column - calendar.first, now)
        lately = past.lately[user, known + 1 - calendar.past]
        guesses[_NAIVE_BAYES, 0, user, question] = options[bayes]
        guesses[_NAIVE_BAYES, 1, user, question] = options[next_bayes]
        for baseline in range(_LAST_PLACE, _LAST_HEARD + 1):
            last = lately[HERE if baseline == _LAST_HEARD else LAST_MAIN]
            if baseline == _USUAL_PLACE or last == NOWHERE:
                last = usual
            guesses[baseline, 0, user, question] = options[last]
            guesses[baseline, 1, user, question] = options[next_usual if last == usual else usual]


@step
def _weigh_mates(counts: _Counts, places: Ints, mates: Ints, stale: int) -> None:
    """Bring the likelihood of the mates' places up to date, for the options that need it."""
    joint = counts.mates
    for mate in range(len(mates)):
        place = places[mates[mate]]
        row = -1 if place == UNDEFINED else joint.row_of[mate, place]
        if row != counts.rows[mate]:
            counts.rows[mate], stale = row, -1
    first, stop = (1, counts.overall.shape[1]) if stale < 0 else (stale, stale + 1)
    for option in range(first, stop):
        seen = total = 1.0
        for mate in range(len(mates)):
            row = counts.rows[mate]
            if row >= 0:
                seen *= joint.rows[row, option] + 1.0
                total *= joint.totals[mate, option] + float(joint.kinds[mate] + (row == 0))
        counts.overall[_BY_MATES, option] = seen / total


@step
def _best(counts: _Counts, slot: int, by_mates: bool) -> tuple[int, int, int, int]:
    """Naive Bayes's first two options, and the usual two."""
    overall, at_slot, weekly = counts.overall, counts.by_slot[slot, 0], counts.by_slot[slot, 1]
    weekdays = counts.seen[_WEEKDAYS] + 1.0 - counts.seen[0]
    slots = counts.seen[_SLOTS] + 1.0 - at_slot[NOWHERE]
    bayes = usual = (NOWHERE, NOWHERE, 0.0, 0.0)
    for option in range(1, overall.shape[1] - 1):
        ever = overall[_EVER, option]
        odds = ever * (overall[_ON_WEEKDAY, option] + 1) * (at_slot[option] + 1)
        odds /= (ever + weekdays) * (ever + slots)
        bayes = _top_two(bayes, option, odds * overall[_BY_MATES, option] if by_mates else odds)
        usual = _top_two(usual, option, ever + 1e7 * at_slot[option] + 1e12 * weekly[option])
    return bayes[0], bayes[1], usual[0], usual[1]


@step
def _top_two(
    best: tuple[int, int, float, float], option: int, score: float
) -> tuple[int, int, float, float]:
    first, _, highest, next_highest = best
    if score <= next_highest:
        return best
    return (option, first, score, highest) if score > highest else (first, option, highest, score)
