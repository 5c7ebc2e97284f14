"""Persistence: the number of distinct intervals in which a pair met.

It tells colleagues from one long chat far better than the number of sightings does. A run of
intervals in one day counts one less than its length, or a short meeting across the hour would weigh
twice one within it.

User 0 sights user 1 nine times in one interval and once in the next, and later is sighted by them:

>>> seen = Encounters(*np.array([(0, 1, 0, 9), (0, 1, 1, 1), (1, 0, 5, 1)]).T)
>>> persistence(seen, users=2).toarray().tolist()
[[0, 2], [2, 0]]
"""

import numpy as np
from scipy import sparse

from coterie.numerics.arrays import Encounters, Ints, Matrix, matrix


def persistence(encounters: Encounters, users: int) -> Matrix:
    """Symmetric: a pair met if either sighted the other. A window's is the sum of its days'."""
    low, high, _ = meetings(encounters, users)
    upper = matrix(low, high, 1, (users, users))
    return sparse.csr_array(upper + upper.T)


def meetings(encounters: Encounters, users: int) -> tuple[Ints, Ints, Ints]:
    """The lower user, the higher user and the interval of each meeting that counts, in order."""
    low = np.minimum(encounters.user, encounters.peer).astype(np.int64)
    high = np.maximum(encounters.user, encounters.peer)
    # A spare number keeps one pair's last interval from running on into the next pair's first.
    bits = (int(encounters.interval.max(initial=0)) + 1).bit_length()
    codes = np.sort((low * users + high) << bits | encounters.interval)
    codes = codes[np.diff(codes, prepend=-1) != 0]
    follows = np.diff(codes, prepend=-2) == 1
    codes = codes[~follows | np.append(False, follows)[:-1]]
    low, high = np.divmod(codes >> bits, max(users, 1))
    return low, high, codes & (2**bits - 1)
