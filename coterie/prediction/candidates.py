"""Shortlists the few places among which `auto` decides, out of all that a user has been to.

An option's promise is its share of this slot on other days. The less often the user has been where
they are at this time, the more their other habits add. A steady night thus has one candidate.
"""

from coterie.numerics.arrays import Floats, Ints
from coterie.numerics.fused import step
from coterie.prediction.habits import ALL, EVERY_DAY, LAST_HOURS, LIKE_DAYS, Habits
from coterie.prediction.history import NOWHERE

FROM_HABIT = 6
CANDIDATES = 8
"""With those that only companions suggest."""
_LEAST_PROMISE = 0.03


@step
def shortlist(
    habits: Habits,
    slot: int,
    moves: Floats,
    here: int,
    last: int,
    days_here: int,
    promises: Floats,
    chosen: Ints,
) -> int:
    """Put the most promising options in `chosen`, and return how many there are.

    `slot` is a row of the habits' tables, `moves` are those from `here`, and `promises` is room to
    work in. The first are `here` and the `last` main place. Ties go to the place visited first.
    """
    every, like = habits.at_slot[slot, EVERY_DAY], habits.at_slot[slot, LIKE_DAYS]
    ever, hours = habits.any_time[EVERY_DAY], habits.any_time[LAST_HOURS]
    doubt = min(3 / (1 + days_here), 1.0)
    of_every, of_like = 0.5 / (every[ALL] + 1e-6), 0.5 / (like[ALL] + 1e-6)
    of_moves, of_ever = doubt / (moves[ALL] + 1e-6), 0.5 * doubt / (ever[ALL] + 1e-6)
    of_hours = 0.25 * doubt / (hours[ALL] + 1e-30)
    chosen[0], chosen[1] = here, last
    size = sure = 1 + (last != here and last != NOWHERE)
    least = _LEAST_PROMISE
    for option in range(1, len(every) - 1):
        promise = every[option] * of_every + like[option] * of_like + moves[option] * of_moves
        promise += ever[option] * of_ever + hours[option] * of_hours
        if promise <= least or option in (here, last):
            continue
        at = min(size, FROM_HABIT - 1)
        while at > sure and promise > promises[at - 1]:
            chosen[at], promises[at] = chosen[at - 1], promises[at - 1]
            at -= 1
        chosen[at], promises[at], size = option, promise, min(size + 1, FROM_HABIT)
        if size == FROM_HABIT:
            least = promises[size - 1]
    return int(size)
