"""Chance, for a group with a weekly timetable: each user's trace shifted by random whole days.

That leaves people who sleep in one building every night together, and scatters a class. A weekly
timetable has only seven shifts, so the chance is worked out and not sampled.
"""

import numpy as np
from scipy.special import bdtr, chdtrc

from coterie.methods.arrays import Floats, Ints, Matrix, matrix
from coterie.methods.durations import DAY, WEEK

SHIFTS = 7
# Just above 7 ** -3, the chance that three given people keep one timetable.
_ALONE, _WITH_OTHERS = 0.005, 0.001


def coverage(timetables: list[list[int]], codes: Ints, user: Ints, users: int) -> Matrix:
    """Seven rows a timetable: how many of its sessions each user has, shifted by 0 to 6 days.

    A session's code is its place times WEEK, plus its start. `codes` and `user` pair them up.
    """
    sessions, session = np.unique(codes, return_inverse=True)
    row = np.repeat(np.arange(len(timetables)) * SHIFTS, [len(one) for one in timetables])
    place, start = np.divmod(np.concatenate(timetables)[:, None], WEEK)
    shifted = place * WEEK + (start + np.arange(SHIFTS) * DAY) % WEEK
    column = np.minimum(np.searchsorted(sessions, shifted), len(sessions) - 1)
    held = sessions[column] == shifted
    shape = (SHIFTS * len(timetables), len(sessions))
    wanted = matrix((row[:, None] + np.arange(SHIFTS))[held], column[held], 1, shape)
    return (wanted @ matrix(session, user, 1, (len(sessions), users))).tocsr()


def excess_over_chance(covered: Matrix, members: Ints) -> float | None:
    """How many more keep the timetable than shifts would leave on it, if it is beyond chance."""
    involved = np.unique(covered.indices)
    kept = covered[:, involved].toarray()
    own = np.sort(kept[0, np.searchsorted(involved, members)])
    for bar in sorted({own[0], own[len(own) // 4], own[len(own) // 2]}):
        keeps, count = kept >= bar, int((own >= bar).sum())
        odds = keeps.mean(axis=0)
        if _at_least(count, odds[odds > 0]) <= _ALONE or (
            count >= 2 * odds.sum() and _evenness(keeps.sum(axis=1), odds) <= _WITH_OTHERS
        ):
            return round(count - float(odds.sum()), 2)
    return None


def _at_least(count: int, odds: Floats) -> float:
    """The upper tail of a sum of coins, each with its own odds."""
    distribution = np.ones(1)
    for value, coins in zip(*np.unique(odds, return_counts=True), strict=True):
        heads = np.diff(bdtr(np.arange(coins + 1), coins, value), prepend=0)
        distribution = np.convolve(distribution, heads)
    return float(distribution[count:].sum())


def _evenness(counts: Ints, odds: Floats) -> float:
    """The chance that people fall on the seven shifts as unevenly as this.

    Two clubs that book one room on different days each make the other look like chance. Together
    they do not.
    """
    spread = ((counts - odds.sum()) ** 2).mean() / (odds * (1 - odds)).sum()
    return float(chdtrc(SHIFTS - 1, (SHIFTS - 1) * spread))
