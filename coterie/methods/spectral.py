"""Spectral clustering on the symmetric normalised Laplacian (Nguyen et al. 2017, section 4.2.1)."""

import warnings

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh
from threadpoolctl import threadpool_limits

from coterie.methods.arrays import NOISE, Floats, Ints, Matrix, groups_of

_DENSE_USERS = 1000
_RESTARTS = 10
_POINTS_FOR_RESTARTS, _POINTS_FOR_EIGENVECTORS = 50_000, 1_000_000
_SMOOTHING_STEPS = 6


def spectral_clustering(similarity: Matrix, k: int, seed: int) -> Ints:
    """Label each user.

    Users who are similar to no one are noise. So are the smallest components when there are more
    than k of them, since nothing could say which to join.
    """
    labels = np.full(similarity.shape[0], NOISE)
    components = groups_of(connected_components(similarity, directed=False)[1])
    components = sorted(components, key=len, reverse=True)[:k]
    if not components:
        return labels
    users = np.concatenate(components)
    k = min(k, len(users))
    if len(users) * k <= _POINTS_FOR_EIGENVECTORS:
        spectra = [_spectrum(similarity[part][:, part], k, seed) for part in components]
        top = np.argsort(-np.concatenate([values for values, _ in spectra]), kind="stable")[:k]
        vectors: Matrix = sparse.block_diag([sparse.csr_array(own) for _, own in spectra], "csr")
        points = vectors[:, top].toarray()
    else:
        points = _sketch(similarity[users][:, users], k, seed)
    labels[users] = _k_means(points / np.linalg.norm(points, axis=1, keepdims=True), k, seed)
    return labels


def _sketch(similarity: Matrix, k: int, seed: int) -> Floats:
    """In place of k eigenvectors, about log k random ones, smoothed (Macgregor 2023)."""
    normalised = _normalised(similarity)
    points = np.random.default_rng(seed).standard_normal((similarity.shape[0], 6 * k.bit_length()))
    for _ in range(_SMOOTHING_STEPS):
        points = 0.75 * (normalised @ points) + 0.25 * points
    return points


def _normalised(similarity: Matrix) -> Matrix:
    scale = sparse.diags_array(1 / np.sqrt(similarity.sum(axis=1)))
    return sparse.csr_array(scale @ similarity @ scale)


def _k_means(points: Floats, k: int, seed: int) -> Ints:
    """The best of several starts. Where they are costly, one start from a pivoted QR.

    That picks a user from each well-separated cluster (Damle, Minden and Ying 2019).
    """
    # scikit-learn takes a second to import, which the other methods should not pay.
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    size, dimensions = points.shape
    if size * k <= _POINTS_FOR_RESTARTS:
        model = KMeans(k, n_init=_RESTARTS, random_state=seed)
    elif dimensions < k:
        model = KMeans(k, n_init=1, random_state=seed)
    else:
        pivots = linalg.qr(points.T, mode="r", pivoting=True)[1][:k]
        model = KMeans(k, init=points[pivots], n_init=1)
    # The limit is set here, since scikit-learn's threads were not loaded before.
    with (
        threadpool_limits(1),
        warnings.catch_warnings(category=ConvergenceWarning, action="ignore"),
    ):
        return np.asarray(model.fit_predict(points))


def _spectrum(similarity: Matrix, count: int, seed: int) -> tuple[Floats, Floats]:
    """The top eigenpairs of one component's normalised similarity: its Laplacian's lowest.

    Taken a component at a time, because Lanczos's method can miss a repeated eigenvalue.
    """
    size = similarity.shape[0]
    count = min(count, size)
    normalised = _normalised(similarity)
    if size <= max(_DENSE_USERS, 4 * count):
        return linalg.eigh(normalised.toarray(), subset_by_index=(size - count, size - 1))
    start = np.random.default_rng(seed).standard_normal(size)
    return eigsh(normalised, count, which="LA", v0=start, tol=1e-6)
