from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import coterie
from coterie.durations import DAY, HOUR, WEEK
from coterie.groups.socialdbc.attendance import NumberedVisits, attendance
from coterie.groups.socialdbc.density import Thresholds
from coterie.groups.socialdbc.pooled import Pool, pooled_groups
from coterie.groups.socialdbc.recurring import recurring_groups
from coterie.groups.socialdbc.sessions import session_groups
from coterie.groups.socialdbc.visits import DayVisits, Slotting
from coterie.numerics.arrays import matrix
from reference import methods as reference
from reference.sessions import session_groups as plain_session_groups
from reference.stays import stays_of
from samples import MONDAY, member_sets
from trios import TRIOS, saved, text

SLOT = 1800
USUAL = Thresholds(0.5, 3, 3, 2)
thresholds = st.builds(
    Thresholds,
    st.sampled_from([0.2, 0.5, 0.7]),
    st.integers(1, 3),
    st.integers(2, 3),
    st.integers(1, 4),
)


def sessions_of(visits, limits=USUAL):
    """Each visit is a time, a user and a place. Nothing is a visit at place 9."""
    stays, users = stays_of([(*visit, SLOT) for visit in visits]), max(v[1] for v in visits) + 1
    numbers, places = np.arange(users, dtype=np.int32), np.arange(10)
    days = [NumberedVisits(DayVisits(one), one.day % 7, numbers, places) for one in stays]
    slotting, nobody = Slotting(np.full(10, SLOT), SLOT * (places == 9)), np.empty(0, int)
    table = attendance(days, slotting, matrix(nobody, nobody, True, (users, 10)))
    by_place = np.full(10, limits.epsilon), np.full(10, limits.min_joint_visits)
    return table, session_groups(table, *by_place, limits.min_group_size, limits.min_points)


def found(visits, limits=USUAL):
    groups = recurring_groups(*sessions_of(visits, limits))
    rows = [np.flatnonzero(row).tolist() for row in groups.members.toarray()]
    return sorted(zip(rows, groups.all_met.tolist(), strict=True))


DAYS = [7 * week + day for week in range(6) for day in (0, 1, 3)]
records = st.lists(st.text("HHHHE?", min_size=18, max_size=18), min_size=3, max_size=9)


def as_visits(records):
    """On each of DAYS a user is Here, Elsewhere or unobserved. One more is always elsewhere."""
    return [
        (day * DAY, user, 0 if where == "H" else 9)
        for user, own in enumerate([*records, "E" * len(DAYS)])
        for day, where in zip(DAYS, own, strict=True)
        if where != "?"
    ]


