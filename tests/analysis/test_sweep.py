import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import coterie
from coterie.durations import DAY, HOUR
from coterie_cli.exploring import sweep
from samples import MONDAY


def sightings():
    """Two teams sit apart for nine days. On the last, strong signals tell of other company."""
    random, rows = np.random.default_rng(0), []
    for day in range(10):
        teams = np.arange(16).reshape(2, 8) if day < 9 else np.arange(16).reshape(8, 2).T
        for time in MONDAY + day * DAY + np.arange(9 * HOUR, 17 * HOUR, HOUR):
            for team in teams.tolist():
                pairs = [(a, b) for a in team for b in team if a != b and random.random() < 0.5]
                rows += [(int(time), f"u{a}", f"u{b}", -50 if day == 9 else -80) for a, b in pairs]
    return pl.DataFrame(rows, ["time", "user", "peer", "rssi"], orient="row")


@pytest.fixture(scope="module")
def trace():
    return coterie.read(sightings())


def test_a_sweep_tells_the_settings_that_matter_from_those_that_do_not(trace):
    found = trace.sweep(min_rssis=[-85, -60])
    summary = {row["setting"]: row for row in found.to_polars().to_dicts()}
    verdicts = {name: row["matters"] for name, row in summary.items()}
    assert verdicts == {
        "window": "much",
        "interval": "hardly",
        "min_rssi": "much",
        "seed": "hardly",
    }
    assert (summary["window"]["at"], summary["min_rssi"]["at"]) == ("1", "-60")
    runs = found.to_polars("runs")
    assert runs.filter(setting="window")["value"].to_list() == ["1", "3", "7", "all"]
    assert runs.filter("given")["value"].to_list() == ["all", "1h", "none", "0"]


def test_what_cannot_be_varied_is_said_and_a_bad_value_is_refused(trace):
    found = coterie.read(sightings().drop("rssi")).sweep(windows=["all"], intervals="2h")
    assert found.to_polars()["setting"].to_list() == ["interval", "seed"]
    assert "min_rssi is not varied: the trace has no signal strengths." in found.notes
    with pytest.raises(coterie.InputError, match="interval"):
        trace.sweep(intervals="1h,7m")


def test_the_command_prints_the_same(trace, tmp_path):
    sightings().write_csv(path := tmp_path / "scans.csv")
    flags = ["--windows", "1,7", "--intervals", "30m", "--json"]
    printed = json.loads(
        CliRunner().invoke(sweep, [str(path), *flags], catch_exceptions=False).stdout
    )
    assert (
        printed["runs"]
        == trace.sweep(windows=[1, 7], intervals=["30m"]).to_polars("runs").to_dicts()
    )
