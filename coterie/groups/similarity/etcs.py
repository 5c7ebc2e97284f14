"""Encounters with temporal correlations similarity (Nguyen et al. 2017, section 4.1.2).

Two users are alike when they sight the same third people in the same intervals. A pair who meet
only each other therefore have a similarity of 0.

Users 0 and 1 both sight user 2 in the first interval, and user 1 does so again in the second:

>>> seen = Encounters(*np.array([(0, 2, 0, 1), (1, 2, 0, 1), (1, 2, 1, 1)]).T)
>>> float(etcs(gram(seen, users=3))[0, 1].round(3))
0.707
"""

import numpy as np
from scipy import sparse

from coterie.numerics.arrays import Encounters, Matrix, matrix, scaled


def etc_matrix(encounters: Encounters, users: int) -> Matrix:
    """Sightings, with a row for each user and a column for each peer and interval that has any."""
    cells = encounters.interval.astype(np.int64) * users + encounters.peer
    met = np.zeros(cells.max(initial=0) + 1, bool)
    met[cells] = True
    numbers = np.cumsum(met, dtype=np.int32)
    counts, shape = encounters.count.astype(np.int64), (users, int(numbers[-1]))
    return matrix(encounters.user, numbers[cells] - 1, counts, shape)


def gram(encounters: Encounters, users: int) -> Matrix:
    """Dot products of the ETC matrix's rows. That of a window is the sum of its days'."""
    etc = etc_matrix(encounters, users)
    # It is symmetric, and transposing is the quickest way to put each row in order.
    return sparse.csr_array((etc @ etc.T).T)


def etcs(products: Matrix) -> Matrix:
    """Each pair's similarity: the cosine of their rows, from `gram`. The diagonal is empty."""
    squares = products.diagonal()
    cosines, own = scaled(products, 1 / np.sqrt(np.maximum(squares, 1))), np.flatnonzero(squares)
    cosines[own, own] = 0
    cosines.eliminate_zeros()
    return cosines
