"""The features from which `auto` predicts: numbers for each candidate place of each question."""

from typing import NamedTuple

import numpy as np

from coterie.durations import DAY, HOUR
from coterie.numerics.arrays import Bools, Floats, Ints
from coterie.numerics.fused import fused, step
from coterie.places.stays import UNDEFINED
from coterie.places.timeline import Timeline
from coterie.prediction.candidates import CANDIDATES, shortlist
from coterie.prediction.habits import (
    ALL,
    EVERY_DAY,
    LAST_DAYS,
    LAST_HOURS,
    LIKE_DAYS,
    NEAR,
    SAME_WEEKDAY,
    Habits,
    count_days,
    learn_slot,
    past_habits,
)
from coterie.prediction.history import (
    ARRIVED_IN,
    AT_THE_END,
    CAME_FROM,
    HEARD_IN,
    HERE,
    LAST_MAIN,
    NOWHERE,
    Histories,
)
from coterie.prediction.questions import FARTHEST, Calendar, Questions
from coterie.prediction.social import COMPANIONS, Companions

FEATURE = np.dtype(
    [
        (name, np.float32)
        for name in (
            # Is it the place last heard of, and how lately; the last main place; the one before?
            *("here", "just_heard_here", "last_main", "came_from"),
            # Its share of past slots, of those at this time, and of those beside it on like days.
            *("ever", "on_weekday", "last_days", "last_hours"),
            *("at_slot", "at_weekly_slot", "on_like_days", "slot_before", "slot_after"),
            # The same, of the slots that came so long after the user was where they are now.
            *("from_here", "from_here_near_slot", "from_here_at_slot"),
            *("from_here_on_weekday", "from_here_on_like_days"),
            # The closeness of the companions there, of those just come, and of those from here.
            *("companions", "companions_arrived", "companions_from_here"),
            # The rest are the same for all of a question's candidates.
            *("constant", "now", "two_ahead", "three_ahead", "morning", "night"),
            *("heard_at_the_end", "silence", "stay", "just_moved", "companions_were_here"),
            # How often the user stays here, is here at this time, and how much the shares rest on.
            *("stays_here", "as_usual", "weeks_seen", "like_days_seen", "moves_seen", "days_here"),
        )
    ]
)
"""Each is from 0 to about 1. The model takes their square roots, which tell small shares apart."""
assert FEATURE.names
FEATURES: tuple[str, ...] = FEATURE.names
_SHARED = FEATURES.index("constant")
_WIDTH = len(FEATURES)
_LONG_SILENCE = 2 * DAY
_NOW, _BEFORE, _AT_THE_END_BEFORE = range(3)


class Features(NamedTuple):
    """A row for each candidate, in order of user and then of question."""

    values: Floats
    """With a column for each of FEATURES."""
    places: Ints
    bounds: Ints
    """Where each user's rows for each question start, and where the last end."""


def features(
    line: Timeline,
    calendar: Calendar,
    companions: Companions,
    users: Ints,
    past: Histories,
    asked: Questions,
    wanted: Bools,
) -> Features:
    """`past` is of these `users`, and `wanted` marks which questions are put to each."""
    most = np.count_nonzero(wanted) * CANDIDATES
    values, places = np.empty((most, _WIDTH), np.float32), np.empty(most, np.int32)
    bounds, others = np.empty(wanted.size + 1, np.int64), companions.users[users]
    # Only the day's own columns, and the one before, tell of the companions.
    columns = np.maximum(np.arange(calendar.first - 1, asked.column.max() + 1), 0)
    columns = columns[columns <= asked.column[asked.lead == 0].max(initial=columns[0])]
    span = slice(columns[0], columns[-1] + 1)
    theirs = _Theirs(line.places[others, span], line.closing[others, span], columns[0])
    rows = Features(values, places, bounds), values.view(FEATURE)[:, 0]
    _fill(calendar, past, asked, wanted, theirs, companions.closeness[users], *rows)
    values = values[: bounds[-1]]
    return Features(np.sqrt(values, out=values), places[: bounds[-1]], bounds)


class _Theirs(NamedTuple):
    """By user, companion and column from `start` on."""

    places: Ints
    closing: Ints
    start: int


