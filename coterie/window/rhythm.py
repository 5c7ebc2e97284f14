"""A population's week, as working hours, nights and free time, learned from what it does.

Nothing is assumed of the clock, so a night shift, a week from Sunday to Thursday or a wrong time
zone need no hours to be set. Here people are out from 20:00 to 05:00, on five days from Sunday:

>>> out = np.roll([20 <= hour % 24 or hour % 24 < 5 for hour in range(168)], -5) * 10.0
>>> out = np.roll(np.where(np.arange(168) < 120, out, 0), 5 - 24).reshape(7, 24)
>>> spans(working_hours(out, np.ones(7, bool)))
['mon-thu,sun 20:00-05:00']
"""

import numpy as np

from coterie.numerics.arrays import Bools, Floats
from coterie.setting_texts import WEEKDAYS

_NIGHT_HOURS, _USUAL_BEDTIME = 8, 23
_LONGEST_WORKDAY = 10
_HOURS = np.arange(24)
USUAL_NIGHT = (_HOURS - _USUAL_BEDTIME) % 24 < _NIGHT_HOURS
USUAL_WORK = (np.arange(7) < 5)[:, None] & (_HOURS >= 9) & (_HOURS < 17)


def night_hours(activity: Floats) -> Bools | None:
    """The day's quietest eight hours in a row. None if they are not clearly quiet.

    Of stretches that are about as quiet, it is the one nearest to 23:00 to 07:00.
    """
    totals = _stretches(activity, _NIGHT_HOURS)
    if not 2 * totals.min() < totals.max():
        return None
    quiet = np.flatnonzero(totals <= totals.min() + 0.02 * (totals.max() - totals.min()))
    start = quiet[np.argmin(np.abs((quiet - _USUAL_BEDTIME + 12) % 24 - 12))]
    return np.asarray((_HOURS - start) % 24 < _NIGHT_HOURS)


def working_hours(out: Floats, seen: Bools) -> Bools | None:
    """By weekday and hour, from how many are `out` then. None if no hours stand out.

    They are the hours around the busiest in which over half as many are out, at most ten, on the
    days that are nearer the busiest than the quietest. Of a weekday that is not `seen`, the usual
    is assumed.
    """
    by_hour = out[seen].mean(axis=0)
    if not 2 * by_hour.min() < by_hour.max():
        return None
    # A dip for lunch does not end the day.
    level = by_hour - by_hour.min()
    busy = level > level.max() / 2
    busy |= np.roll(busy, 1) & np.roll(busy, -1)
    whole = (
        (length, np.flatnonzero(_stretches(busy, length) == length))
        for length in range(_LONGEST_WORKDAY, 0, -1)
    )
    length, starts = next(one for one in whole if len(one[1]))
    start = starts[np.argmax(_stretches(level, length)[starts])]
    shifts = (24 * np.arange(7)[:, None] + start + np.arange(length)) % (7 * 24)
    by_day = out.ravel()[shifts].sum(axis=1) - length * by_hour.min()
    most = by_day[seen].max()
    bar = min((most + by_day[seen].min()) / 2, 2 * most / 3)
    work = np.zeros(7 * 24, bool)
    work[shifts[np.where(seen, by_day > bar, USUAL_WORK.any(axis=1))]] = True
    return work.reshape(7, 24)


def spans(hours: Bools) -> list[str]:
    """Hours of the week in words. A span that passes midnight is under the day that it starts on.

    >>> spans(USUAL_WORK), spans(np.tile(USUAL_NIGHT, (7, 1)))
    (['mon-fri 09:00-17:00'], ['mon-sun 23:00-07:00'])
    """
    week, days = hours.ravel(), dict[tuple[int, int], list[int]]()
    for start in np.flatnonzero(week & ~np.roll(week, 1)).tolist():
        length = int(np.argmin(np.roll(week, -start)))
        days.setdefault((start % 24, length), []).append(start // 24)
    return [
        f"{_days(own)} {hour:02}:00-{(hour + length - 1) % 24 + 1:02}:00"
        for (hour, length), own in days.items()
    ]


def _days(days: list[int]) -> str:
    runs = np.split(days, np.flatnonzero(np.diff(days) > 1) + 1)
    return ",".join("-".join(dict.fromkeys(WEEKDAYS[at] for at in run[[0, -1]])) for run in runs)


def _stretches(by_hour: Floats, length: int) -> Floats:
    """The sum of so many hours from each, around midnight."""
    return np.asarray(by_hour[(_HOURS[:, None] + np.arange(length)) % 24].sum(axis=1))
