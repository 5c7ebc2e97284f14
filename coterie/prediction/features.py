"""The features from which `auto` predicts: numbers for each candidate place of each question."""

from typing import NamedTuple

import numpy as np

from coterie.durations import DAY, HOUR
from coterie.numerics.arrays import Bools, Floats, Ints
from coterie.numerics.compiled import compiled
from coterie.numerics.fused import fused, step
from coterie.places.timeline import Timeline
from coterie.prediction.candidates import CANDIDATES, shortlist
from coterie.prediction.habits import (
    ALL,
    ANY_TIME,
    AT_SLOT,
    MIDNIGHT,
    NEAR,
    Habits,
    count_days,
    learn_past,
    learn_slot,
    number_origins,
)
from coterie.prediction.history import NOWHERE, Histories, Options
from coterie.prediction.questions import FARTHEST, Calendar, Questions, Records
from coterie.prediction.social import Companions, Company, add_company, company_of

FEATURES = (
    # Is it the place last heard of, and how lately; the last main place; the one before?
    *("here", "just_heard_here", "last_main", "came_from"),
    # Its share of past slots, of those at this time, and of those beside it on like days.
    *("ever", "on_weekday", "last_days", "last_hours"),
    *("at_slot", "at_weekly_slot", "last_week", "on_like_days", "slot_before", "slot_after"),
    *("near_slot", "at_known_slot"),
    # The same, of the slots that came so long after the user was where they are now.
    *("from_here", "from_here_near_slot", "from_here_at_slot"),
    *("from_here_on_weekday", "from_here_on_like_days", "arrived_on_like_days"),
    # How crowded it usually is then, and how that compares with the last slot known.
    *("usual_crowd", "crowds_growth"),
    # The rest are the same for all of a question's candidates, but for the companions'.
    *("constant", "two_ahead", "three_ahead", "morning", "night"),
    *("heard_at_the_end", "silence", "stay", "just_moved"),
    # How often the user stays here, is here at this time, and how much the shares rest on.
    *("stays_here", "as_usual", "weeks_seen", "like_days_seen", "moves_seen", "days_here"),
    # With a lead of 0, the closeness of the companions there, of those just come, and so on.
    *("now", "companions", "companions_arrived", "companions_from_here", "companions_were_here"),
)
"""The model takes their square roots, which tell small shares apart."""
GRAIN, LARGEST = 1 / 256, 2
"""Each root is a multiple of the first, and most are at most 1."""
_ROW = np.dtype([(name, np.float32) for name in FEATURES])
_LONG_SILENCE, _LONG_STAY = 2 * DAY, 6 * HOUR
# A part of a slot or of a day stands for the places not yet seen.
_UNSEEN, _UNSEEN_DAYS = np.float32(0.25), np.float32(0.5)
_HALF, _ONE, _THREE = np.float32(0.5), np.float32(1), np.float32(3)


class Features(NamedTuple):
    """A row for each candidate, in order of user and then of question."""

    values: Floats
    """With a column for each of FEATURES."""
    places: Ints
    bounds: Ints
    """Where each user's rows for each question start, and where the last end."""


class _Case(NamedTuple):
    """One question to one user, with their days of its weekday and their like days."""

    lately: Records
    column: int
    known: int
    weekly: np.uint64
    like: np.uint64


def features(
    line: Timeline,
    calendar: Calendar,
    companions: Companions,
    crowds: Floats,
    users: Ints,
    past: Histories,
    asked: Questions,
    wanted: Bools,
) -> Features:
    """`past` is of these `users`, and `wanted` marks which questions are put to each."""
    most = np.count_nonzero(wanted) * CANDIDATES
    rows, places = np.empty(most, _ROW), np.empty(most, np.int32)
    bounds = np.empty(wanted.size + 1, np.int64)
    company = company_of(line, companions, users, asked.column[asked.lead == 0])
    room = np.empty(CANDIDATES, np.uint32), np.empty(CANDIDATES, np.float32), np.empty((2, 7))
    _fill(calendar, past, asked, wanted, company, crowds, rows, places, bounds, *room)
    _take_roots(values := rows[: bounds[-1]].view(np.float32))
    return Features(values.reshape(-1, len(FEATURES)), places[: bounds[-1]], bounds)


@compiled
def _take_roots(values: Floats) -> None:
    for at in range(len(values)):
        values[at] = np.floor(np.sqrt(values[at]) / np.float32(GRAIN) + _HALF) * np.float32(GRAIN)


