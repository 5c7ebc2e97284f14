"""Gathers sets that have much the same members around the most typical of them.

>>> from scipy.sparse import csr_array
>>> sets = csr_array([[1, 1, 0, 0], [1, 1, 1, 0], [0, 0, 0, 1]])
>>> heads(sets, 0.5).tolist()
[1, 1, 2]
"""

import numpy as np

from coterie.numerics.arrays import Ints, Matrix, alike
from coterie.numerics.compiled import compiled


def heads(sets: Matrix, least_jaccard: float) -> Ints:
    """For each row, the one that heads its family.

    A set is typical by its size times its summed Jaccard index with those alike. In that order each
    that is in no family yet starts one, with all alike that are in none.
    """
    # Sessions often repeat one set, which then stands for them all. A sum of 64-bit hashes tells.
    hashes = np.random.default_rng(0).bit_generator.random_raw(sets.shape[1])
    sums = np.add.reduceat(hashes.take(sets.indices), sets.indptr[:-1])
    first, copy_of = alike(sums)
    distinct, copies = sets[first], np.bincount(copy_of)
    holders = distinct.tocsc()
    cells = distinct.indptr, distinct.indices, holders.indptr, holders.indices
    typical, _ = _gathered(*cells, copies, least_jaccard, np.arange(len(first)))
    _, head = _gathered(*cells, copies, least_jaccard, np.argsort(-typical, kind="stable"))
    return np.asarray(first[head[copy_of]])


@compiled
def _gathered(
    bounds: Ints,
    members: Ints,
    holder_bounds: Ints,
    holders: Ints,
    copies: Ints,
    least: float,
    order: Ints,
) -> tuple[Ints, Ints]:
    """How typical each set is, and its head if families are started in this order."""
    sets = len(copies)
    shared, met = np.zeros(sets, np.int64), np.zeros(sets + 1, np.int64)
    typical, head = np.zeros(sets, np.int64), np.full(sets, -1)
    for one in order:
        count, size, starts_one = 0, bounds[one + 1] - bounds[one], head[one] < 0
        for at in range(bounds[one], bounds[one + 1]):
            for held in range(holder_bounds[members[at]], holder_bounds[members[at] + 1]):
                other = holders[held]
                met[count] = other
                count += shared[other] == 0
                shared[other] += 1
        for other in met[:count]:
            jaccard = shared[other] / (size + bounds[other + 1] - bounds[other] - shared[other])
            shared[other] = 0
            if jaccard >= least:
                # Whole numbers, so that ties fall the same way on every machine.
                typical[one] += size * int(1024 * jaccard) * copies[other]
                if starts_one and head[other] < 0:
                    head[other] = one
    return typical, head
