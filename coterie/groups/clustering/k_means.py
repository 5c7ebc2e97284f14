"""k-means on the points that spectral clustering gives the users.

>>> labels = k_means(np.array([[1, 0], [0.9, 0.1], [0, 1]]), k=2, seed=0)
>>> (labels == labels[0]).tolist()
[True, True, False]
"""

import warnings
from functools import cache

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components
from threadpoolctl import ThreadpoolController

from coterie.numerics.arrays import (
    Floats,
    Ints,
    Matrix,
    best_in_rows,
    contracted,
    matrix,
    membership_of,
    rows_of,
)
from coterie.numerics.compiled import compiled
from coterie.numerics.ranking import strongest_ties

_RESTARTS, _POINTS_FOR_RESTARTS = 10, 50_000
_TIES, _MOST_STEPS = 8, 10


def k_means(points: Floats, k: int, seed: int) -> Ints:
    """Label the points by the best of several starts or, if costly, one from a pivoted QR.

    That picks a user from each well-separated cluster (Damle, Minden and Ying 2019), and needs k
    dimensions.
    """
    # scikit-learn takes a second to import, which the other methods should not pay.
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    if len(points) * k <= _POINTS_FOR_RESTARTS:
        model = KMeans(k, n_init=_RESTARTS, random_state=seed)
    else:
        pivots = linalg.qr(points.T, mode="r", pivoting=True)[1][:k]
        model = KMeans(k, init=points[pivots], n_init=1)
    # The limit is set here, since scikit-learn's threads were not loaded before.
    with (
        _threads().limit(limits=1),
        warnings.catch_warnings(category=ConvergenceWarning, action="ignore"),
    ):
        return np.asarray(model.fit_predict(points))


# Finding the libraries that have threads takes longer than a small clustering.
_threads = cache(ThreadpoolController)


def local_k_means(points: Floats, similarity: Matrix, k: int) -> Ints:
    """k-means at a cost that does not grow with k. `similarity` may have at most k components.

    Ward's merges give the start, and a user is compared only with their strongest ties' clusters.
    """
    ties = strongest_ties(similarity, _TIES)
    labels = _merged(points, similarity, ties, k)
    for _ in range(_MOST_STEPS):
        near = (ties + sparse.eye_array(len(points), format="csr")) @ membership_of(labels).T
        distances = _distances(points, _centres(points, labels), rows_of(near), near.indices)
        former, labels = labels, best_in_rows(near, -distances)[0]
        if np.array_equal(labels, former):
            break
    return labels


def _merged(points: Floats, similarity: Matrix, ties: Matrix, k: int) -> Ints:
    """In rounds, the clusters that add least to the inertia by it join their nearest."""
    labels: Ints = np.arange(len(points))
    centres, tied = points, len(points)
    while (count := len(centres)) > k:
        # A cluster that has outgrown its users' strongest ties takes its own.
        if count * _TIES <= tied or not ties.nnz:
            ties, tied = strongest_ties(contracted(similarity, labels), _TIES), count
        one, other, size = rows_of(ties), ties.indices, np.bincount(labels)
        costs = _distances(centres, centres, one, other) / (1 / size[one] + 1 / size[other])
        nearest, saving = best_in_rows(ties, -costs)
        linked = np.flatnonzero(np.diff(ties.indptr))
        excess = count - max(k, tied // _TIES)
        joining = linked[np.argsort(-saving[linked], kind="stable")[: (excess + 1) // 2]]
        joins = matrix(joining, nearest[joining], 1, ties.shape)
        count, parent = connected_components(joins, directed=False)
        labels, one, other = parent[labels], parent[one], parent[other]
        centres = _centres(centres, parent, size)
        ties = matrix(one[one != other], other[one != other], True, (count, count))
    return labels


def _centres(points: Floats, labels: Ints, weights: Ints | int = 1) -> Floats:
    shape = int(labels.max()) + 1, len(labels)
    members = matrix(labels, np.arange(len(labels)), np.asarray(weights, np.float32), shape)
    return np.asarray(members @ points / np.maximum(members.sum(axis=1), 1)[:, None])


@compiled
def _distances(left: Floats, right: Floats, rows: Ints, columns: Ints) -> Floats:
    """Squared, between these rows of `left` and of `right`."""
    squares = np.empty(len(rows))
    for pair in range(len(rows)):
        one, other, total = left[rows[pair]], right[columns[pair]], np.float32(0)
        for axis in range(len(one)):
            total += (one[axis] - other[axis]) * (one[axis] - other[axis])
        squares[pair] = total
    return squares
