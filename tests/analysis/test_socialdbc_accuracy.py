from statistics import mean

import polars as pl
import pytest

import measures as m
from coterie.evaluation.agreement import best_match
from coterie.groups.methods import find_groups
from coterie.places.activities import Totals, infer_activities
from coterie_replay.campus import Campus
from samples import MONDAY, association, checked

pytestmark = pytest.mark.slow
CAMPUS = Campus(150, 28, 21, stable=True)


@pytest.fixture(scope="module")
def towers():
    return pl.concat(m.stream_of(CAMPUS, False))


def test_socialdbc_recovers_overlapping_groups_and_a_time_shift_destroys_them(towers):
    found = m.found_in(m.dataset_of(towers), "socialdbc")
    assert best_match(found, m.true_groups(CAMPUS))[2] >= 0.9
    assert len(m.found_in(m.dataset_of(m.time_shifted(towers, 0)), "socialdbc")) < len(found) / 10


def test_activities_are_inferred(towers):
    window = m.dataset_of(towers).window
    totals = list(map(Totals.of, window.stays()))
    names = infer_activities(totals, len(window.names), len(window.places))
    inferred = {
        (place.split("-")[0], name) for place, name in zip(window.places, names, strict=True)
    }
    usual = {("dorm", "residence"), ("office", "work"), ("hall", "lecture"), ("cafe", "break")}
    assert {pair for pair in inferred if pair[0] in dict(usual)} == usual


def test_a_lecture_and_a_coffee_break_are_found_only_each_with_its_own_settings(towers):
    def recall(kind, **options):
        groups = find_groups(m.dataset_of(towers, **options).window, "socialdbc", None)
        true = [
            own
            for g, own in zip(CAMPUS.on(0), m.true_groups(CAMPUS), strict=True)
            if g.id.startswith(kind)
        ]
        return best_match([group.members for group in groups], true)[1], groups

    (coffee, groups), (lectures, _) = recall("coffee"), recall("class")
    assert min(coffee, lectures) >= 0.9
    described = {(g.meetings.activity, g.meetings.times[0]) for g in groups}
    assert described >= {("break", "mon 15:30-15:45"), ("work", "mon 09:00-17:00")}
    assert any(kind == "lecture" and time.endswith(" 10:00-11:00") for kind, time in described)
    assert recall("coffee", places={f"cafe-{n}": "lecture" for n in range(20)})[0] < 0.7
    assert recall("coffee", activities="break:slot=30m")[0] < 0.8


@pytest.mark.parametrize(
    "options", [{}, {"days_of_week": "mon-fri"}, {"last_day": "2026-01-20"}, {"hours": "9-18"}]
)
def test_sleeping_in_one_dorm_makes_no_group(towers, options):
    groups = find_groups(m.dataset_of(towers, **options).window, "socialdbc", None)
    assert groups
    assert not [g for g in groups if g.meetings.places[0].startswith("dorm")]


def test_a_session_keeps_its_hour_across_a_clock_change():
    # 10:00 in New York: the clocks go forward after the first week.
    mondays = [MONDAY + 15 * 3600, *(MONDAY + week * 604_800 + 14 * 3600 for week in (1, 2, 3))]
    events = [
        association(user, time, "hall", end=time + 3600) for time in mondays for user in "abcde"
    ]
    dataset = m.dataset_of(checked(events).records, **m.NEW_YORK)
    [group] = find_groups(dataset.window, "socialdbc", None)
    assert (group.meetings.times, group.meetings.all_met) == (["mon 10:00-11:00"], 4)


def test_studentlifes_courses_beat_the_pooled_form_and_a_time_shift(data):
    records = m.studentlife(data)
    courses = list(m.courses(data, records["user"].unique()).values())
    found = m.found_in(m.dataset_of(records, **m.NEW_YORK), "socialdbc")
    pooled = m.found_in(m.dataset_of(records, pooling="visits", **m.NEW_YORK), "socialdbc")
    assert best_match(found, courses)[2] > best_match(pooled, courses)[2] > 0
    shifts = [m.dataset_of(m.time_shifted(records, seed), **m.NEW_YORK) for seed in range(4)]
    assert mean(len(m.found_in(shifted, "socialdbc")) for shifted in shifts) < len(found) / 10


def test_a_first_week_gives_groups_and_a_time_shift_destroys_them(towers):
    week = towers.filter(pl.col("time") < towers["time"].min() + 7 * 86_400)
    found = m.found_in(m.dataset_of(week), "socialdbc")
    assert best_match(found, m.true_groups(CAMPUS))[2] >= 0.8
    assert len(m.found_in(m.dataset_of(m.time_shifted(week, 0)), "socialdbc")) < len(found) / 10


def test_a_rolled_window_has_the_groups_of_a_new_one(towers):
    """The first days change what many places are taken for, and so how they are slotted."""
    rolled = m.dataset_of(towers, window=9)
    days = rolled.periods.days_with_data
    for day in days[:12]:
        found = find_groups(rolled.window_ending_on(day), "socialdbc", None)
    new = m.dataset_of(towers, window=9).window_ending_on(days[11])
    assert found
    assert found == find_groups(new, "socialdbc", None)
