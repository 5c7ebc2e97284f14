import warnings

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from polars.testing import assert_frame_equal

import coterie
import measures as m
from coterie.durations import DAY, HOUR
from coterie.evaluation.occupancy import evaluate_occupancy
from coterie.localtime import day_date, day_number
from coterie_cli.exploring import occupancy
from reference import occupancy as reference
from samples import MONDAY

AREAS = {"ap-0": "library", "ap-1": "library", "ap-2": "gym"}


def read(rows, **options):
    with warnings.catch_warnings(action="ignore"):
        return coterie.read(pl.DataFrame(rows, ["time", "user", "place"], orient="row"), **options)


def wandering(seed):
    random = np.random.default_rng(seed)
    return [
        (MONDAY + 60 * int(minute), f"u{user}", f"ap-{random.integers(5)}")
        for user in range(12)
        for minute in random.choice(3 * 24 * 60, 110, replace=False)
    ]


@pytest.mark.parametrize(("seed", "slot", "min_count"), [(0, 1800, 1), (1, 600, 1), (2, 3600, 3)])
def test_counts_and_flows_equal_the_plain_reference(seed, slot, min_count):
    rows, places = wandering(seed), {place: {"area": area} for place, area in AREAS.items()}
    trace = read(
        rows, places=places, areas="map", max_silence="40m", slot=slot, min_count=min_count
    )
    areas = reference.main_areas(rows, AREAS, 2400, slot)
    counts = trace.occupancy().to_polars().with_columns(pl.col("time").dt.epoch("s"))
    expected = {key: n for key, n in reference.head_counts(areas).items() if n >= min_count}
    assert {(time, area): people for time, area, people, _ in counts.rows()} == expected
    flows = {(day_number(row[0]), *row[1:3]): row[3:5] for row in trace.flows().to_polars().rows()}
    expected = {
        key: own for key, own in reference.flows(areas, slot).items() if own[0] >= min_count
    }
    assert flows == expected
    assert min(len(flows), counts.height) > 10


def test_the_command_writes_the_table_with_settings_that_list_no_one(tmp_path):
    rows = lectures(2)
    pl.DataFrame(rows, ["time", "user", "place"], orient="row").write_csv(tmp_path / "wifi.csv")
    (tmp_path / "users.txt").write_text("".join(f"u{user}\n" for user in range(12)))
    out, users = tmp_path / "flows.csv", str(tmp_path / "users.txt")
    flags = ["--table", "flows", "--out", str(out), "--users", users]
    done = CliRunner().invoke(occupancy, [str(tmp_path / "wifi.csv"), *flags])
    assert "Counts under 5 are withheld" in done.stderr
    written = pl.read_csv(out, try_parse_dates=True).drop("made_by")
    assert written.rows() == read(rows).flows().to_polars().rows() != []
    assert "u11" not in out.read_text()


def test_one_person_who_goes_to_and_fro_is_not_a_flow_of_many():
    trace = read([(MONDAY + hour * HOUR, "ann", "ab"[hour % 2]) for hour in range(20)])
    assert len(trace.flows()) == len(trace.occupancy()) == 0
    assert "under 5 are withheld" in trace.flows().notes[0]
    assert trace.flows(min_count=1, areas="places").to_polars()["moves"].to_list() == [10, 9]


def lectures(days, spoiled_from=2**40):
    """Twelve live in a dorm. Most go to a hall at 10:00, and all to a cellar once it is spoiled."""
    random = np.random.default_rng(0)
    comes, rows = random.random((30, 12)) < 0.85, []
    for time in range(MONDAY, MONDAY + int(days * DAY), 1200):
        day, hour = divmod((time - MONDAY) // HOUR, 24)
        for user in range(12):
            place = "hall" if hour in (10, 11) and comes[day, user] else "dorm"
            rows.append((time, f"u{user}", "cellar" if time >= spoiled_from else place))
    return rows


def test_the_forecast_sees_a_lecture_coming():
    rows = read(lectures(9 + 9.2 / 24)).occupancy_forecast().to_polars()
    hall = rows.filter(area="hall")
    assert hall["time"].dt.strftime("%d %H:%M").to_list() == [
        "11 10:00",
        "11 10:30",
        "11 11:00",
        "11 11:30",
    ]
    assert hall["people"].is_between(8, 12).all()
    assert rows.filter(area="dorm")["people"].to_list() == [12, 12]
    assert rows["people"].is_between(rows["low"], rows["high"]).all()


def test_a_past_forecast_is_the_one_made_at_the_time_whatever_came_later():
    nine = MONDAY + 4 * DAY + 9 * HOUR
    then = read(lectures(4 + 9.2 / 24)).occupancy_forecast().to_polars()
    past = read(lectures(6, spoiled_from=nine)).occupancy_forecast(past=True).to_polars()
    made = pl.col("time").dt.epoch("s") - (pl.col("lead") - 1) * 1800
    assert then.height
    assert_frame_equal(past.filter(made == nine).drop("actual"), then)


def test_too_few_days_or_no_places_are_said():
    trace = read(lectures(1.5))
    assert "under 2 earlier days" in " ".join(trace.occupancy_forecast().notes)
    with pytest.raises(coterie.InputError, match="more than 2 days"):
        trace.evaluate("occupancy")
    scans = coterie.read(pl.DataFrame({"time": MONDAY, "user": list("ab"), "peer": list("ba")}))
    for table in (scans.occupancy(), scans.flows(), scans.occupancy_forecast()):
        assert (len(table), table.notes[0]) == (0, "Occupancy needs associations with places.")


def test_only_the_hours_and_days_that_count_are_counted_and_forecast():
    trace = read(lectures(11 + 10.2 / 24), hours="9-11", days_of_week="mon-fri")
    times = trace.occupancy().to_polars()["time"]
    assert (set(times.dt.hour()), set(times.dt.weekday())) == ({9, 10}, {1, 2, 3, 4, 5})
    assert trace.occupancy_forecast().to_polars()["lead"].to_list() == [1, 2]


@pytest.mark.slow
def test_on_studentlife_the_forecast_beats_now_and_last_week_and_its_intervals_hold(data):
    dataset = m.dataset_of(m.studentlife(data), window=28, **m.NEW_YORK)
    last = dataset.periods.days_with_data[-1]
    report = evaluate_occupancy(dataset, day_date(last - 9))
    scores = {(row["model"], row["lead"]): row for row in report.tables["occupancy"].rows}
    for lead in range(1, 7):
        ours, *theirs = (scores[name, lead] for name in ("auto", "as-now", "as-last-week"))
        assert all(ours[error] < one[error] for one in theirs for error in ("mae", "rmse"))
        assert 0.85 <= ours["coverage"] <= 0.95
