"""Silence by the wall clock and by stream, coverage, and senders who are off the roster."""

import random
import time
from collections import defaultdict
from contextlib import closing
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from prometheus_client.parser import text_string_to_metric_families

from coterie.durations import DAY, HOUR
from coterie.registry.records import StoredRecords
from coterie.registry.studies import Studies
from coterie.results.queries import NotReadyError
from coterie.state.stored import StoredState
from coterie.store.sqlite_store import SqliteStore
from coterie.upkeep.hearing import Hearing
from in_process import OWNER, InProcess
from samples import MONDAY, SECRET, association, scan

NOW = int(time.time())


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    store = SqliteStore(tmp_path_factory.mktemp("health") / "store.sqlite")
    with closing(store), InProcess(store, Studies(StoredRecords(store), SECRET, 2)) as service:
        yield service


def study_with(service, name, events, **settings):
    service.post(f"studies/{name}", settings)
    assert service.post(f"events?study={name}", events)["rejected"] == 0
    return service.get("health", study=name)


def states(health):
    return {
        one["user"]: (one["scans"]["state"], one["associations"]["state"])
        for one in health["people"]
    }


def roster(*names):
    return [{"device": name, "participant": name} for name in names]


def date_of(second):
    return datetime.fromtimestamp(second, UTC).date().isoformat()


def test_phones_that_all_died_three_days_ago_are_silent(service):
    events = [scan(f"u{n}", NOW - 3 * DAY - n) for n in range(10)]
    health = study_with(service, "dead", events)
    assert (health["live"], health["silent"], health["never_heard"]) == (True, 10, 0)
    assert [one["user"] for one in health["people"]] == [f"u{n}" for n in range(9, -1, -1)]
    coverage = service.get("coverage", study="dead", search=" U0 ")
    assert coverage["users"][0]["scans"][-4:] == [1, 0, 0, 0]
    scraped = service.ask("GET", "/metrics", OWNER).text
    samples = {
        (one.name, one.labels.get("state")): one.value
        for family in text_string_to_metric_families(scraped)
        for one in family.samples
        if one.labels.get("study") == "dead"
    }
    assert samples["coterie_users_reporting", "silent"] == 10
    assert samples["coterie_study_live", None] == 1
    assert 0 <= NOW - 3 * DAY - samples["coterie_last_heard_timestamp_seconds", None] < HOUR
    service.post("events?study=dead", scan("u3", NOW))
    assert service.get("health", study="dead")["silent"] == 9


def test_each_stream_is_judged_by_itself(service):
    events = [
        scan("bluetooth-off", NOW - 6 * DAY),
        association("bluetooth-off", NOW - 60, "hall"),
        association("long-stay", NOW - 2 * DAY, "dorm", end=NOW - 60),
        scan("0a:1b:2c:3d:4e:5f", NOW - 60),
        scan("left", NOW - 9 * DAY),
    ]
    rows = [
        *roster("bluetooth-off", "long-stay", "unseen"),
        {"device": "0a:1b:2c:3d:4e:5f", "participant": "well"},
        {"device": "left", "participant": "left", "last_day": date_of(NOW - 8 * DAY)},
    ]
    health = study_with(service, "streams", events, roster=rows)
    assert list(states(health).items()) == [
        ("bluetooth-off", ("silent", "heard")),
        ("unseen", ("never_heard", "never_heard")),
        ("left", ("ended", "ended")),
        ("long-stay", ("never_heard", "heard")),
        ("well", ("heard", "never_heard")),
    ]
    assert (health["silent"], health["never_heard"], health["off_roster"]) == (1, 1, [])
    found = service.get("health", study="streams", search="0A-1B-2C-3D-4E-5F")
    assert list(states(found)) == ["well"]


