import json
import tempfile

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

import coterie
from coterie_replay.campus import Campus
from coterie_replay.ordering import TimeOrder
from coterie_replay.pacing import paced
from deployments import run
from samples import checked, scan, simulated


def records(times):
    return checked([scan(f"u{time}", time) for time in times]).records


@given(st.lists(st.lists(st.integers(0, 40), max_size=20), max_size=8), st.integers(1, 30))
def test_any_files_merge_in_order_of_time_with_nothing_lost(files, run_rows):
    with tempfile.TemporaryFile() as scratch:
        order = TimeOrder(scratch, run_rows)
        for times in files:
            order.add(records(times))
        merged = [row for chunk in order.chunks() for row in chunk.rows()]
    assert merged == records(sorted(time for times in files for time in times)).rows()


def test_records_are_released_when_they_are_due():
    clock = [50.0]

    def sleep(seconds):
        clock[0] += seconds

    parts = [records([1000, 1000, 1060]), records([1600, 10**9, 10**9 + 60])]
    released = [(clock[0], chunk.height) for chunk in paced(parts, 60, lambda: clock[0], sleep)]
    assert released == [(50, 2), (51, 1), (60, 1), (60, 1), (61, 1)]


def test_the_simulator_follows_its_seed():
    assert simulated(20, 2, seed=1).equals(simulated(20, 2, seed=1))
    assert not simulated(20, 2, seed=1).equals(simulated(20, 2, seed=2))


def test_teams_form_split_and_merge_and_always_hold_everyone_once():
    campus = Campus(100, 40)
    assert [change.kind for change in campus.changes] == ["split", "merge", "form"]
    for day in range(40):
        members = np.concatenate([team.members for team in campus.on(day, "team")])
        assert sorted(members) == list(range(100))
    circles = np.concatenate([circle.members for circle in campus.on(0, "circle")])
    assert np.bincount(circles).max() == 2


def test_a_simulated_trace_has_bystanders_and_empty_scans_and_gives_back_its_teams(tmp_path):
    run("simulate", "--users", 60, "--days", 9, "--seed", 3, "--out", tmp_path)
    peers = pl.read_csv(tmp_path / "scans.csv")["peer"]
    assert peers.has_nulls()
    assert peers.str.contains(":").any()
    truth = json.loads((tmp_path / "truth.json").read_text())
    teams = sorted(group["members"] for group in truth["groups"] if group["kind"] == "team")
    assert sorted(group.members for group in coterie.analyze(tmp_path).groups) == teams
