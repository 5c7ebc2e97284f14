"""Which of yesterday's groups each of today's continues."""

import numpy as np

from coterie.methods.arrays import Matrix, overlaps

_LEAST_JACCARD = 0.3


def continuations(before: Matrix, after: Matrix) -> dict[int, int]:
    """Pair rows of `after` with rows of `before`, one to one, the most alike first."""
    rows, columns, _, jaccard = overlaps(after, before)
    matched: dict[int, int] = {}
    continued: set[int] = set()
    for pair in np.lexsort((columns, rows, -jaccard)):
        new, old = int(rows[pair]), int(columns[pair])
        if jaccard[pair] >= _LEAST_JACCARD and new not in matched and old not in continued:
            matched[new] = old
            continued.add(old)
    return matched
