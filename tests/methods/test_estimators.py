import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

import measures as m
from coterie.groups.estimators import BlockModel, SocialDBC
from coterie.groups.methods import find_groups
from coterie.groups.occasions import is_thin
from coterie.groups.socialdbc.density import Thresholds
from reference import methods as reference
from samples import simulated

WEIGHTS = np.kron(np.eye(2), np.full((4, 4), 10))
NAMES = list("abcdefgh")


def not_for_these(estimator):
    return {"check_clustering": "It gives coordinates, and these take weights or visits."}


@pytest.mark.filterwarnings("ignore:Most weights are below 1")
@parametrize_with_checks([BlockModel(), SocialDBC()], expected_failed_checks=not_for_these)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("k", [None, 3])
def test_the_block_model_gives_the_groups_and_confidence_of_auto(k):
    window = m.dataset_of(simulated(40, 10), seed=7).window
    assert not is_thin(window)
    model = clone(BlockModel(k, random_state=7)).fit(window.persistence())
    expected = find_groups(window, "auto", k)
    assert len(expected) > 1
    assert {tuple(window.names[user] for user in own) for own in model.groups_} == {
        tuple(group.members) for group in expected
    }
    assert model.confidence_[model.groups_[0]].round(3).tolist() in [g.confidence for g in expected]
    assert sorted(model.stability_.round(3)) == sorted(g.stability for g in expected)


@pytest.mark.parametrize(
    "weights",
    [
        WEIGHTS.tolist(),
        sparse.coo_matrix(WEIGHTS),
        pd.DataFrame(WEIGHTS, NAMES, NAMES),
        pl.DataFrame(WEIGHTS, NAMES),
    ],
)
def test_weights_may_be_lists_sparse_or_a_frame(weights):
    assert BlockModel().fit_predict(weights).tolist() == [0] * 4 + [1] * 4


@pytest.mark.parametrize(
    ("model", "weights", "message"),
    [
        (BlockModel(), WEIGHTS[:, :3], "must be square"),
        (BlockModel(), np.triu(WEIGHTS), "must be symmetric"),
        (BlockModel(), -WEIGHTS, "Negative"),
        (BlockModel(), pd.DataFrame(WEIGHTS, NAMES, NAMES[::-1]), "same order"),
        (BlockModel(k=0), WEIGHTS, "k == 0"),
        (SocialDBC(epsilon=2), WEIGHTS, "epsilon == 2"),
    ],
)
def test_bad_input_is_named(model, weights, message):
    with pytest.raises(ValueError, match=message):
        model.fit(weights)


def test_shares_in_place_of_counts_are_warned_of():
    with pytest.warns(UserWarning, match="counts of meetings"):
        BlockModel().fit(WEIGHTS / 100)


@given(
    st.lists(st.sets(st.integers(0, 5), min_size=1), min_size=3, max_size=8),
    st.sampled_from([0, 0.4, 0.7]),
)
def test_socialdbc_agrees_with_its_definition_and_labels_by_the_largest_group(sets, epsilon):
    visits = [[3 * (column in own) for column in range(6)] for own in sets]
    model = SocialDBC(epsilon, min_group_size=2).fit(visits, days=list("xxyyzz"))
    assert {frozenset(group.tolist()) for group in model.groups_} == reference.socialdbc(
        range(len(sets)),
        lambda a, b: reference.jaccard_distance(sets[a], sets[b]),
        lambda a, b: len({column // 2 for column in sets[a] & sets[b]}),
        Thresholds(epsilon, 2, 2, 2),
    )
    for user, label in enumerate(model.labels_):
        own = [at for at, group in enumerate(model.groups_) if user in group]
        assert label == max(own, key=lambda at: len(model.groups_[at]), default=-1)
