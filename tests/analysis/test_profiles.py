"""A group's profile, against a count from the raw events."""

from collections import defaultdict

import numpy as np
import pytest

from coterie.dataset import Dataset
from coterie.groups.records import Group, Meetings
from coterie.registry.study import Study
from coterie.settings import Settings
from coterie.state.memory import MemoryState
from coterie.views.profiles import Profiler
from samples import MONDAY, association, facts, scan

USERS = [f"u{n:02}" for n in range(30)]
MEMBERS = USERS[:23]
# Over two weeks, and ending on a Tuesday morning.
HOURS = [hour for hour in range(15 * 24 + 10) if 8 <= hour % 24 < 13]


def profile_of(events, group):
    study = Study("s", Settings().changed({"window": "all", "areas": "places"}))
    window = Dataset(MemoryState.of([facts(events)], study), study).window
    return Profiler(window).profiles([group])[group.id]


def expect_week(profile, with_another):
    by_hour = [[len(with_another[hour]) for hour in HOURS if hour % 168 == at] for at in range(168)]
    assert profile.hours == [max(own, default=0) for own in by_hour]
    assert profile.totals == list(map(sum, by_hour))
    assert profile.days == list(map(len, by_hour))


def test_the_week_counts_every_day_and_both_sides_of_a_sighting():
    random, events, with_another = np.random.default_rng(0), [], defaultdict(set)
    for hour in HOURS:
        for user in USERS:
            seen = [peer for peer in USERS if peer != user and random.random() < 0.02]
            events.append(scan(user, MONDAY + 3600 * hour + int(random.integers(3600)), *seen))
            for peer in seen:
                with_another[hour] |= {user, peer} if {user, peer} <= set(MEMBERS) else set()
    profile = profile_of(events, Group("g", MEMBERS))
    assert profile.by == "scans"
    expect_week(profile, with_another)


@pytest.mark.parametrize("meetings", [None, Meetings("class", [], [], 0, None)])
def test_a_place_counts_however_small_a_part_of_the_group_is_there(meetings):
    random, events, there = np.random.default_rng(1), [], defaultdict(set)
    for hour in HOURS:
        for at, user in enumerate(USERS):
            place = "hall" if at < 11 and hour % 3 else f"room-{random.integers(30)}"
            events.append(association(user, start := MONDAY + 3600 * hour, place, end=start + 3600))
            there[hour, place] |= {user} & set(MEMBERS)
    with_another, crowds = defaultdict(set), defaultdict(list)
    for (hour, place), users in there.items():
        if len(users) > 1:
            with_another[hour] = max(with_another[hour], users, key=len)
            crowds[place].append(len(users))
    profile = profile_of(events, Group("g", MEMBERS, meetings=meetings))
    expect_week(profile, with_another)
    assert (profile.by, next(iter(profile.places)), len(profile.places)) == ("places", "hall", 5)
    for place, hours in profile.places.items():
        assert hours == len(own := crowds[place])
        assert profile.crowds[place] == (round(sum(own) / len(own), 1), max(own))
