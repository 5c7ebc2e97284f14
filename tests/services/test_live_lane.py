"""Results that follow each fold, between the settled lane's runs."""

import json
import threading
import time
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace

import httpx
import msgspec
import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace
from prometheus_client import CollectorRegistry
from scipy import sparse
from scipy.stats import poisson
from threadpoolctl import threadpool_info, threadpool_limits

from coterie.durations import DAY, HOUR
from coterie.groups.block_model.model import Model, damped
from coterie.groups.block_model.network import Network
from coterie.groups.records import Group
from coterie.ingest.sink import StoreSink, align
from coterie.live.board import BoardWriter, live_space
from coterie.live.memberships import LiveMemberships, _fitted
from coterie.live.queries import Present
from coterie.live.records import Update
from coterie.localtime import instant
from coterie.metrics import LiveMetrics, WorkerMetrics
from coterie.numerics.arrays import Encounters, matrix
from coterie.numerics.threads import one_thread
from coterie.pipeline.executors import Processes
from coterie.registry.records import StoredRecords
from coterie.registry.studies import Studies
from coterie.registry.study import Enrolment
from coterie.results.queries import Results
from coterie.serialization import deserialize
from coterie.state.stored import StoredState
from coterie.state.versions import StudyVersions
from coterie.store.transaction import ConflictError
from coterie.upkeep.forgetting import forget
from coterie.window.persistence import persistence
from coterie_transport.connection import LARGEST_VALUE
from coterie_workers.live import LiveLane
from coterie_workers.live_announcing import _fitting
from coterie_workers.live_study import LiveStudy
from coterie_workers.worker import Worker
from deployments import eventually
from samples import MONDAY, SECRET, association, facts, facts_of, member_sets, scan, simulated

TEAMS = [list("abcde"), list("vwxyz")]


class Lanes:
    """Both lanes of one study, each run by hand, and a wall clock that is set by hand."""

    def __init__(self, store, **settings):
        self.store, self.studies = store, Studies(StoredRecords(store), SECRET)
        self.studies.create("study", settings)
        self.wall, self.told = time.time(), []
        self.restart()

    def restart(self):
        self.study = self.studies.get("study")
        self.results = Results(self.store, self.study)
        self.present, metrics = Present(self.results), LiveMetrics(CollectorRegistry())
        self.versions = StudyVersions(self.store, self.study.shards)
        self.lane = LiveStudy(self.store, self.study, metrics, self.told.append, lambda: self.wall)

    @property
    def digest(self):
        return StoredState.read(self.store, self.study).digest

    def post(self, events):
        own = facts(events) if isinstance(events, list) else facts_of(events)
        StoreSink(self.store).write({self.study: own})

    def settle(self):
        metrics = WorkerMetrics(CollectorRegistry())
        with closing(Worker(self.store, self.studies, metrics, pool=Processes(1))) as worker:
            while self.results.up_to_date_with() != self.digest:
                worker.round(threading.Event())

    def follow(self):
        def turn():
            self.lane.turn(self.versions.read([self.study.name])[self.study.name])
            return self.lane.following

        eventually(turn)

    def together(self):
        return member_sets(self.present.gatherings()[0].gatherings)


def meetings(teams, times):
    return [
        event
        for moment in times
        for team in teams
        for user in team
        for event in (
            scan(user, moment, *(mate for mate in team if mate != user)),
            association(user, moment, f"room-{team[1]}"),
        )
    ]


@pytest.fixture
def lanes(store):
    """Two teams that have met for 30 hours of a recording, and both lanes up to date."""
    lanes = Lanes(store, keep_up=[])
    lanes.post(meetings(TEAMS, range(MONDAY, MONDAY + 30 * HOUR, HOUR)))
    lanes.settle()
    lanes.follow()
    return lanes


def predictions_of(lanes, user=None):
    some, lane = lanes.present.predictions(user=user)
    return some.decoded(), some.total, lane