def plain_groups(records, limits):
    groups = []
    weekdays = [{day for day in DAYS if day % 7 == first} for first in (0, 1, 3)]
    for days in [*weekdays, set(DAYS)]:
        came, observed = (
            [
                {d for d, where in zip(DAYS, own, strict=True) if where in kinds} & days
                for own in records
            ]
            for kinds in ("H", "HE")
        )
        least = max(limits.min_joint_visits, len(DAYS) // 4 * (days == set(DAYS)))
        regulars = [user for user, own in enumerate(came) if len(own) >= least]
        groups += plain_session_groups(came, observed, regulars, limits)
    return groups


@settings(max_examples=150)
@given(records, thresholds)
def test_the_groups_of_sessions_agree_with_the_definition(records, thresholds):
    table, groups = sessions_of(as_visits(records), thresholds)
    users = table.user[table.visitor[groups.rows]].tolist()
    members = [sorted(users[first:stop]) for first, stop in pairwise(groups.bounds)]
    assert members == plain_groups(records, thresholds)


@settings(max_examples=50)
@given(records, thresholds)
def test_a_recurring_group_is_exactly_that_of_one_session(records, thresholds):
    of_sessions = plain_groups(records, thresholds)
    assert all(members in of_sessions for members, _ in found(as_visits(records), thresholds))


def weekly(users, place, days, hour):
    """With someone who is seen every day."""
    return [(day * DAY, max(users) + 20, 9) for day in range(28)] + [
        (w * WEEK + d * DAY + hour * HOUR, u, place) for w in range(4) for d in days for u in users
    ]


def test_overlapping_classes_are_groups():
    visits = weekly(range(6), 0, (0, 2), 10) + weekly(range(4, 9), 1, (1,), 14)
    assert found(visits) == [(list(range(6)), 8), (list(range(4, 9)), 4)]


def test_a_crowd_of_thousands_is_one_group_without_a_table_of_its_pairs():
    assert found(weekly(range(20_000), 0, (0,), 10)) == [(list(range(20_000)), 4)]


def test_two_clubs_that_book_one_room_on_different_days_are_both_found():
    visits = weekly(range(6), 0, (0, 3), 19) + weekly(range(6, 12), 0, (1, 4), 19)
    assert found(visits) == [(list(range(6)), 8), (list(range(6, 12)), 8)]


@pytest.mark.parametrize("days", [2, 3, 7, 28])
def test_those_who_meet_by_chance_in_a_canteen_are_no_group(days):
    random = np.random.default_rng(days)
    slots = random.integers(24, 30, (days, 200))
    visits = [(day * DAY + slot * SLOT, user, 0) for (day, user), slot in np.ndenumerate(slots)]
    limits = Thresholds(0.6, 2, 3, 2)
    assert len(sessions_of(visits, limits)[1].booking) >= 4
    assert found(visits, limits) == []


@pytest.mark.parametrize(
    ("days", "hour", "times"),
    [(12, 10, 7), (5, 10, 5), (3, 18, 3), (12, 2, 7), (70, 23, 7)],
)
def test_trios_who_meet_every_day_are_groups(tmp_path, days, hour, times):
    starts = [MONDAY + day * DAY + hour * HOUR for day in range(days)]
    rows = [
        (start, user, f"room-{at}", start + HOUR)
        for start in starts
        for at, trio in enumerate(TRIOS)
        for user in trio
    ]
    trace = saved(tmp_path, text(["time", "user", "place", "end"], rows))
    groups = coterie.analyze(trace, method="socialdbc").groups
    assert member_sets(groups) == TRIOS
    assert {(one.meetings.all_met, len(one.meetings.times)) for one in groups} == {(days, times)}
    assert groups[0].meetings.times[0] == f"mon {hour:02}:00-{hour + 1:02}:00"


@pytest.mark.parametrize("cut_short", [0, 1, 2, 3])
def test_a_daily_group_with_absences_is_found_at_any_time_of_its_eighth_day(cut_short):
    visits = [
        (day * DAY + slot * SLOT, user, 9 * (day == user))
        for day in range(8)
        for slot in range(5 if day < 7 else 1 + cut_short)
        for user in range(7)
    ]
    assert [members for members, _ in found(visits)] == [list(range(7))]


@pytest.mark.parametrize("days", [5, 12])
@pytest.mark.parametrize("minutes", [[0], [0, 60], [0, 30], range(0, 60, 10)], ids=str)
def test_trios_are_found_from_associations_with_no_end(tmp_path, days, minutes):
    times = [MONDAY + day * DAY + 10 * HOUR + 60 * at for day in range(days) for at in minutes]
    rows = [
        (t, user, f"room-{at}") for t in times for at, trio in enumerate(TRIOS) for user in trio
    ]
    trace = saved(tmp_path, text(["time", "user", "place"], rows))
    assert member_sets(coterie.analyze(trace, method="socialdbc").groups) == TRIOS


def test_a_trace_with_no_visit_has_no_groups():
    assert found([(0, user, 9) for user in range(3)]) == []


def test_a_trio_who_meet_every_day_in_a_busy_place_is_a_group():
    random = np.random.default_rng(0)
    trio = [(day * DAY, user, 0) for day in range(12) for user in range(3)]
    away = random.random((12, 300)) > 0.03
    others = [(day * DAY, 3 + user, 9 * gone) for (day, user), gone in np.ndenumerate(away)]
    assert found(trio + others) == [([0, 1, 2], 12)]


def test_those_who_sleep_in_one_house_are_no_group_but_their_weekly_guests_are(tmp_path):
    nights = [MONDAY + day * DAY for day in range(22)]
    rows = [(night, user, "house", night + DAY) for night in nights for user in "abcd"]
    rows += [(d + 19 * HOUR, user, "house", d + 23 * HOUR) for d in nights[::7] for user in "wxyz"]
    trace = saved(tmp_path, text(["time", "user", "place", "end"], rows))
    [group] = coterie.analyze(trace, method="socialdbc").groups
    assert (group.members, group.meetings.activity) == (list("wxyz"), "residence")


@settings(max_examples=150)
@given(
    st.lists(
        st.lists(st.sampled_from([0, 0, 0, 1, None]), min_size=6, max_size=6),
        min_size=3,
        max_size=8,
    ),
    thresholds,
    st.booleans(),
)
def test_pooled_groups_agree_with_the_definition_and_every_pair_is_close(
    whereabouts, thresholds, by_place
):
    """Each user's place in six slots, two a day."""
    sets = [
        {(slot, place) for slot, place in enumerate(own) if place is not None}
        for own in whereabouts
    ]

    def compared(user, other):
        if by_place:
            return {place for _, place in sets[user]}
        return {visit for visit in sets[user] if whereabouts[other][visit[0]] is not None}

    def distance(a, b):
        return reference.jaccard_distance(compared(a, b), compared(b, a))

    def days(a, b):
        return len({slot // 2 for slot, _ in sets[a] & sets[b]})

    user, slot, place = (
        np.array([(u, *visit) for u, own in enumerate(sets) for visit in own], int).reshape(-1, 3).T
    )
    visits, columns = matrix(user, 2 * slot + place, 1, (len(sets), 12)), np.arange(12)
    observed = np.array([[place is not None for place in own] for own in whereabouts])
    places = (matrix(user, place, 1, (len(sets), 2)) > 0).astype(int)
    extra = {"places": places} if by_place else {"slot": columns // 2, "observed": observed}
    groups = pooled_groups(Pool(visits, columns // 4, **extra), thresholds)
    expected = reference.socialdbc(range(len(sets)), distance, days, thresholds)
    assert {frozenset(group.tolist()) for group in groups} == expected
    for a, b in (pair for group in groups for pair in combinations(group, 2)):
        assert distance(a, b) <= thresholds.epsilon
        assert days(a, b) >= thresholds.min_joint_visits
