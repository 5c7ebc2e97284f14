"""How many people a place usually holds at each time of the week.

A hall that empties at eleven will be left by someone who has never been there before, too.
"""

import numpy as np

from coterie.numerics.arrays import Bools, Floats, Ints
from coterie.numerics.compiled import compiled
from coterie.places.stays import UNDEFINED
from coterie.places.timeline import Timeline
from coterie.prediction.questions import FARTHEST, Calendar

_WEEKS = 4


def usual_crowds(line: Timeline, calendar: Calendar) -> Floats:
    """The mean over the last weeks, by place and by slot from FARTHEST before the calendar's day.

    The last row is empty, and stands for any place that is first heard of later.
    """
    crowds = np.zeros((line.place_count + 1, FARTHEST + calendar.slots_a_day), np.float32)
    days = calendar.days[calendar.days["weekday"] == 0][-_WEEKS:]
    for first, stop in zip(days["first"].tolist(), days["stop"].tolist(), strict=True):
        _count(line.places, line.counted, first - FARTHEST, stop, crowds)
    crowds /= max(len(days), 1)
    return crowds


@compiled
def _count(places: Ints, counted: Bools, first: int, stop: int, crowds: Floats) -> None:
    for user in range(len(places)):
        for column in range(max(first, 0), stop):
            if counted[column] and places[user, column] != UNDEFINED:
                crowds[places[user, column], column - first] += np.float32(1)