@fused
def _fill(
    calendar: Calendar,
    past: Histories,
    asked: Questions,
    wanted: Bools,
    company: Company,
    crowds: Floats,
    rows: Records,
    places: Ints,
    bounds: Ints,
    chosen: Options,
    promises: Floats,
    sums: Floats,
) -> None:
    """The last three are room to work in."""
    row = 0
    for user in range(len(wanted)):
        options, heard, labels = past.options[user], past.heard[user], past.labels[user]
        any_time = np.zeros(options, ANY_TIME)
        moves = np.zeros((number_origins(any_time, heard, calendar.past), options), np.float32)
        at_slot = np.zeros((MIDNIGHT + calendar.slots_a_day + NEAR, options), AT_SLOT)
        habits = Habits(at_slot, any_time, moves)
        days = learn_past(habits, calendar, labels, heard, sums)
        own = user, habits, days, chosen, promises
        row = _of_user(
            calendar, past, asked, wanted, company, crowds, rows, places, bounds, row, *own
        )
    bounds[-1] = row


@step
def _of_user(
    calendar: Calendar,
    past: Histories,
    asked: Questions,
    wanted: Bools,
    company: Company,
    crowds: Floats,
    rows: Records,
    places: Ints,
    bounds: Ints,
    row: int,
    user: int,
    habits: Habits,
    days: tuple[np.uint64, np.uint64],
    chosen: Options,
    promises: Floats,
) -> int:
    """Write one user's rows from `row` on, and return where they end."""
    main, labels, heard = past.main[user], past.labels[user], past.heard[user]
    learned, size, last = max(calendar.past - calendar.slots_a_day, 0), 0, (-1, -1)
    for question in range(wanted.shape[1]):
        column, known = asked.column[question], asked.known[question]
        bounds[user * wanted.shape[1] + question] = row
        lately = past.lately[user, known + 1 - calendar.past]
        if not wanted[user, question] or lately["here"] == NOWHERE:
            continue
        while learned <= known:
            learn_slot(habits, calendar, main[learned], labels[learned], heard, learned)
            learned += 1
        case, own, done = _Case(lately, column, known, days[0], days[1]), rows[row:], 0
        if last[0] == column and last[1] == known:
            # Leads 1 and 0 differ only in the companions.
            done = size
            for at in range(size):
                own[at] = rows[row - size + at]
        else:
            size = _begin(habits, calendar, case, own, chosen, promises)
        for at in range(size):
            places[row + at] = past.places[user, chosen[at]]
        if asked.lead[question] == 0:
            more = add_company(company, user, column, size, CANDIDATES, places[row:], own)
            for at in range(size, more):
                chosen[at] = _option_of(past.places, user, len(habits.any_time), places[row + at])
            size = more
        _of_candidates(habits, calendar, case, own, chosen, done, size)
        for at in range(done, size):
            usual = crowds[min(places[row + at], len(crowds) - 1)]
            then, before = (
                usual[FARTHEST + column - calendar.first],
                usual[FARTHEST + known - calendar.first],
            )
            own[at]["usual_crowd"] = _evidence(then)
            own[at]["crowds_growth"] = (then + _UNSEEN_DAYS) / (then + before + _ONE)
        row, last = row + size, (column, known)
    return row


@step
def _option_of(places: Ints, user: int, options: int, place: int) -> int:
    """The last option stands for any place that the user has never been to."""
    option = 1
    while option < options - 1 and places[user, option] != place:
        option += 1
    return option


@step
def _begin(
    habits: Habits,
    calendar: Calendar,
    case: _Case,
    rows: Records,
    chosen: Options,
    promises: Floats,
) -> int:
    """Choose a question's candidates, fill in what their rows have in common, and count them."""
    lately, column, known, _, like = case
    here, last, slot = lately["here"], lately["last_main"], column - calendar.first
    at_slot, row, steps = habits.at_slot[MIDNIGHT + slot], rows[0], column - known
    moves = habits.moves[habits.any_time[here]["moves"] + steps - 1]
    was_here = habits.at_slot[MIDNIGHT + slot - steps, here]["days_heard"]
    days_here = count_days(was_here & at_slot[ALL]["days_at"])

    row["constant"], row["two_ahead"], row["three_ahead"] = 1, steps == 2, steps == 3
    # Two triangular waves, a quarter of a day apart, make the time of day a circle.
    time = slot / calendar.slots_a_day
    row["night"], row["morning"] = (2 * time - 1) ** 2, (2 * time - 1.5 + 2 * (time < 0.25)) ** 2
    row["heard_at_the_end"], row["just_moved"] = lately["at_the_end"], here != last
    row["silence"] = min(lately["silence"] * (1 / _LONG_SILENCE), 1.0)
    row["stay"] = min(lately["stay"] * (1 / _LONG_STAY), 1.0)
    row["stays_here"] = (moves[here] + _UNSEEN_DAYS) / (moves[ALL] + _ONE)
    row["as_usual"] = _share_of_days(was_here, like)
    row["days_here"], row["moves_seen"] = _evidence(days_here), _evidence(moves[ALL])
    row["weeks_seen"] = _evidence(_THREE * at_slot[ALL]["weekly"])
    row["like_days_seen"] = _evidence(_THREE * at_slot[ALL]["like_days"])
    row["now"] = row["companions"] = row["companions_arrived"] = 0
    row["companions_from_here"] = row["companions_were_here"] = 0

    chosen[0], chosen[1], size = here, last, 1 + (here != last != NOWHERE)
    size = shortlist(at_slot, habits.any_time, moves, days_here, size, chosen, promises)
    for at in range(1, size):
        rows[at] = rows[0]
    return size


