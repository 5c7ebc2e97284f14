"""Groups' usual times in words.

Group 0 has two slots of half an hour on Mondays and Wednesdays, and one on Wednesdays after them:

>>> start, weekdays = np.array([36_000, 37_800, 39_600]), np.array([0b101, 0b101, 0b100])
>>> usual_times(np.zeros(3, int), weekdays, start, np.full(3, 1800))
[['mon 10:00-11:00', 'wed 10:00-11:30']]
"""

from itertools import pairwise

import numpy as np

from coterie.coding import order_of
from coterie.durations import DAY
from coterie.numerics.arrays import Ints, run_starts
from coterie.setting_texts import WEEKDAYS

# Longer than a day, so that a span which ends at midnight does not run on into the next.
_STRIDE = 2 * DAY


def usual_times(group: Ints, weekdays: Ints, start: Ints, length: Ints) -> list[list[str]]:
    """For each group in order, its slots joined into spans. `weekdays` are bits from Monday's."""
    row, day = np.nonzero(weekdays[:, None] >> np.arange(7) & 1)
    starts = (group[row] * np.int64(7) + day) * _STRIDE + start[row]
    order = order_of(starts)
    starts, ends = starts[order], np.maximum.accumulate((starts + length[row])[order])
    first = np.flatnonzero(starts > np.append(-1, ends[:-1]))
    starts, ends = starts[first], np.maximum.reduceat(ends, first)
    owner, in_week = np.divmod(starts, 7 * _STRIDE)
    spans, span = np.unique(in_week * _STRIDE + ends % _STRIDE, return_inverse=True)
    texts = [
        f"{WEEKDAYS[code // _STRIDE**2]} {_hh_mm(code // _STRIDE)}-{_hh_mm(code)}"
        for code in spans.tolist()
    ]
    words = [texts[at] for at in span.tolist()]
    return [words[at:stop] for at, stop in pairwise([*run_starts(owner).tolist(), len(words)])]


def _hh_mm(code: int) -> str:
    return f"{code % _STRIDE // 3600:02}:{code // 60 % 60:02}"
