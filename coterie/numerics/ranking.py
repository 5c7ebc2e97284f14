"""Each row's highest cells."""

import numpy as np
from scipy import sparse

from coterie.numerics.arrays import Floats, Ints, Matrix, matrix
from coterie.numerics.compiled import compiled


def strongest(table: Matrix, count: int) -> list[Ints]:
    """For each row, the other rows with its highest values. Ties go to the least."""
    ranked = _highest(table, count)[0]
    sizes = (ranked >= 0).sum(axis=1).tolist()
    return [own[:size] for own, size in zip(ranked, sizes, strict=True)]


def strongest_ties(similarity: Matrix, count: int) -> Matrix:
    """Thin a matrix to the pairs in which either user is among the other's `count` strongest."""
    return mutual(*_highest(similarity, count))


def mutual(others: Ints, values: Floats) -> Matrix:
    """The symmetric matrix of each user's chosen `others`, which are padded with -1."""
    filled = others >= 0
    ties = matrix(np.nonzero(filled)[0], others[filled], values[filled], (len(others),) * 2)
    return sparse.csr_array(ties.maximum(ties.T))


def _highest(table: Matrix, count: int) -> tuple[Ints, Floats]:
    """Columns, padded with -1, and their values."""
    columns, values = np.asarray(table.indices, np.int32), np.asarray(table.data, float)
    return _ranked(table.indptr.astype(np.int64), columns, values, count)


@compiled
def _ranked(bounds: Ints, columns: Ints, values: Floats, count: int) -> tuple[Ints, Floats]:
    shape = (len(bounds) - 1, count)
    ranked, highest = np.full(shape, -1, np.int32), np.empty(shape)
    for row in range(len(ranked)):
        own, best, size = ranked[row], highest[row], 0
        for cell in range(bounds[row], bounds[row + 1]):
            column, value, at = columns[cell], values[cell], size
            if column == row:
                continue
            while at and (value > best[at - 1] or (value == best[at - 1] and column < own[at - 1])):
                if at < count:
                    own[at], best[at] = own[at - 1], best[at - 1]
                at -= 1
            if at < count:
                own[at], best[at], size = column, value, min(size + 1, count)
    return ranked, highest