def test_four_teammates_are_together_by_the_wall_clock_until_that_is_past(store):
    lanes, crowd = Lanes(store, keep_up=[]), [f"user-{number}" for number in range(40)]
    lanes.wall = now = MONDAY + 10 * HOUR
    lanes.post([scan(user, now - 2 * HOUR) for user in crowd])
    lanes.post(meetings([crowd[:4]], range(now - 120, now, 30)))
    lanes.settle()
    assert lanes.results.gatherings().gatherings == []
    lanes.follow()
    found, lane = lanes.present.gatherings()
    assert (lanes.together(), lane, found.time.timestamp()) == ([crowd[:4]], "live", now)
    assert found.gatherings[0].place == "room-user-1"
    for lanes.wall in (now + 46 * 60, now + 3 * DAY):
        lanes.follow()
        assert lanes.together() == []
    assert any(update.dispersed == ["user-0"] for update in lanes.told)
    lanes.restart()
    lanes.follow()
    assert lanes.present.gatherings()[0].time.timestamp() == lanes.wall


def test_a_recording_replayed_into_a_live_study_has_its_own_clock_again(store):
    lanes = Lanes(store, keep_up=[])
    lanes.wall = MONDAY + 100 * DAY
    lanes.post([scan("visitor", lanes.wall)])
    lanes.follow()
    lanes.wall += HOUR
    lanes.follow()
    lanes.post(meetings(TEAMS, [MONDAY, MONDAY + HOUR]))
    lanes.settle()
    lanes.follow()
    assert lanes.together() == TEAMS


@pytest.mark.slow
def test_fold_by_fold_it_finds_what_the_settled_lane_then_does(store):
    settings = {"timezone": "Asia/Kathmandu", "hours": [6, 22]}
    lanes, records = Lanes(store, keep_up=[], **settings), simulated(120, 3, stable=True)
    start = records["time"].min() // DAY * DAY + 2 * DAY + 9 * HOUR
    lanes.post(records.filter(pl.col("time") < start))
    lanes.settle()
    lanes.follow()
    # Out of order too, so that slots which have closed are revised.
    for minute in (0, 20, 10, 40, 30, 70, 50, 60):
        first = start + 60 * minute
        lanes.post(records.filter(pl.col("time").is_between(first, first + 599)))
        lanes.follow()
    lanes.wall += 1
    (gatherings, lane), (predictions, total, _) = (
        lanes.present.gatherings(),
        predictions_of(lanes),
    )
    assert (lane, gatherings.digest, predictions.digest) == ("live", lanes.digest, lanes.digest)
    lanes.settle()
    assert lanes.present.gatherings() == (lanes.results.gatherings(), "settled")
    settled, count, lane = predictions_of(lanes)
    assert (count, settled.slot_start, lane) == (total, predictions.slot_start, "settled")
    for ours, theirs in zip(predictions.predictions, settled.predictions, strict=True):
        assert (ours.user, ours.mates, ours.baselines) == (
            theirs.user,
            theirs.mates,
            theirs.baselines,
        )
        assert ours.next == theirs.next
        assert ours.places == theirs.places
    expected = lanes.results.gatherings()
    assert gatherings.time == expected.time
    same = [one for one in gatherings.gatherings if one in expected.gatherings]
    assert len(same) >= 0.7 * len(expected.gatherings) > 5


def test_one_event_changes_only_the_predictions_that_it_concerns(lanes):
    lanes.post([association("a", MONDAY + 29 * HOUR + 60, "cafe")])
    lanes.follow()
    assert {"a"} <= {one.user for one in lanes.told[-1].predictions} <= set(TEAMS[0])
    found, _, lane = predictions_of(lanes, user="a")
    assert (lane, found.digest) == ("live", lanes.digest)
    assert "cafe" in [guess.place for guess in found.predictions[0].next[0].places]


@pytest.mark.slow
def test_a_user_who_changes_teams_is_moved_before_the_settled_lane_runs(store):
    lanes, swapped = Lanes(store, keep_up=[]), [list("bcde"), list("avwxyz")]
    lanes.post(meetings(TEAMS, range(MONDAY + 20 * HOUR, MONDAY + 26 * HOUR, HOUR)))
    lanes.settle()
    before = lanes.results.grouping("auto")
    for hours, teams in ((range(26, 28), TEAMS), (range(28, 47), swapped)):
        lanes.follow()
        lanes.post(meetings(swapped, [MONDAY + hour * HOUR for hour in hours]))
        lanes.follow()
        live, lane = lanes.present.grouping("auto", None)
        assert (member_sets(live.groups), lane) == (sorted(teams), "live")
    assert {group.id for group in live.groups} == {group.id for group in before.groups}
    assert {(change.kind, *change.users) for change in live.changes} == {
        ("join", "a"),
        ("leave", "a"),
    }
    assert lanes.present.grouping("auto", before.last_day - timedelta(1))[1] == "settled"
    lanes.restart()
    lanes.follow()
    assert lanes.present.grouping("auto", None)[0] == live
    lanes.settle()
    settled, lane = lanes.present.grouping("auto", None)
    assert (member_sets(settled.groups), settled.changes, lane) == (
        sorted(swapped),
        live.changes,
        "settled",
    )


