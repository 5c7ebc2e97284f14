"""Spectral clustering with scikit-learn's fastest solver and its fastest way to label."""

import warnings

from sklearn.cluster import SpectralClustering

TOLERANCES = (0.1, 0.05, 0.03, 0.01, "auto")
"""The fastest first."""


def labels(weights, k, tolerance):
    model = SpectralClustering(
        k,
        affinity="precomputed",
        eigen_solver="lobpcg",
        eigen_tol=tolerance,
        assign_labels="cluster_qr",
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore"):
        return model.fit_predict(weights)
