"""Shortlists the few places among which `auto` decides, out of all that a user has been to.

An option's promise is its share of this slot on other days. The less often the user has been where
they are at this time, the more their other habits add. A steady night thus has one candidate.
"""

import numpy as np

from coterie.numerics.arrays import Floats
from coterie.numerics.fused import step
from coterie.prediction.habits import ALL
from coterie.prediction.history import Options
from coterie.prediction.questions import Records

FROM_HABIT = 6
CANDIDATES = 8
"""With those that only companions suggest."""
_LEAST_PROMISE, _TINY = np.float32(0.04), np.float32(1e-20)
_HALF, _QUARTER = np.float32(0.5), np.float32(0.25)


@step
def shortlist(
    at_slot: Records,
    any_time: Records,
    moves: Floats,
    days_here: np.float32,
    size: int,
    chosen: Options,
    promises: Floats,
) -> int:
    """Add the most promising options to the `size` that are `chosen`, and count all.

    `at_slot` is the habits' row for the slot, `moves` are those from where the user is, and
    `promises` is room to work in. Ties go to the place that was visited first.
    """
    doubt, sure, least = np.float32(min(3 / (1 + float(days_here)), 1.0)), size, _LEAST_PROMISE
    every = _HALF / (at_slot[ALL]["every_day"] + _TINY)
    like, moved = _HALF / (at_slot[ALL]["like_days"] + _TINY), doubt / (moves[ALL] + _TINY)
    ever = _QUARTER * doubt / (any_time[ALL]["every_day"] + _TINY)
    lately = _QUARTER * doubt / (any_time[ALL]["last_hours"] + _TINY)
    left = np.float32(0)
    for option in range(len(moves)):
        promise = at_slot[option]["every_day"] * every + at_slot[option]["like_days"] * like
        promise += any_time[option]["every_day"] * ever + any_time[option]["last_hours"] * lately
        promise += moves[option] * moved
        left = promise if option == ALL else left - promise
        if promise > least and option != ALL and chosen[0] != option != chosen[sure - 1]:
            at = min(size, FROM_HABIT - 1)
            while at > sure and promise > promises[at - 1]:
                chosen[at], promises[at] = chosen[at - 1], promises[at - 1]
                at -= 1
            chosen[at], promises[at], size = option, promise, min(size + 1, FROM_HABIT)
            if size == FROM_HABIT:
                least = promises[size - 1]
        if left <= least:
            break
    return size
