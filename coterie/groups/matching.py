"""How today's groups descend from yesterday's, by greedy matching on the Jaccard index.

Both are given as a row of members each. Here a group of five splits into three and two:

>>> from scipy import sparse
>>> before, after = [[1, 1, 1, 1, 1]], [[1, 1, 1, 0, 0], [0, 0, 0, 1, 1]]
>>> lineage(sparse.csr_array(before), sparse.csr_array(after))
Lineage(continued={0: 0}, merges={}, splits={0: [0, 1]})
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from coterie.numerics.arrays import Bools, Ints, Matrix, overlaps

_LEAST_JACCARD = 0.3


@dataclass(frozen=True)
class Lineage:
    """Links between two days' groups, which are known by their rows."""

    continued: dict[int, int]
    """For a group of today, the one of yesterday whose id it keeps."""
    merges: dict[int, list[int]]
    """For a group of today, the several of yesterday that it took most of."""
    splits: dict[int, list[int]]
    """For a group of yesterday, the several of today that came mostly from it."""


def lineage(before: Matrix, after: Matrix) -> Lineage:
    """Match the most alike pairs of groups first, and then find the merges and splits."""
    new, old, shared, jaccard = overlaps(after, before)
    forward: dict[int, int] = {}
    continued: dict[int, int] = {}
    close = np.flatnonzero(jaccard >= _LEAST_JACCARD)
    close = close[np.lexsort((old[close], new[close], -jaccard[close]))]
    for one, other in zip(new[close].tolist(), old[close].tolist(), strict=True):
        if one not in continued and other not in forward:
            continued[one], forward[other] = other, one
    return Lineage(
        continued,
        _gathered(new, old, 2 * shared > before.sum(axis=1)[old], forward),
        _gathered(old, new, 2 * shared > after.sum(axis=1)[new], continued),
    )


def _gathered(
    whole: Ints, part: Ints, mostly: Bools, matched: dict[int, int]
) -> dict[int, list[int]]:
    """A part that goes on as another group only overlaps the whole, and is left out."""
    parts = defaultdict(list)
    for one, piece in sorted(zip(whole[mostly].tolist(), part[mostly].tolist(), strict=True)):
        if matched.get(piece, one) == one:
            parts[one].append(piece)
    return {one: pieces for one, pieces in parts.items() if len(pieces) > 1}
