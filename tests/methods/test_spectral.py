import numpy as np
import pytest
from scipy import linalg, sparse
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from coterie.groups.clustering import k_means, spectral
from coterie.groups.clustering.spectral import spectral_clustering
from coterie.numerics.arrays import NOISE, groups_of


def cliques(*sizes):
    return sparse.csr_array(linalg.block_diag(*(np.ones((n, n)) - np.eye(n) for n in sizes)))


@pytest.mark.parametrize("dense_users", [0, 1000], ids=["lanczos", "dense"])
def test_it_agrees_with_the_textbook_steps(monkeypatch, dense_users):
    monkeypatch.setattr(spectral, "_DENSE_USERS", dense_users)
    noise = np.triu(np.random.default_rng(0).exponential(2, (90, 90)), 1)
    weights = 1.5 * cliques(20, 30, 40).toarray() + noise + noise.T
    scale = np.diag(weights.sum(axis=1) ** -0.5)
    points = np.linalg.eigh(np.eye(90) - scale @ weights @ scale)[1][:, :3]
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    expected = KMeans(3, n_init=10, random_state=0).fit_predict(points)
    assert adjusted_rand_score(spectral_clustering(sparse.csr_array(weights), 3, 0), expected) == 1


def test_isolated_users_and_the_smallest_of_too_many_components_are_noise():
    labels = spectral_clustering(cliques(2, 4, 1, 3), 2, 0)
    assert np.flatnonzero(labels == NOISE).tolist() == [0, 1, 6]
    assert sorted(group.tolist() for group in groups_of(labels)) == [[2, 3, 4, 5], [7, 8, 9]]


def test_no_similarity_or_too_large_a_k_gives_no_groups():
    assert groups_of(spectral_clustering(cliques(1, 1), 2, 0)) == []
    assert groups_of(spectral_clustering(cliques(3), 10, 0)) == []


@pytest.mark.parametrize("eigenvectors_up_to", [0, 10**6], ids=["sketched", "exact"])
def test_the_quick_ways_for_large_studies_find_clear_clusters(monkeypatch, eigenvectors_up_to):
    monkeypatch.setattr(spectral, "_POINTS_FOR_EIGENVECTORS", eigenvectors_up_to)
    monkeypatch.setattr(k_means, "_POINTS_FOR_RESTARTS", 0)
    weights = sparse.csr_array(cliques(5, 40, 12, 3).toarray() + 0.01 * cliques(60).toarray())
    assert sorted(map(len, groups_of(spectral_clustering(weights, 4, 0)))) == [3, 5, 12, 40]


@pytest.mark.parametrize("k", [3, 40])
def test_a_sketch_joins_whole_cliques_whose_strongest_ties_are_all_inside(monkeypatch, k):
    monkeypatch.setattr(spectral, "_POINTS_FOR_EIGENVECTORS", 0)
    weights = cliques(*[12] * 40) + 0.05 * cliques(120, 120, 240) + 0.0001 * cliques(480)
    sizes = sorted(map(len, groups_of(spectral_clustering(weights, k, 0))))
    assert sizes == ([12] * 40 if k == 40 else [120, 120, 240])


def test_faint_groups_get_eigenvectors_also_where_a_sketch_is_tried(monkeypatch):
    true, random = np.repeat(np.arange(20), 40), np.random.default_rng(0)
    ties = np.triu(random.random((800, 800)) < np.where(true == true[:, None], 0.25, 0.03), 1)
    similarity = sparse.csr_array((ties | ties.T).astype(float))
    exact = spectral_clustering(similarity, 20, 0)
    monkeypatch.setattr(spectral, "_POINTS_FOR_EIGENVECTORS", 0)
    assert (spectral_clustering(similarity, 20, 0) == exact).all()
    monkeypatch.setattr(spectral, "_MOST_POINTS", 0)
    assert (spectral_clustering(similarity, 20, 0) != exact).any()
