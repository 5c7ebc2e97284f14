import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coterie.methods.arrays import Encounters
from coterie.methods.etcs import etcs, gram
from coterie.methods.persistence import persistence
from reference import methods as reference

USERS = 5
user = st.integers(0, USERS - 1)
tables = st.dictionaries(
    st.tuples(user, user, st.integers(0, 3)).filter(lambda cell: cell[0] != cell[1]),
    st.integers(1, 100_000),
)


def encounters(cells):
    return Encounters(
        *np.array([(*cell, n) for cell, n in cells.items()], np.int32).reshape(-1, 4).T
    )


@given(tables)
def test_etcs_agrees_with_its_definition(cells):
    found = etcs(gram(encounters(cells), USERS)).toarray()
    np.testing.assert_allclose(found, reference.etcs(cells, USERS))


@given(tables)
def test_persistence_agrees_with_its_definition(cells):
    found = persistence(encounters(cells), USERS).toarray()
    assert found.tolist() == reference.persistence(cells, USERS)


def test_a_pair_who_meet_only_each_other_have_no_etcs():
    assert etcs(gram(encounters({(0, 1, 0): 5, (1, 0, 0): 5}), 2)).nnz == 0
