"""Occupancy from a running study: the same as the library's, and with small counts withheld."""

import io
from contextlib import closing

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from prometheus_client import CollectorRegistry

import coterie
from coterie.durations import DAY, HOUR
from coterie.ingest.sink import StoreSink
from coterie.metrics import LiveMetrics
from coterie.state.versions import StudyVersions
from coterie.store.sqlite_store import SqliteStore
from coterie.upkeep.forgetting import forget
from coterie_workers.live_study import LiveStudy
from deployments import eventually
from in_process import InProcess
from leaks import holds
from samples import MONDAY, association, checked, facts
from workbench import Workbench

USERS = [f"person-{number}" for number in range(8)]
END = MONDAY + 3 * DAY + 9 * HOUR + 600


def place_of(user, time):
    """One lives alone. Six go to the lab at 10:00, and two to the clinic."""
    if 10 <= time % DAY // HOUR < 16:
        return "lab" if user < 6 else "clinic"
    return "dorm" if user else "own-flat"


ROWS = [
    (time, name, place_of(user, time))
    for time in range(MONDAY, END + 1, 600)
    for user, name in enumerate(USERS)
]


def opened(folder):
    store = SqliteStore(folder / "store.sqlite")
    bench = Workbench(store, "campus", keep_up=[], users=USERS)
    bench.feed(checked([association(user, time, place) for time, user, place in ROWS]).records)
    with closing(store), closing(bench.worker), InProcess(store, bench.studies) as service:
        yield bench, service


@pytest.fixture(scope="module")
def campus(tmp_path_factory):
    yield from opened(tmp_path_factory.mktemp("occupancy"))


@pytest.fixture
def own_campus(tmp_path):
    yield from opened(tmp_path)


def exported(service, name, *token):
    answer = service.ask("GET", f"/api/export/{name}", *token, params={"study": "campus"})
    return answer.raise_for_status().content


def test_the_present_has_its_slots_so_far_the_people_now_and_a_forecast(campus):
    page = campus[1].get("occupancy", study="campus")
    assert (page["day"], page["provisional"], len(page["days"])) == ("2026-03-05", True, 4)
    assert page["times"][-1] == "2026-03-05T09:00:00"
    assert page["areas"] == [{"area": "dorm", "people": [7] * 19}]
    assert page["located"] == [8] * 19
    assert page["now"]["areas"] == [{"area": "dorm", "people": 7}]
    ahead = [(one["area"], one["time"][11:16], one["people"]) for one in page["forecast"]]
    assert ahead[:3] == [("dorm", "09:00", 7), ("dorm", "09:30", 7), ("lab", "10:00", 6)]


def test_a_past_day_has_its_flows_and_can_be_narrowed(campus):
    def get(**more):
        return campus[1].get("occupancy", study="campus", day="2026-03-03", **more)

    page = get()
    assert (page["now"], page["forecast"], page["provisional"]) == (None, [], False)
    assert page["areas"][1] == {"area": "lab", "people": [None] * 20 + [6] * 12 + [None] * 16}
    assert [tuple(one.values()) for one in page["flows"]] == [
        ("dorm", "lab", 5, 5),
        ("lab", "dorm", 5, 5),
    ]
    assert get(area="lab")["areas"] == get(offset=1, limit=1)["areas"] == page["areas"][1:]
    assert get(area="clinic") == get(area="nowhere")
    assert campus[1].get("occupancy", study="campus", day="2020-01-01")["digest"] is None


def test_the_exports_are_the_librarys_tables(campus):
    trace = coterie.read(pl.DataFrame(ROWS, ["time", "user", "place"], orient="row"), window=28)
    tables = {
        "occupancy": trace.occupancy(),
        "flows": trace.flows(),
        "occupancy-forecast": trace.occupancy_forecast(),
    }
    for name, table in tables.items():
        assert len(table)
        rows = pl.read_parquet(io.BytesIO(exported(campus[1], f"{name}.parquet")))
        assert_frame_equal(rows, table.to_polars())


def test_an_aggregate_token_gets_no_small_count_even_where_the_study_shows_them(own_campus):
    bench, service = own_campus
    token = service.token("campus", role="aggregate")["token"]
    service.ask("PATCH", "/api/studies/campus", json={"min_count": 1}).raise_for_status()
    bench.work()

    def everything(*token):
        pages = [
            service.get("occupancy", *token, study="campus", **day)
            for day in ({}, {"day": "2026-03-03"})
        ]
        names = ("occupancy", "flows", "occupancy-forecast")
        return (
            str(pages)
            + b"".join(exported(service, f"{name}.csv", *token) for name in names).decode()
        )

    private = ["own-flat", "clinic", bench.groups().digest]
    assert all(text in everything() for text in private)
    shown = everything(token)
    assert "lab" in shown
    assert not [text for text in (*private, "person-") if text in shown]
    assert service.ask("GET", "/api/export/groups.csv", token).status_code == 403


def test_someone_forgotten_leaves_every_count(own_campus, tmp_path):
    bench, service = own_campus

    def stored():
        return holds([path.read_bytes() for path in tmp_path.glob("store.*")], [b"own-flat"])

    assert stored()
    forget(bench.store, bench.studies, bench.study.name, USERS[0])
    bench.work()
    page = service.get("occupancy", study="campus", day="2026-03-03")
    assert (set(page["located"]), set(page["areas"][1]["people"])) == ({7}, {None, 5})
    assert not stored()


def test_the_live_lane_counts_a_move_before_the_settled_one_and_then_agrees(own_campus):
    bench, service = own_campus
    versions = StudyVersions(bench.store, bench.study.shards)
    lane = LiveStudy(
        bench.store,
        bench.study,
        LiveMetrics(CollectorRegistry()),
        lambda _: None,
        lambda: END + 90 * DAY,
    )

    def now():
        def turn():
            lane.turn(versions.read(["campus"])["campus"])
            return lane.following

        eventually(turn)
        return service.get("occupancy", study="campus")["now"]

    assert now()["areas"] == [{"area": "dorm", "people": 7}]
    moved = [association(user, END + 360, "cafe") for user in USERS[:6]]
    StoreSink(bench.store).write({bench.study: facts(moved)})
    live = now()
    assert (live["lane"], live["areas"]) == ("live", [{"area": "cafe", "people": 6}])
    bench.work()
    assert now() == live | {"lane": "settled"}
