"""Spectral clustering on the symmetric normalised Laplacian (Nguyen et al. 2017, section 4.2.1)."""

import warnings

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from coterie.methods.arrays import NOISE, Floats, Ints, Matrix, groups_of

_DENSE_USERS = 1000
_RESTARTS = 10
_MOST_GROUPS_FOUND = 128


def spectral_clustering(similarity: Matrix, k: int | None, seed: int) -> Ints:
    """Label each user. Without `k`, take it from the widest gap between eigenvalues.

    Users who are similar to no one are noise. So are the smallest components when there are more
    than k of them, since nothing could say which to join.
    """
    labels = np.full(similarity.shape[0], NOISE)
    components = groups_of(connected_components(similarity, directed=False)[1])
    components = sorted(components, key=len, reverse=True)[:k]
    if not components:
        return labels
    users = np.concatenate(components)
    wanted = k or max(len(components), min(len(users) // 3, _MOST_GROUPS_FOUND)) + 1
    spectra = [_spectrum(similarity[part][:, part], wanted, seed) for part in components]
    values = np.concatenate([values for values, _ in spectra])
    order = np.argsort(-values, kind="stable")[:wanted]
    k = min(k or _widest_gap(values[order], len(components)), len(users))
    vectors: Matrix = sparse.block_diag([sparse.csr_array(own) for _, own in spectra], "csr")
    points = vectors[:, order[:k]].toarray()
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        labels[users] = KMeans(k, n_init=_RESTARTS, random_state=seed).fit_predict(points)
    return labels


def _spectrum(similarity: Matrix, count: int, seed: int) -> tuple[Floats, Floats]:
    """The top eigenpairs of one component's normalised similarity: its Laplacian's lowest.

    Taken a component at a time, because Lanczos's method can miss a repeated eigenvalue.
    """
    size = similarity.shape[0]
    count = min(count, size)
    scale = sparse.diags_array(1 / np.sqrt(similarity.sum(axis=1)))
    normalised = scale @ similarity @ scale
    if size <= max(_DENSE_USERS, 4 * count):
        return linalg.eigh(normalised.toarray(), subset_by_index=(size - count, size - 1))
    start = np.random.default_rng(seed).standard_normal(size)
    return eigsh(normalised, count, which="LA", v0=start, tol=1e-6)


def _widest_gap(descending: Floats, components: int) -> int:
    """The gap after the first eigenvalue is no choice, unless there is nothing else to choose."""
    gaps = -np.diff(np.maximum(descending, 0))
    least = max(components, 2)
    if len(gaps) < least or not gaps[least - 1 :].any():
        return components
    return least + int(np.argmax(gaps[least - 1 :]))
