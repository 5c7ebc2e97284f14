"""Each row's highest cells."""

import numpy as np

from coterie.methods.arrays import Floats, Ints, Matrix
from coterie.methods.compiled import compiled


def strongest(table: Matrix, count: int) -> list[Ints]:
    """For each row, the other rows with its highest values. Ties go to the least."""
    ranked = ranked_columns(table, count)
    return [
        own[:size] for own, size in zip(ranked, (ranked >= 0).sum(axis=1).tolist(), strict=True)
    ]


def ranked_columns(table: Matrix, count: int) -> Ints:
    """The same as one table, padded with -1."""
    columns, values = np.asarray(table.indices, np.int32), np.asarray(table.data, float)
    return _ranked(table.indptr.astype(np.int64), columns, values, count)


@compiled
def _ranked(bounds: Ints, columns: Ints, values: Floats, count: int) -> Ints:
    ranked, best = np.full((len(bounds) - 1, count), -1, np.int32), np.empty(count)
    for row in range(len(ranked)):
        own, size = ranked[row], 0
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
    return ranked
