"""DBSCAN on Jaccard distances, given as a sparse graph that one matrix product finds."""

import numpy as np
from scipy import sparse
from sklearn.cluster import DBSCAN


def labels(sets, epsilon, min_points):
    joint, sizes = (sets @ sets.T).tocoo(), np.diff(sets.indptr)
    distance = 1 - joint.data / (sizes[joint.row] + sizes[joint.col] - joint.data)
    near = distance <= epsilon
    graph = sparse.csr_array((distance[near], (joint.row[near], joint.col[near])), joint.shape)
    return DBSCAN(epsilon, min_samples=min_points, metric="precomputed").fit_predict(graph)
