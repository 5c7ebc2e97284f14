"""Encounters with temporal correlations similarity (Nguyen et al. 2017, section 4.1.2).

Two users are alike when they sight the same third people in the same intervals. A pair who meet
only each other therefore have a similarity of 0.
"""

import numpy as np
from scipy import sparse

from coterie.methods.arrays import Encounters, Matrix, matrix


def gram(encounters: Encounters, users: int) -> Matrix:
    """Dot products of the ETC matrix's rows. That of a window is the sum of its days'."""
    cells = encounters.interval.astype(np.int64) * users + encounters.peer
    distinct, columns = np.unique(cells, return_inverse=True)
    etc = matrix(
        encounters.user, columns, encounters.count.astype(np.int64), (users, len(distinct))
    )
    return sparse.csr_array(etc @ etc.T)


def etcs(products: Matrix) -> Matrix:
    """The cosine of each pair of rows, with nothing on the diagonal."""
    squares = products.diagonal()
    scale = sparse.diags_array(1 / np.sqrt(np.maximum(squares, 1)))
    others = products - sparse.diags_array(squares, dtype=products.dtype)
    return sparse.csr_array(scale @ others @ scale)
