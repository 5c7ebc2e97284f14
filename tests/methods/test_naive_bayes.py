import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie.methods.naive_bayes import naive_bayes
from coterie.methods.stays import UNDEFINED, slot_places
from reference import methods as reference

value = st.sampled_from([None, 0, 1, 2, 3])
features = st.tuples(value, value, value)


def coded(values):
    return np.array([UNDEFINED if one is None else one for one in values], int)


@given(st.lists(st.tuples(value, features), max_size=30), features)
def test_it_agrees_with_the_definition(cases, query):
    table = coded([one for _, row in cases for one in row]).reshape(-1, 3).T
    places, odds = naive_bayes(coded([place for place, _ in cases]), table, coded(query))
    assert dict(zip(places, odds, strict=True)) == pytest.approx(
        reference.naive_bayes(cases, query)
    )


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