@fused
def _fill(
    calendar: Calendar,
    past: Histories,
    asked: Questions,
    wanted: Bools,
    theirs: _Theirs,
    closeness: Floats,
    found: Features,
    named: Floats,
) -> None:
    """`named` is the memory of `found.values`, as records."""
    chosen, promises, row = np.empty(CANDIDATES, np.int64), np.empty(CANDIDATES), 0
    for user in range(len(wanted)):
        main, labels, heard = past.main[user], past.labels[user], past.heard[user]
        habits = past_habits(calendar, past.options[user], main, labels, heard)
        start = user * wanted.shape[1]
        row = _of_user(
            calendar, past, asked, wanted, theirs, closeness, found, named,
            user, habits, chosen, promises, found.bounds[start:], row,
        )  # fmt: skip
    found.bounds[-1] = row


@step
def _of_user(
    calendar: Calendar,
    past: Histories,
    asked: Questions,
    wanted: Bools,
    theirs: _Theirs,
    closeness: Floats,
    found: Features,
    named: Floats,
    user: int,
    habits: Habits,
    chosen: Ints,
    promises: Floats,
    bounds: Ints,
    row: int,
) -> int:
    """Write one user's rows from `row` on, and return where they end."""
    learned, options = calendar.past, past.places[user, : past.options[user]]
    for question in range(len(asked.column)):
        bounds[question], column, known = row, asked.column[question], asked.known[question]
        lately = past.lately[user, known + 1 - calendar.past]
        here, steps, slot = lately[HERE], column - known, column - calendar.first + NEAR
        if not wanted[user, question] or here == NOWHERE:
            continue
        while learned <= known:
            learn_slot(
                habits, calendar, past.main[user], past.labels[user], past.heard[user], learned
            )
            learned += 1
        moves = habits.moves[habits.origins[here], steps - 1]
        days = count_days(habits.days_heard[slot + FARTHEST - steps, here])
        size = own = shortlist(habits, slot, moves, here, lately[LAST_MAIN], days, promises, chosen)
        places, rows = found.places[row:], named[row:]
        for at in range(size):
            places[at] = options[chosen[at]]
        _of_question(habits, calendar, lately, moves, column, known, rows[0])
        rows[0]["now"], now = asked.lead[question] == 0, column - theirs.start
        # With a lead of 0 the companions may lead to places that habit does not.
        near, weights = theirs.places[user], closeness[user, : COMPANIONS * (rows[0]["now"] > 0)]
        size = _join_companions(near, theirs.closing[user], weights, now, size, places, rows)
        for at in range(own, size):
            chosen[at] = 1
            while chosen[at] < len(options) - 1 and options[chosen[at]] != places[at]:
                chosen[at] += 1
        _of_candidates(habits, calendar, lately, moves, column, known, chosen[:size], rows)
        first = found.values[row]
        for at in range(1, size):
            later = found.values[row + at]
            for feature in range(_SHARED, _WIDTH):
                later[feature] = first[feature]
        row += size
    return row


@step
def _of_question(
    habits: Habits,
    calendar: Calendar,
    lately: Ints,
    moves: Floats,
    column: int,
    known: int,
    row: Floats,
) -> None:
    starts, slot, steps = calendar.starts, column - calendar.first, column - known
    row["constant"], row["two_ahead"], row["three_ahead"] = 1, steps == 2, steps == 3
    # Two triangular waves, a quarter of a day apart, make the time of day a circle.
    time = slot / calendar.slots_a_day
    row["night"], row["morning"] = (2 * time - 1) ** 2, (2 * time - 1.5 + 2 * (time < 0.25)) ** 2
    silence = starts[known] - starts[lately[HEARD_IN]]
    row["heard_at_the_end"], row["silence"] = lately[AT_THE_END], min(silence / _LONG_SILENCE, 1.0)
    row["stay"] = min((starts[known] - starts[lately[ARRIVED_IN]]) / (6 * HOUR), 1.0)
    row["just_moved"] = lately[HERE] != lately[LAST_MAIN]
    row["stays_here"] = (moves[lately[HERE]] + 0.5) / (moves[ALL] + 1)
    here = habits.days_heard[slot + NEAR + FARTHEST - steps, lately[HERE]]
    like, at_slot = habits.days[LIKE_DAYS], habits.at_slot[slot + NEAR]
    row["as_usual"] = count_days(here & like) / (count_days(like) + 0.5)
    row["days_here"] = _evidence(count_days(here & habits.days_at[slot + NEAR, ALL]))
    row["weeks_seen"] = _evidence(3.0 * at_slot[SAME_WEEKDAY, ALL])
    row["like_days_seen"] = _evidence(2.0 * at_slot[LIKE_DAYS, ALL])
    row["moves_seen"] = _evidence(float(moves[ALL]))