def test_the_score_of_a_move_is_the_block_models():
    random, labels = np.random.default_rng(0), np.arange(60, dtype=np.int32) % 4
    upper = np.triu(random.poisson(np.where(labels[:, None] == labels, 6, 0.5)), 1)
    user, other = np.nonzero(upper + upper.T)
    ties = matrix(user, other, (upper + upper.T)[user, other], (60, 60))
    strength, network = ties.sum(axis=1), Network.of(ties)
    model, settled = _fitted(ties, strength, labels, 4), Model.of(network, labels)
    inside, outside = (
        density * network.totals.scale for density in (settled.density, settled.background)
    )
    others = (labels == 1) & (np.arange(60) != 0)
    seen, product = (upper + upper.T)[0, others], strength[0] * strength[others]
    odds = poisson.logpmf(seen, inside * product) - poisson.logpmf(seen, outside * product)
    score = seen.sum() * model.gain - product.sum() / strength.sum() * model.cost
    assert score == pytest.approx(odds.sum() / settled.dispersion)


def test_meetings_weigh_in_the_live_lane_as_in_the_settled_in_any_order():
    random, names = np.random.default_rng(0), [f"u{user}" for user in range(8)]
    user, interval = random.integers(0, 8, 200), random.integers(0, 12, 200)
    peer = (user + random.integers(1, 8, 200)) % 8
    past = sparse.csr_array(np.kron(np.eye(2, dtype=np.int32), 5 - 5 * np.eye(4, dtype=np.int32)))
    live, groups = LiveMemberships(past, names), [Group("a", names[:4]), Group("b", names[4:])]
    live.start_from(SimpleNamespace(groups=groups, noise=[]), 0)
    for part in np.array_split(np.arange(200), 9):
        live.meet(Encounters(user[part], peer[part], interval[part], part))
    whole = past + persistence(Encounters(user, peer, interval, user), 8)
    weights = (live._ties + live._newer).toarray()
    np.testing.assert_allclose(weights, damped(whole.toarray(), 5), atol=1e-4)


def test_a_lane_that_has_stopped_does_not_hide_a_later_settled_result(lanes):
    lanes.post([scan("a", MONDAY + 29 * HOUR - 5, "v")])
    lanes.follow()
    assert lanes.present.gatherings()[1] == "live"
    lanes.post([scan("b", MONDAY + 29 * HOUR - 5, "v")])
    lanes.settle()
    answers = (
        lanes.present.gatherings(),
        predictions_of(lanes),
        lanes.present.grouping("auto", None),
    )
    assert {(found.digest, lane) for found, *_, lane in answers} == {(lanes.digest, "settled")}


def test_a_participants_devices_count_as_one(store):
    lanes = Lanes(store, keep_up=[])
    roster = tuple(Enrolment(f"{kind}-{user}", user) for user in "abc" for kind in ("phone", "tag"))
    lanes.studies.update("study", lambda study: replace(study, roster=roster))
    lanes.restart()
    lanes.wall = now = MONDAY + 10 * HOUR
    lanes.post([scan("phone-c", now - 60)])
    align(store, lanes.study)
    lanes.follow()
    lanes.post([scan("phone-a", now, "tag-b", "stranger"), scan("phone-b", now, "tag-a")])
    lanes.post([association("tag-a", now, "lab")])
    lanes.follow()
    assert lanes.together() == [["a", "b"]]
    assert predictions_of(lanes, user="a")[0].predictions[0].next[0].places[0].place == "lab"


def stored_by_the_lane(lanes):
    names = lanes.store._db.execute(
        "SELECT name FROM blocks WHERE space = ?", [live_space(lanes.study)]
    )
    blocks = lanes.store.read(live_space(lanes.study), [name for [name] in names.fetchall()])[1]
    return repr([deserialize(block, object) for block in blocks])


