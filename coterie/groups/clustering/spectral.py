"""Spectral clustering on the symmetric normalised Laplacian (Nguyen et al. 2017, section 4.2.1).

The eigenvectors of its k lowest eigenvalues give each user a point, which is scaled to unit length.
k-means clusters the points. In a large study with clear groups, a random sketch stands in for the
eigenvectors.

>>> from scipy import sparse
>>> two_triangles = sparse.csr_array(np.kron(np.eye(2), 1 - np.eye(3)))
>>> sorted(group.tolist() for group in groups_of(spectral_clustering(two_triangles, 2, seed=0)))
[[0, 1, 2], [3, 4, 5]]
"""

import numpy as np
from scipy import linalg
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh

from coterie.groups.clustering.k_means import k_means, local_k_means
from coterie.numerics.arrays import NOISE, Floats, Ints, Matrix, groups_of, rows_of, scaled
from coterie.numerics.compiled import compiled
from coterie.numerics.ranking import strongest_ties

_DENSE_USERS, _TOLERANCE = 1000, 1e-4
_POINTS_FOR_EIGENVECTORS, _MOST_POINTS = 1_000_000, 20_000_000
"""Users times k. Past the first a sketch is tried, and past the second nothing else is feasible."""
# A sketch finds clusters that hold this much of the weight as well as eigenvectors do.
_CLEAR_SHARE = 0.55
_TIES, _SKETCH_VECTORS, _SMOOTHING_STEPS = 50, 64, 6


def spectral_clustering(similarity: Matrix, k: int, seed: int) -> Ints:
    """Label each user with one of k clusters, given symmetric similarities.

    Users who are similar to no one are noise. So are the smallest components when there are more
    than k of them, since nothing could say which to join.
    """
    labels = np.full(similarity.shape[0], NOISE)
    components = _components(similarity)[:k]
    if not components:
        return labels
    users = np.concatenate(components)
    k = min(k, len(users))
    if len(users) * k > _POINTS_FOR_EIGENVECTORS:
        in_order = np.sort(users)
        labels[in_order], share_inside = _sketched(similarity, in_order, k, seed)
        if share_inside >= _CLEAR_SHARE or len(users) * k > _MOST_POINTS:
            return labels
    spectra = [_spectrum(_among(similarity, part), k, seed) for part in components]
    top = np.argsort(-np.concatenate([values for values, _ in spectra]), kind="stable")[:k]
    points = _eigenvectors([vectors for _, vectors in spectra], top)
    labels[users] = k_means(_unit(points), k, seed)
    return labels


def _sketched(similarity: Matrix, users: Ints, k: int, seed: int) -> tuple[Ints, float]:
    """These users' labels, and the share of their ties' weight that lies within the clusters."""
    is_thin = similarity.nnz <= 2 * _TIES * len(users)
    thinned = _among(similarity if is_thin else strongest_ties(similarity, _TIES), users)
    # Weak ties are most of the cost, and matter only if the strong ones leave too many parts.
    ties = thinned if len(_components(thinned)) <= k else _among(similarity, users)
    labels = local_k_means(_unit(_sketch(ties, seed)), ties, k)
    inside = labels[rows_of(ties)] == labels[ties.indices]
    return labels, float(ties.data @ inside / ties.data.sum())


def _components(similarity: Matrix) -> list[Ints]:
    """The largest first."""
    # The matrix is symmetric, and this way SciPy makes no transposed copy of it.
    components = groups_of(connected_components(similarity, connection="strong")[1])
    return sorted(components, key=lambda part: (-len(part), part[0]))


def _among(similarity: Matrix, users: Ints) -> Matrix:
    """The users are in order."""
    return similarity if len(users) == similarity.shape[0] else similarity[users][:, users]


def _unit(points: Floats) -> Floats:
    return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True))


def _eigenvectors(parts: list[Floats], chosen: Ints) -> Floats:
    """Some columns of the matrix that has these parts along its diagonal."""
    blocks, first = [], 0
    for vectors in parts:
        own = (chosen >= first) & (chosen < first + vectors.shape[1])
        blocks.append(np.zeros((len(vectors), len(chosen)), vectors.dtype))
        blocks[-1][:, own] = vectors[:, chosen[own] - first]
        first += vectors.shape[1]
    return np.concatenate(blocks)


def _sketch(similarity: Matrix, seed: int) -> Floats:
    """In place of k eigenvectors, a few random ones, smoothed (Macgregor 2023)."""
    scale, shape = _scale(similarity).astype(np.float32), (similarity.shape[0], _SKETCH_VECTORS)
    points = np.random.default_rng(seed).standard_normal(shape, np.float32)
    weights = similarity.indptr, similarity.indices, np.asarray(similarity.data, float)
    for _ in range(_SMOOTHING_STEPS):
        points = 0.75 * _normalised_product(*weights, scale, points) + 0.25 * points
    return points


def _scale(similarity: Matrix) -> Floats:
    return np.asarray(1 / np.sqrt(similarity.sum(axis=1)))


@compiled
def _normalised_product(
    bounds: Ints, columns: Ints, values: Floats, scale: Floats, points: Floats
) -> Floats:
    product = np.zeros(points.shape, np.float32)
    for row in range(len(points)):
        for cell in range(bounds[row], bounds[row + 1]):
            column = columns[cell]
            weight = np.float32(values[cell]) * scale[row] * scale[column]
            for axis in range(points.shape[1]):
                product[row, axis] += weight * points[column, axis]
    return product


def _spectrum(similarity: Matrix, count: int, seed: int) -> tuple[Floats, Floats]:
    """The top eigenpairs of one component's normalised similarity: its Laplacian's lowest.

    Taken a component at a time, because Lanczos's method can miss a repeated eigenvalue.
    """
    size = similarity.shape[0]
    count = min(count, size)
    normalised = scaled(similarity, _scale(similarity))
    if size <= max(_DENSE_USERS, 4 * count):
        return linalg.eigh(normalised.toarray(), subset_by_index=(size - count, size - 1))
    start = np.random.default_rng(seed).standard_normal(size, np.float32)
    normalised, basis = normalised.astype(np.float32), count + max(count // 2, 20)
    return eigsh(normalised, count, which="LA", v0=start, ncv=basis, tol=_TOLERANCE)