@step
def _evidence(amount: float) -> float:
    return (amount / (amount + 3)) ** 2


@step
def _of_candidates(
    habits: Habits,
    calendar: Calendar,
    lately: Ints,
    moves: Floats,
    column: int,
    known: int,
    chosen: Ints,
    rows: Floats,
) -> None:
    slot, here, any_time = column - calendar.first + NEAR, lately[HERE], habits.any_time
    at_slot, days_at, origin = habits.at_slot, habits.days_at, slot + FARTHEST - (column - known)
    silence = (calendar.starts[known] - calendar.starts[lately[HEARD_IN]]) / calendar.slot
    was_here, freshness = habits.days_heard[origin, here], calendar.freshness[column]
    weekly, like = was_here & habits.days[SAME_WEEKDAY], was_here & habits.days[LIKE_DAYS]
    near = _near_slot(habits, slot, origin, here, ALL)
    for at in range(len(chosen)):
        row, option = rows[at], chosen[at]
        row["here"], row["just_heard_here"] = option == here, (option == here) / (1 + silence)
        row["last_main"], row["came_from"] = (
            option == lately[LAST_MAIN],
            option == lately[CAME_FROM],
        )
        row["ever"] = _share(any_time[EVERY_DAY], option)
        row["on_weekday"] = _share(any_time[SAME_WEEKDAY], option)
        row["last_days"] = _share(any_time[LAST_DAYS], option)
        row["last_hours"] = any_time[LAST_HOURS, option] / (any_time[LAST_HOURS, ALL] + freshness)
        row["at_slot"] = _share(at_slot[slot, EVERY_DAY], option)
        row["at_weekly_slot"] = _share(at_slot[slot, SAME_WEEKDAY], option)
        row["on_like_days"] = _share(at_slot[slot, LIKE_DAYS], option)
        row["slot_before"] = _share(at_slot[slot - 1, LIKE_DAYS], option)
        row["slot_after"] = _share(at_slot[slot + 1, LIKE_DAYS], option)
        row["from_here"] = _share(moves, option)
        row["from_here_near_slot"] = _near_slot(habits, slot, origin, here, option) / (near + 1)
        there, anywhere = days_at[slot, option], days_at[slot, ALL]
        row["from_here_at_slot"] = _share_of_days(was_here, there, anywhere)
        row["from_here_on_weekday"] = _share_of_days(weekly, there, anywhere)
        row["from_here_on_like_days"] = _share_of_days(like, there, anywhere)


@step
def _share(table: Floats, option: int) -> float:
    """A part of a slot stands for the places not yet seen."""
    return float(table[option] / (table[ALL] + np.float32(0.25)))


@step
def _share_of_days(days: np.uint64, there: np.uint64, anywhere: np.uint64) -> float:
    return count_days(days & there) / (count_days(days & anywhere) + 0.5)


@step
def _near_slot(habits: Habits, slot: int, origin: int, here: int, option: int) -> int:
    count = 0
    for shift in range(-NEAR, NEAR + 1):
        days = habits.days_heard[origin + shift, here] & habits.days_at[slot + shift, option]
        count += count_days(days)
    return count


@step
def _join_companions(
    theirs: Ints, closing: Ints, weights: Floats, now: int, size: int, places: Ints, rows: Floats
) -> int:
    """Fill in the companions' features, add the places they went to from here, and count all."""
    for at in range(size):
        rows[at]["companions"] = rows[at]["companions_arrived"] = 0
        rows[at]["companions_from_here"] = 0
    were_here = 0.0
    for one in range(len(weights)):
        if weights[one] == 0 or theirs[one, now] == UNDEFINED:
            continue
        place, before, weight = theirs[one, now], theirs[one, now - 1], weights[one]
        from_here = before == places[0] or closing[one, now - 1] == places[0]
        at, were_here = 0, were_here + weight * from_here
        while at < size and places[at] != place:
            at += 1
        if at == size:
            if size == CANDIDATES or not from_here:
                continue
            places[at], size = place, size + 1
            rows[at]["companions"] = rows[at]["companions_arrived"] = 0
            rows[at]["companions_from_here"] = 0
        rows[at]["companions"] += weight / 2
        rows[at]["companions_arrived"] += weight / 2 * (place != before)
        rows[at]["companions_from_here"] += weight * from_here
    for at in range(size):
        rows[at]["companions_from_here"] /= were_here + 0.1
    rows[0]["companions_were_here"] = were_here / 2
    return size
