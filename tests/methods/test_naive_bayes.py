import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.naive_bayes import CategoricalNB

from coterie.methods.naive_bayes import naive_bayes
from coterie.methods.stays import UNDEFINED, slot_places
from reference import methods as reference

value = st.sampled_from([None, 0, 1, 2, 3])
features = st.tuples(value, value, value)


def coded(values):
    return np.array([UNDEFINED if one is None else one for one in values], int)


def online(cases):
    """The odds of places 0 to 3 for each case, from those before it."""
    known = [at for at, (place, _) in enumerate(cases) if place is not None]
    table = coded([one for _, row in cases for one in row]).reshape(-1, 3).T
    visited = np.eye(4, dtype=np.float32)[[cases[at][0] for at in known]]
    return naive_bayes(
        visited, table[:, known], table, np.searchsorted(known, np.arange(len(cases)))
    )


@given(st.lists(st.tuples(value, features), min_size=1, max_size=25))
def test_it_agrees_with_the_definition_through_undefined_mates_and_new_places(cases):
    for at, odds in enumerate(online(cases)):
        expected = reference.naive_bayes(cases[:at], cases[at][1])
        assert odds == pytest.approx([expected.get(place, 0) for place in range(4)], rel=1e-4)


def test_online_it_agrees_with_scikit_learn_fitted_on_the_same_slots():
    random, first = np.random.default_rng(0), 120
    places = random.integers(0, 4, 200)
    table = (places + random.choice([0, 0, 1, 2], (3, 200))) % [[7], [4], [5]]
    found = naive_bayes(
        np.eye(4, dtype=np.float32)[places], table, table[:, first:], np.arange(first, 200)
    )
    for at, odds in enumerate(found, first):
        model = CategoricalNB(min_categories=[6, 4, 5]).fit(table.T[:at], places[:at])
        np.testing.assert_allclose(odds, model.predict_proba(table.T[[at]])[0], rtol=1e-4)


def test_a_slots_place_has_most_of_its_time_and_more_than_the_share():
    rows = [
        (0, 0, 5, 500),
        (900, 0, 5, 400),
        (0, 0, 4, 400),
        (0, 1, 4, 540),
        (0, 2, 9, 900),
        (900, 2, 8, 900),
    ]
    stays = pl.DataFrame(rows, ["time", "user", "place", "amount"], orient="row")
    assert slot_places(stays, 1800, 0.3).rows() == [(0, 0, 5), (0, 2, 8)]