def test_a_recording_is_judged_by_its_own_clock_until_it_has_a_senders_token(service):
    start = MONDAY - 800 * DAY
    events = [scan("early", start), *(scan(user, start + 2 * DAY) for user in "abc")]
    health = study_with(service, "recording", events)
    assert (health["live"], health["silent"]) == (False, 1)
    service.token("recording", user="newcomer")
    health = service.get("health", study="recording")
    assert (health["live"], health["silent"], health["never_heard"]) == (True, 4, 1)
    # The years between are left out.
    assert len(service.get("coverage", study="recording")["days"]) == 4


def test_those_off_the_roster_are_shown_until_it_has_them_or_they_are_forgotten(service):
    events = [scan("Ann", NOW - 5), scan("zed", NOW - 9), scan("bob", NOW - 7), scan("ann", NOW)]
    rows = [*roster("ann"), {**roster("bob")[0], "last_day": date_of(NOW - 2 * DAY)}]
    shown = study_with(service, "typos", events, roster=rows)["off_roster"]
    assert [(one["user"], one["did_you_mean"], one["on_other_days"]) for one in shown] == [
        ("Ann", "ann", False),
        ("bob", None, True),
        ("zed", None, False),
    ]
    rows = [*roster("ann", "bob"), {"device": "Ann", "participant": "ann"}]
    service.ask("PATCH", "/api/studies/typos", json={"roster": rows}).raise_for_status()
    service.post("studies/typos/forget", {"user": "zed"})
    assert service.get("health", study="typos")["off_roster"] == []


def test_an_empty_study_has_nothing_to_say(service):
    health = service.get("health")
    assert (health["judged_at"], health["streams"], health["people"]) == (None, [], [])
    assert service.get("coverage") == {"days": [], "total": 0, "users": []}


@pytest.mark.parametrize("zone", ["Asia/Kathmandu", "America/New_York"])
def test_coverage_equals_a_count_from_the_events_in_any_order(service, zone):
    # New York's clocks changed on the sixth of these days.
    draw, name = random.Random(1), zone.partition("/")[2]
    times = draw.sample(range(MONDAY, MONDAY + 9 * DAY), 120)
    events = [scan(draw.choice("abcd"), at, "x") for at in times[:60]]
    events += [association(draw.choice("abcd"), at, "p") for at in times[60:100]]
    events += [
        association(draw.choice("abcd"), at, "p", end=at + draw.randrange(1, 30 * HOUR))
        for at in times[100:]
    ]
    events += [scan(user, MONDAY + 12 * DAY) for user in "abcd"]
    draw.shuffle(events)
    study_with(service, name, events[:50], timezone=zone)
    service.post(f"events?study={name}", events[50:])
    hours = defaultdict(set)
    for event in events:
        last = event.get("end", event["time"] + 1) - 1
        for second in (*range(event["time"], last, 600), last):
            local = datetime.fromtimestamp(second, ZoneInfo(zone))
            hours[local.date(), event["user"], event["type"]].add(local.hour)
    backend = service.backend
    [table] = backend.health.findings(backend.studies.get(name)).health.coverage_tables()
    counted = {
        (day, user, kind): count
        for day, user, *counts in table.iter_rows()
        for kind, count in zip(("scan", "association"), counts, strict=True)
        if count
    }
    assert counted == {key: len(own) for key, own in hours.items()}
    assert table.height == 4 * table["day"].n_unique()


def test_only_changed_days_are_read_again_and_a_first_reading_can_be_put_off(service):
    study_with(service, "reread", [scan("a", MONDAY + DAY * n) for n in range(20)])
    backend, hearing = service.backend, Hearing("UTC")

    def state():
        return StoredState.read(backend.store, backend.studies.get("reread"))

    with pytest.raises(NotReadyError):
        hearing.reports(state(), deadline=0)
    assert hearing.reports(state()).height == hearing.rows_read == 20
    service.post("events?study=reread", scan("b", MONDAY))
    assert (hearing.reports(state()).height, hearing.rows_read) == (21, 22)
