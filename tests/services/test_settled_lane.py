"""Each job runs only when its own inputs change, as often as `--every` says, and anywhere."""

import os
import signal
import threading
from collections import Counter
from datetime import date

import loky
import polars as pl
import pytest

from coterie.durations import DAY
from coterie.ingest.sink import StoreSink
from coterie.pipeline import days
from coterie.pipeline.executors import Dask, Processes
from coterie.prediction.scoring import by_model
from coterie.results.queries import Results
from coterie_stack.dask_servers import dask_cluster
from coterie_workers.schedule import Schedule
from coterie_workers.worker import Worker
from samples import MONDAY, association, facts, facts_of, scan, simulated
from workbench import Workbench

RECORDS = simulated(16, 4).filter(pl.col("time") % DAY < 15 * 3600)
LATE = RECORDS["time"][0] // DAY * DAY + DAY + 10 * 3600 + 7
SETTINGS = {"window": 3, "hours": "9-12"}
NOW = 1_800_000_000
METHODS_AND_MODELS = {"auto", "etcs-spectral", "socialdbc", "ers-som", "prediction", "scoring"}


def jobs_after(bench, change):
    before = bench.jobs()
    change()
    return bench.work().jobs() - before


@pytest.fixture
def bench(store):
    return Workbench(store, "s", **SETTINGS).feed(RECORDS)


def test_a_job_runs_only_for_its_own_inputs_and_the_results_are_those_from_nothing(store, bench):
    def posting(*events):
        return lambda: StoreSink(store).write({bench.study: facts(events)})

    def setting(**changes):
        return lambda: setattr(bench, "study", bench.studies.change("s", changes))

    def ran(change):
        return jobs_after(bench, change).keys() & METHODS_AND_MODELS

    again = RECORDS.filter(pl.col("peer").str.starts_with("u"), pl.col("time") > LATE).row(
        0, named=True
    )
    late = [
        scan(again["user"], again["time"] + 1, again["peer"]),
        association("u01", LATE, "elsewhere"),
    ]
    # The pair had met in that hour already, which is all that `auto` counts.
    assert ran(posting(late[0])) == {"etcs-spectral"}
    # In a window as thin as this, shared visits count for `auto` too.
    assert ran(posting(late[1])) - {"auto", "etcs-spectral"} == {
        "socialdbc",
        "prediction",
        "scoring",
    }
    assert ran(setting(epsilon=0.3)) == {"socialdbc"}
    assert jobs_after(bench, setting(retain=30)) == Counter()
    fresh = Workbench(store, "fresh", epsilon=0.3, **SETTINGS)
    StoreSink(store).write({fresh.study: facts(late)})
    assert fresh.feed(RECORDS).results() == bench.results()
    assert fresh.groups().digest == bench.groups(method="socialdbc").digest
    assert jobs_after(bench, bool) == Counter()


def test_a_day_scored_some_users_at_a_time_is_the_day_scored_whole(store, bench, monkeypatch):
    monkeypatch.setattr(days, "_USERS_A_TASK", 7)
    split, day = Workbench(store, "split", **SETTINGS).feed(RECORDS), date(2026, 1, 7)
    parts, whole = (by_model(Results(store, one.study).scored(day)) for one in (split, bench))
    assert parts.height > 100
    assert parts.equals(whole)
    assert split.jobs()["scoring"] == 3 * bench.jobs()["scoring"]


def test_a_study_chooses_which_methods_are_kept_up(store):
    bench = Workbench(store, "s", keep_up="none", **SETTINGS).work()
    ran = jobs_after(bench, lambda: bench.feed(RECORDS))
    assert ran.keys() & METHODS_AND_MODELS == {"auto", "prediction", "scoring"}
    bench.study = bench.studies.change("s", {"keep_up": "ers-som"})
    assert jobs_after(bench, bool).keys() & METHODS_AND_MODELS == {"ers-som"}
    assert bench.groups(method="ers-som").groups


def test_a_worker_keeps_its_study_until_it_leaves(store, bench):
    other = Worker(store, bench.studies, bench.metrics)
    digest = bench.groups().digest
    StoreSink(store).write({bench.study: facts([scan("u01", LATE, "u02")])})
    for _ in range(5):
        other.round(threading.Event())
    assert bench.groups().digest == digest
    bench.worker.close()
    bench.worker = other
    assert bench.work().groups().digest != digest


def passes(schedule, looks):
    """The seconds at which a pass was due, of looks as (second, clock, whether data came)."""
    digest, due = 0, []
    for second, clock, came in looks:
        digest += came
        if (not due or due[-1][1] != digest) and schedule.due(str(digest), clock, NOW + second):
            due.append((second, digest))
    return [second for second, _ in due]


def test_a_live_study_gets_a_pass_each_period_and_none_at_its_lulls():
    looks = [(second, NOW + second // 120 * 120, second % 120 == 0) for second in range(3600)]
    assert passes(Schedule(900), looks) == [0, 960, 1800, 2760]
    stalled = [(second, NOW, second % 120 == 0) for second in range(1400)]
    assert passes(Schedule(900), stalled) == [0, 1350]


def test_a_replay_gets_one_each_period_and_one_at_its_end():
    looks = [
        (second, MONDAY + min(second, 200) * 10, second <= 200 and second % 5 == 0)
        for second in range(300)
    ]
    unfinished = Schedule(900, replaying=lambda: True)
    assert passes(unfinished, looks) == [0, 90, 180]
    slow = Schedule(900, replaying=lambda: True)
    slow.present_took(30)
    assert passes(slow, looks) == [0, 120, 240]
    assert passes(Schedule(900), [(at, MONDAY + at, at < 5) for at in range(9)]) == [0, 5]
    ending_now = [(0, NOW - DAY, True), (1, NOW, True), (2, NOW + 1, True), (3, NOW + 1, False)]
    assert passes(Schedule(900), ending_now) == [0, 1, 3]


@pytest.mark.slow
def test_processes_give_the_same_results_even_if_one_is_killed(store, bench):
    pooled = Workbench(store, "pooled", **SETTINGS).restart(pool=Processes(2))
    StoreSink(store).write({pooled.study: facts_of(RECORDS)})
    while not pooled.groups():
        pooled.worker.round(threading.Event())
    assert pooled.jobs()["auto"]
    victim, *_ = loky.get_reusable_executor(reuse=True)._processes
    os.kill(victim, signal.SIGKILL)
    assert pooled.work(failures=1).results() == bench.results()
    pooled.worker.close()


@pytest.mark.slow
def test_a_dask_scheduler_with_two_workers_gives_the_same_history(store, bench, tmp_path):
    with dask_cluster(tmp_path, workers=2) as (address, _):
        pool = Dask(address)
        spread = Workbench(store, "spread", **SETTINGS).restart(pool=pool).feed(RECORDS)
        ran = pool._client.run(lambda dask_worker: dask_worker.state.executed_count)
        spread.worker.close()
    assert len(ran) == 2
    assert all(ran.values())
    assert spread.results() == bench.results()
