"""With --retain, days go only once they are used, and their groups stay."""

from datetime import date

import pytest

from coterie.durations import DAY
from coterie.errors import InputError
from coterie.ingest.intake import intake
from coterie.ingest.sink import StoreSink, expire
from coterie.results.queries import Results
from coterie.state.memory import MemoryState
from coterie.state.status import StatusReader
from coterie.state.stored import StoredState
from coterie.upkeep.forgetting import forget
from deployments import eventually, run
from samples import MONDAY, association, facts, json_lines, scan, simulated
from workbench import Workbench

RECORDS = simulated(16, 9)
START = RECORDS["time"][0] // DAY * DAY
SETTINGS = {"window": 3, "hours": "9-11"}


def kept_days(bench):
    return [day - START // DAY for day in StoredState.read(bench.store, bench.study).days]


@pytest.mark.slow
def test_history_is_that_of_a_study_that_keeps_everything(store):
    history = Workbench(store, "whole", **SETTINGS).feed(RECORDS).results()[0]
    rush = Workbench(store, "rush", retain=3, **SETTINGS).feed(RECORDS)
    crawl = Workbench(store, "crawl", retain=3, **SETTINGS)
    for part in RECORDS.iter_slices(RECORDS.height // 4):
        crawl.feed(part)
    assert rush.results() == crawl.results()
    assert rush.results()[0] == history
    one, other = (StatusReader(store).status(bench.study) for bench in (rush, crawl))
    assert (one.digest, one.records) == (other.digest, other.records)
    assert (
        one.records.received
        == StatusReader(store).status(rush.studies.get("whole")).records.received
    )
    assert one.ignored["expired"] > one.records.applied > 0
    assert kept_days(rush)[-4:-1] == [6, 7, 8]
    assert kept_days(rush)[0] >= 5


def test_what_is_left_is_the_state_of_the_kept_facts_with_stays_that_go_on(store):
    gone = [
        scan("early", MONDAY - 1, "a"),
        association("a", MONDAY - 3 * DAY, "x", end=MONDAY + DAY),
        association("a", MONDAY - DAY, "y"),
    ]
    kept = [
        scan("a", MONDAY, "b"),
        association("b", MONDAY - 60, "x"),
        association("c", MONDAY - DAY, "x", end=MONDAY + 7200),
    ]
    late = [association("c", MONDAY + 60, "y")]
    study, sink = Workbench(store, "s", timezone="Asia/Kathmandu").study, StoreSink(store)
    sink.write({study: facts(gone + kept)})
    expire(store, study, MONDAY)
    assert sorted(StoredState.read(store, study).users["name"]) == ["a", "b", "c"]
    sink.write({study: facts(gone + late)})
    status = StatusReader(store).status(study)
    assert status.digest == MemoryState.of([facts(kept + late)], study).digest
    assert (status.ignored, status.rejected) == ({"expired": 3}, {"too_old": 3})


def test_nothing_goes_while_a_partition_or_a_replay_is_behind(store):
    bench, arrived = Workbench(store, "s", retain=3, **SETTINGS), []
    bench.restart(barrier=lambda: lambda: bool(arrived))
    bench.studies.bookmarks.put("s", "trace", START + 4 * DAY)
    assert bench.feed(RECORDS).studies.get("s").kept_from == 0
    arrived.append(True)
    assert bench.work().studies.get("s").kept_from == START + 2 * DAY
    bench.studies.bookmarks.put("s", "trace", None)
    assert bench.work().studies.get("s").kept_from == START + 6 * DAY
    late = intake(enumerate(json_lines([scan("a", START, "b")]).splitlines()), bench.studies, "s")
    assert late.refused == [(0, "too_old")]


@pytest.mark.slow
def test_forgetting_and_a_change_of_method_keep_the_days_that_cannot_be_made_again(store):
    bench = Workbench(store, "s", retain=3, **SETTINGS).feed(RECORDS)
    day = date(2026, 1, 5)
    before = {group.id: set(group.members) for group in bench.groups(day).groups}
    assert any("u03" in members for members in before.values())
    forget(store, bench.studies, "s", "u03")
    for method in ("ers-spectral", "auto"):
        bench.study = bench.studies.change("s", {"method": method})
        bench.work()
    after = {group.id: set(group.members) for group in bench.groups(day).groups}
    assert after == {name: members - {"u03"} for name, members in before.items()}
    scored = Results(store, bench.study).scored(date(2026, 1, 12))["user"]
    assert ("u04" in scored, "u03" in scored) == (True, False)
    bench.studies.delete("s")
    bench.work()
    assert store._db.execute("SELECT name FROM blocks WHERE space = 'results-s'").fetchall() == [
        ("index",)
    ]


@pytest.mark.parametrize("other", [{"window": 8}, {"window": "all"}, {"window": 7, "min_days": 2}])
def test_settings_that_need_expired_days_are_refused(store, other):
    with pytest.raises(InputError, match="--retain"):
        Workbench(store, "s", retain="7d", **other)


def test_replay_fails_on_expired_rows_and_publishes_nothing(embedded, tmp_path):
    trace = tmp_path / "t.jsonl"
    trace.write_text(json_lines(scan(u, MONDAY + d * DAY, "a") for u in "bcd" for d in (0, 5)))
    embedded.replay(trace, "--study", "brief", "--window", "1", "--retain", "2")
    eventually(lambda: embedded.get("status", study="brief")["ignored"] == {"expired": 3})
    done = run("replay", trace, "--study", "brief", "--to", embedded.url, status=1)
    assert "before 2026-03-06 00:00 UTC" in done.stderr
    assert embedded.get("status", study="brief")["records"]["received"] == 6