def test_a_withdrawal_leaves_no_trace_and_a_lane_that_has_not_heard_cannot_write(lanes):
    lanes.post([scan("leaver", MONDAY + 29 * HOUR, *TEAMS[0])])
    lanes.follow()
    assert "leaver" in stored_by_the_lane(lanes)
    forget(lanes.store, lanes.studies, "study", "leaver")
    assert "leaver" not in stored_by_the_lane(lanes)
    with pytest.raises(ConflictError):
        BoardWriter(lanes.store, lanes.study)
    lanes.restart()
    lanes.settle()
    lanes.follow()
    assert "room-b" in stored_by_the_lane(lanes)
    assert "leaver" not in stored_by_the_lane(lanes)


def test_the_updates_add_up_to_the_results_across_a_crash(lanes):
    for hour, teams in ((30, [list("abc"), list("dexyz")]), (31, [list("bcv")]), (32, TEAMS)):
        lanes.post(meetings(teams, [MONDAY + hour * HOUR]))
        lanes.follow()
        if hour == 30:
            # As if it had died between storing an update and announcing it.
            lanes.told.pop()
            lanes.restart()
        gatherings, predictions = {}, {}
        lanes.follow()
        for update in lanes.told:
            if update.reset:
                gatherings, predictions = {}, {}
            gatherings |= {one.members[0]: one for one in update.gatherings}
            gatherings = {
                key: one for key, one in gatherings.items() if key not in update.dispersed
            }
            predictions |= {one.user: one for one in update.predictions}
        assert member_sets(gatherings.values()) == lanes.together() == sorted(teams)
        assert [predictions[user] for user in sorted(predictions)] == predictions_of(lanes)[
            0
        ].predictions


def test_one_of_two_lanes_follows_a_study_and_it_recovers_from_an_error(store):
    lanes, registry, told = Lanes(store), CollectorRegistry(), [[], []]

    def failing_once(own):
        def announce(update):
            own.append(update)
            if sum(map(len, told)) == 1:
                raise RuntimeError("a fault")

        return announce

    metrics = LiveMetrics(registry)
    first, second = (LiveLane(store, lanes.studies, metrics, failing_once(own)) for own in told)
    with first.running(), second.running():
        lanes.post(meetings(TEAMS, [int(time.time())]))
        eventually(lambda: sum(map(len, told)) > 1 and lanes.together() == TEAMS)
    assert registry.get_sample_value("coterie_live_failures_total", {"study": "study"}) == 1
    assert [] in told


def test_an_update_too_large_for_a_message_goes_in_parts_that_join_up():
    names = [f"{number:0250}" for number in range(40_000)]
    update = Update("study", 1, "digest", instant(0), instant(0), False, dispersed=names)
    parts = list(_fitting(update))
    assert max(len(msgspec.json.encode(part)) for part in parts) <= LARGEST_VALUE
    assert [name for part in parts for name in part.dispersed] == names


def test_one_thread_holds_until_the_last_holder_leaves():
    first, second = one_thread(), one_thread()
    with threadpool_limits(2):
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert {
                pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"
            } == {1}


def test_the_service_shows_and_streams_teammates_as_they_post(embedded):
    httpx.post(f"{embedded.url}/api/studies/wall").raise_for_status()
    now, crowd = int(time.time()), [f"user-{number}" for number in range(40)]

    def post(events):
        httpx.post(f"{embedded.url}/api/events?study=wall", json=events).raise_for_status()

    post([scan(user, now - 2 * HOUR) for user in crowd])
    with httpx.stream("GET", f"{embedded.url}/api/stream?study=wall", timeout=60) as stream:
        lines = stream.iter_lines()
        assert next(lines) == "event: status"
        post(meetings([crowd[:4]], range(now - 120, now, 30)))
        updates = (json.loads(next(lines)[6:]) for line in lines if line == "event: live")
        next(one for one in updates if member_sets(one["gatherings"]) == [crowd[:4]])
    found = embedded.get("gatherings", study="wall")
    assert (member_sets(found["gatherings"]), found["lane"]) == ([crowd[:4]], "live")
    eventually(lambda: embedded.get("predictions", study="wall")["total"] == 4)
    assert embedded.get("users/user-0/prediction", study="wall")["lane"] == "live"
