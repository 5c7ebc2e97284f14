"""Some users' pasts, in terms of their *options*.

Those are the places that a user has been to, numbered from 1 in the order of their first visit.
Arrays over options stay small, however many places the study has. NOWHERE stands for no place.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from coterie.numerics.arrays import Bools, Ints
from coterie.numerics.compiled import compiled
from coterie.places.stays import UNDEFINED
from coterie.prediction.questions import Calendar, Records

Options: TypeAlias = NDArray[Any]
"""Unsigned, which spares compiled code a test for an index from the end."""
NOWHERE = 0
LATELY = np.dtype(
    [
        # The option last heard of, the last slot's main one, and the one before the user came here.
        *((name, np.uint32) for name in ("here", "last_main", "came_from")),
        # Whether the user was heard at the very end of the slot. The column of the last word.
        *((name, np.int32) for name in ("at_the_end", "heard_in")),
        # Seconds since that word, since the arrival, and the most ever between two words.
        *((name, np.float32) for name in ("silence", "stay", "longest_silence")),
    ],
    align=True,
)
"""What is known of a user once a slot has closed."""


class Histories(NamedTuple):
    """Each array has a row for each user."""

    places: Ints
    """The place of each option. It is UNDEFINED for NOWHERE, and for one option past the last."""
    options: Ints
    """How many there are, with those two."""
    main: Options
    """By column, the option that had most of the slot."""
    labels: Options
    """The same, but NOWHERE in slots that are not to be learned from."""
    heard: Options
    """By column, where the user had last been heard of by its end."""
    lately: Records
    """LATELY, with the calendar's `past` known, and then after each further column."""


def histories(places: Ints, closing: Ints, counted: Bools, calendar: Calendar) -> Histories:
    """From these users' rows of a timeline, as far as any question knows."""
    (users, columns), kinds = places.shape, max(places.max(initial=0), closing.max(initial=0)) + 1
    main, labels, heard = np.empty((3, users, columns), np.uint32)
    found = Histories(
        np.empty((users, min(2 * columns, kinds) + 2), np.int32),
        np.empty(users, np.int64),
        main,
        labels,
        heard,
        np.zeros((users, columns - calendar.past + 1), LATELY),
    )
    # The last cell is UNDEFINED's.
    option_of = np.zeros(kinds + 1, np.uint32)
    # A timeline skips days with no data, but a silence has gone on through them.
    nows = calendar.starts[calendar.first] + (np.arange(columns) - calendar.first) * calendar.slot
    _fill(places, closing, counted, calendar.starts, nows, calendar.past, option_of, *found)
    return found


@compiled
def _fill(
    own: Ints,
    closing: Ints,
    counted: Bools,
    starts: Ints,
    nows: Ints,
    past: int,
    option_of: Options,
    places: Ints,
    options: Ints,
    mains: Options,
    labels: Options,
    heard: Options,
    lately: Records,
) -> None:
    for user in range(len(own)):
        count, here, last, came_from = 1, NOWHERE, NOWHERE, NOWHERE
        heard_in = arrived_in = longest = 0
        for column in range(own.shape[1]):
            for place in (own[user, column], closing[user, column]):
                if option_of[place] == NOWHERE and place != UNDEFINED:
                    option_of[place], places[user, count] = count, place
                    count += 1
            main, at_the_end = option_of[own[user, column]], option_of[closing[user, column]]
            # The end of a slot is later word of the user than its main place.
            word = main if at_the_end == NOWHERE else at_the_end
            if word != NOWHERE:
                if here != NOWHERE:
                    longest = max(longest, starts[column] - starts[heard_in])
                if word != here:
                    came_from, here, arrived_in = here, word, column
                heard_in, last = column, last if main == NOWHERE else main
            mains[user, column], heard[user, column] = main, here
            labels[user, column] = main if counted[column] else NOWHERE
            if column + 1 >= past:
                row = lately[user, column + 1 - past]
                row["here"], row["last_main"], row["came_from"] = here, last, came_from
                row["at_the_end"], row["heard_in"] = at_the_end != NOWHERE, heard_in
                row["silence"] = nows[column] - starts[heard_in]
                row["stay"], row["longest_silence"] = nows[column] - starts[arrived_in], longest
        for option in range(1, count):
            option_of[places[user, option]] = NOWHERE
        places[user, NOWHERE] = places[user, count] = UNDEFINED
        options[user] = count + 1
