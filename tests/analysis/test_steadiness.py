"""A day's groups keep to the day before's, however the events came and whatever ran first."""

import numpy as np
import polars as pl
import pytest

import measures as m
import trust
from coterie.durations import DAY, HOUR
from coterie.localtime import day_date
from coterie.results.queries import Results
from samples import MONDAY, checked, scan
from workbench import Workbench

pytestmark = pytest.mark.slow
DAYS, WINDOW = 12, 3


@pytest.fixture(scope="module")
def records():
    """Three teams of eight. Two of them mix so much that they are all but one."""
    random, team = np.random.default_rng(3), np.arange(24) // 8
    rate = np.where(team[:, None] == team, 0.5, np.where(team[:, None] + team == 1, 0.2, 0.02))
    events = [
        scan(f"u{user:02}", MONDAY + day * DAY + 2 * int(random.integers(12)) * HOUR, f"u{peer:02}")
        for day in range(DAYS)
        for user, peer in np.argwhere(np.triu(random.random((24, 24)) < rate, 1))
    ]
    both_ways = checked(events).records
    return pl.concat([both_ways, both_ways.with_columns(user="peer", peer="user")]).sort("time")


@pytest.fixture(scope="module")
def history(records):
    return list(m.dataset_of(records, window=WINDOW).history("auto"))


def members(groups):
    return [group.members for group in groups]


def test_groups_in_doubt_change_less_than_each_window_alone_would_have_them(records, history):
    dataset = m.dataset_of(records, window=WINDOW)
    days = dataset.periods.days_with_data
    alone = [members(m.find_groups(dataset.window_ending_on(day), "auto", None)) for day in days]
    steady = [members(run.groups) for run in history]
    assert 2 * trust.undone_changes(steady, 1)[0] < trust.undone_changes(alone, 1)[0]


@pytest.mark.parametrize("order", [[range(DAYS)], [[0, 1, 2], range(6, DAYS), [5], [3, 4]]])
def test_the_service_has_the_librarys_groups_after_a_rush_or_late_days(
    store, records, history, order
):
    bench, day = Workbench(store, "study", window=WINDOW, keep_up=[]), pl.col("time") // DAY
    for days in order:
        bench.feed(records.filter((day - MONDAY // DAY).is_in(list(days))))
    results = Results(store, bench.study)
    for number, run in enumerate(history[:-1]):
        own = results.grouping("auto", day_date(MONDAY // DAY + number))
        assert (own.groups, own.stability, own.changes) == (run.groups, run.stability, run.changes)
    assert results.grouping("auto").groups == history[-1].groups


def test_a_meeting_weighs_the_same_wherever_the_hour_falls():
    def weight(start):
        events = [scan(a, MONDAY + start + n, b) for a, b in ("ab", "ba") for n in (0, 60)]
        return m.dataset_of(checked(events).records).window.persistence().toarray()[0, 1]

    assert weight(3 * HOUR - 60) == weight(3 * HOUR - 1860) == 1
