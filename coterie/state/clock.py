"""The study's clock: how far event time has come."""

import numpy as np
from numpy.typing import NDArray

from coterie.settings import DAY

# One bad row of an undirected file moves two users.
_LEAST_QUORUM = 3
_QUORUM_SHARE = 0.25


def study_clock(latest: NDArray[np.int64]) -> int | None:
    """The latest time that a quorum has reached, given the time of each user's latest event.

    The quorum is a quarter of those who were active in the day before that time or later, and
    at least three users, or most of them where there are fewer than four.

    >>> study_clock(np.array([100, 200, 300, 400, 9_000_000]))
    300
    """
    if not len(latest):
        return None
    times = np.sort(latest)
    reached = len(times) - np.searchsorted(times, times)
    recently_active = len(times) - np.searchsorted(times, times - DAY)
    least = min(_LEAST_QUORUM, len(times) // 2 + 1)
    return int(times[reached >= np.maximum(least, _QUORUM_SHARE * recently_active)][-1])
