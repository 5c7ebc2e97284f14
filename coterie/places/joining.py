"""Joins places into sets whose links mix, in rounds of pairs.

The pair with the most links for their sizes comes first, so a small building is whole before it
meets a large neighbour.
"""

import numpy as np
from scipy import sparse

from coterie.numerics.arrays import Bools, Floats, Ints, Matrix, best_in_rows, matrix, rows_of

# Links between two sets, over the geometric mean of those within each. It is 1 if they mix fully.
_MIXED = 0.3
# Few links are given the benefit of so many standard errors: a split building costs the most.
_ERRORS = 2
# Along a corridor only neighbours trade devices, but each has this share of the other's links.
_CLOSE, _FEW = 0.2, 4


def joined(links: Matrix, expected: Floats, labels: Ints, fixed: Bools) -> Ints:
    """New labels for sets of places, each of which is labelled with one of its places.

    A set with fewer links than its places have `expected` is taken to have the rest within itself.
    Two sets that both have a `fixed` place stay apart.
    """
    size, volume = len(labels), np.maximum(links.sum(axis=1), expected)
    place, peer, weight = rows_of(links), links.indices, links.data.astype(float)
    close = weight >= np.maximum(_CLOSE * np.maximum(volume[place], volume[peer]), _FEW)
    sets, inner = np.arange(size), np.zeros(size)
    while True:
        apart = labels[place] != labels[peer]
        inner += np.bincount(place[~apart], weight[~apart], size)
        place, peer, weight, close = (own[apart] for own in (place, peer, weight, close))
        between, spread, are_close = _between(place, peer, weight, close, labels)
        one, other, outer = rows_of(between), between.indices, between.sum(axis=1)
        missing = np.bincount(labels, expected, size) - outer
        within = np.maximum(np.bincount(labels, inner, size), missing)
        # A set's links within itself lack those from each place to itself, one in so many.
        places = np.maximum(np.bincount(labels, minlength=size), 1)
        seen = np.where(places > 1, 1 - 1 / places, 1)
        # One antenna that is heard in two buildings does not make them one.
        count = np.where(places[one] > 1, spread / seen[one], between.data)
        whole, most = within / seen, count + _ERRORS * np.sqrt(np.maximum(count, 0) + 1)
        mixed = (within[one] <= within[other]) & (most**2 >= _MIXED**2 * whole[one] * whole[other])
        is_fixed, total = np.bincount(labels, fixed, size) > 0, within + outer
        # With two antennas a building, one that is heard next door is as close as a corridor's.
        are_close &= np.maximum(places[one], places[other]) > 2
        allowed = (mixed | are_close) & ~(is_fixed[one] & is_fixed[other])
        scores = matrix(
            one, other, allowed * between.data / (total[one] * total[other]), links.shape
        )
        scores = sparse.csr_array(scores.maximum(scores.T))
        partner, score = best_in_rows(scores, scores.data)
        if not (mutual := (score > 0) & (partner[partner] == sets)).any():
            return labels
        labels = np.where(mutual, np.minimum(partner, sets), sets)[labels]


def _between(
    place: Ints, peer: Ints, weight: Floats, close: Bools, labels: Ints
) -> tuple[Matrix, Floats, Bools]:
    """The links from each set to each other, with two values for each of those cells.

    They are the links beyond what one place of the set accounts for, and whether any are close.
    """
    shape = len(labels), len(labels)
    # As the imaginary part, a second value is summed along with the first.
    by_place = matrix(place, labels[peer], weight + 1j * close, shape)
    cells, own = (labels[rows_of(by_place)], by_place.indices), by_place.data
    sums, squares = (matrix(*cells, values, shape) for values in (own, own.real**2))
    count = sums.data.real
    between: Matrix = sparse.csr_array((count, sums.indices, sums.indptr), shape)
    return between, count - squares.data / count, sums.data.imag > 0
