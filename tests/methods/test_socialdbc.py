import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from coterie.methods.recurring import recurring_groups
from coterie.methods.sessions import WEEK, attendance, session_groups
from coterie.methods.socialdbc import Thresholds
from reference import methods as reference

DAY, SLOT = 86_400, 1800
USUAL = Thresholds(0.5, 3, 3, 2)
thresholds = st.builds(
    Thresholds,
    st.sampled_from([0.2, 0.5, 0.7]),
    st.integers(1, 3),
    st.integers(2, 3),
    st.integers(1, 4),
)


def stays(visits):
    rows = [(time, user, place, SLOT) for time, user, place in visits]
    return pl.DataFrame(rows, ["time", "user", "place", "amount"], orient="row")


@settings(max_examples=150)
@given(st.lists(st.text("HHHE?", min_size=6, max_size=6), min_size=3, max_size=9), thresholds)
def test_a_sessions_groups_agree_with_the_definition(weeks, thresholds):
    """Each week a user is Here, Elsewhere or unobserved."""
    visits = [
        (week * WEEK, user, 0 if where == "H" else 1 + user)
        for user, own in enumerate([*weeks, "E"])
        for week, where in enumerate(own)
        if where != "?"
    ]

    def here(user, other):
        return {week for week in range(6) if weeks[user][week] == "H" and weeks[other][week] != "?"}

    expected = reference.socialdbc(
        [user for user, own in enumerate(weeks) if own.count("H") >= thresholds.min_joint_visits],
        lambda a, b: reference.jaccard_distance(here(a, b), here(b, a)),
        lambda a, b: len(here(a, b) & here(b, a)),
        thresholds,
    )
    table = attendance(stays(visits), SLOT, 0, thresholds.min_joint_visits)
    assert {
        frozenset(table.user[rows].tolist()) for rows in session_groups(table, thresholds)
    } == expected


def found(visits, users):
    table = attendance(stays(visits), SLOT, 0, USUAL.min_joint_visits)
    return recurring_groups(table, session_groups(table, USUAL), users)


def weekly(users, place, days, hour):
    return [
        (w * WEEK + d * DAY + hour * 3600, u, place) for w in range(4) for d in days for u in users
    ]


def test_overlapping_classes_are_groups_and_a_dorm_is_not():
    visits = weekly(range(6), 0, (0, 2), 10) + weekly(range(4, 9), 1, (1,), 14)
    groups = found(visits + weekly(range(9), 2, range(7), 3), 9)
    assert [group.members.tolist() for group in groups] == [list(range(6)), list(range(4, 9))]
    assert [group.full_meetings for group in groups] == [8, 4]
    assert groups[0].sessions == [(0, 36_000), (0, 2 * DAY + 36_000)]


def test_a_crowd_of_thousands_is_one_group_without_a_table_of_its_pairs():
    [group] = found(weekly(range(20_000), 0, (0,), 10), 20_000)
    assert np.array_equal(group.members, np.arange(20_000))