@step
def _of_candidates(
    habits: Habits,
    calendar: Calendar,
    case: _Case,
    rows: Records,
    chosen: Options,
    start: int,
    stop: int,
) -> None:
    """Fill in the habits of the `chosen` from `start` up to `stop`."""
    (at_slot, any_time, _), (lately, column, known, weekly, like) = habits, case
    here, slot = lately["here"], MIDNIGHT + column - calendar.first
    origin = slot - (column - known)
    for at in range(start, stop):
        row, option = rows[at], chosen[at]
        row["here"], row["last_main"] = option == here, option == lately["last_main"]
        row["came_from"] = option == lately["came_from"]
        row["just_heard_here"] = calendar.slot / (calendar.slot + lately["silence"]) * row["here"]
        own, every = any_time[option], any_time[ALL]
        row["ever"] = own["every_day"] / (every["every_day"] + _UNSEEN)
        row["on_weekday"] = own["weekly"] / (every["weekly"] + _UNSEEN)
        row["last_days"] = own["last_days"] / (every["last_days"] + _UNSEEN)
        row["last_hours"] = own["last_hours"] / (every["last_hours"] + calendar.freshness[column])
        moves = any_time[here]["moves"] + column - known - 1
        row["from_here"] = habits.moves[moves, option] / (habits.moves[moves, ALL] + _UNSEEN)

        own, every = at_slot[slot, option], at_slot[slot, ALL]
        row["at_slot"] = own["every_day"] / (every["every_day"] + _UNSEEN)
        row["at_weekly_slot"] = own["weekly"] / (every["weekly"] + _UNSEEN)
        row["on_like_days"] = own["like_days"] / (every["like_days"] + _UNSEEN)
        row["slot_before"] = _on_like_days(at_slot, slot - 1, option)
        row["slot_after"] = _on_like_days(at_slot, slot + 1, option)
        row["at_known_slot"] = _on_like_days(at_slot, origin, option)
        row["near_slot"] = _beside(at_slot, slot, option) / (_beside(at_slot, slot, ALL) + _UNSEEN)

        there, weeks = own["days_at"], weekly & every["days_at"]
        row["last_week"] = there & weeks & ~(weeks - np.uint64(1)) != 0
        was_here = at_slot[origin, here]["days_heard"] & every["days_at"]
        row["from_here_at_slot"] = _share_of_days(there, was_here)
        row["from_here_on_weekday"] = _share_of_days(there, was_here & weekly)
        row["from_here_on_like_days"] = _share_of_days(there, was_here & like)
        arrived = there & ~at_slot[origin, option]["days_heard"]
        row["arrived_on_like_days"] = _share_of_days(arrived, like & every["days_at"])
        went, total = np.float32(0), _ONE
        for shift in range(-NEAR, NEAR + 1):
            was_here = at_slot[origin + shift, here]["days_heard"]
            went += count_days(was_here & at_slot[slot + shift, option]["days_at"])
            total += count_days(was_here & at_slot[slot + shift, ALL]["days_at"])
        row["from_here_near_slot"] = went / total


@step
def _on_like_days(at_slot: Records, slot: int, option: int) -> np.float32:
    return np.float32(
        at_slot[slot, option]["like_days"] / (at_slot[slot, ALL]["like_days"] + _UNSEEN)
    )


@step
def _beside(at_slot: Records, slot: int, option: int) -> np.float32:
    return np.float32(
        at_slot[slot - 1, option]["every_day"] + at_slot[slot + 1, option]["every_day"]
    )


@step
def _share_of_days(some: np.uint64, among: np.uint64) -> np.float32:
    return np.float32(count_days(some & among) / (count_days(among) + _UNSEEN_DAYS))


@step
def _evidence(amount: np.float32) -> np.float32:
    share = amount / (amount + _THREE)
    return np.float32(share * share)
