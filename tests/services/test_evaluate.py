import json

import polars as pl
import pytest

from coterie.evaluation.labels import read_labels
from coterie.formats.writing import write_csv
from coterie.settings import METHODS
from coterie_replay.campus import Campus
from coterie_replay.trace_files import write_trace
from deployments import run


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("campus")
    write_trace(Campus(40, 5, stable=True), folder)
    return folder


def evaluated(*arguments):
    return json.loads(run("evaluate", *arguments, "--json").stdout)


def test_groups_against_whole_partial_and_overlapping_labels_and_none(trace, tmp_path):
    rows = evaluated(
        "groups", trace, "--labels", trace / "truth.csv", "--plot", tmp_path / "a.png"
    )["groups"]
    assert [row["method"] for row in rows] == list(METHODS)
    assert (rows[0]["ami"], rows[0]["ari"], rows[0]["f1"]) == (1, 1, 1)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    (tmp_path / "some.csv").write_text(
        "\n".join((trace / "truth.csv").read_text().splitlines()[:25])
    )
    assert (
        evaluated("groups", trace, "--method", "auto", "--labels", tmp_path / "some.csv")["groups"][
            0
        ]["ami"]
        == 1
    )
    [row] = evaluated("groups", trace, "--method", "auto", "--labels", trace / "truth.json")[
        "groups"
    ]
    assert (row["ami"], row["precision"]) == (None, 1)
    assert row["recall"] < 1
    assert "modularity  stability" in run("evaluate", "groups", trace, "--method", "auto").stdout


def test_friendship_for_each_scheme_and_k(trace, tmp_path):
    report = evaluated("friendship", trace, "--plot", tmp_path / "a.svg")
    assert len(report["friendship"]) == 5 * 7
    assert "The scan period is 300 s." in report["notes"]
    at_four = {row["method"]: row["frequency"] for row in report["friendship"] if row["k"] == 4}
    assert at_four["etcs-spectral"] > at_four["eigenbehavior-spectral"]
    assert "has none" in run("evaluate", "friendship", trace / "associations.csv", status=1).stderr


def test_prediction_writes_what_it_scores(trace, tmp_path):
    report = evaluated("prediction", trace, "--hours", "9-18", "--out", tmp_path / "out.csv")
    table = pl.read_csv(tmp_path / "out.csv")
    guesses = ["first", "second", "actual"]
    assert table.columns == [
        "user",
        "slot_start",
        "model",
        *guesses,
        *(f"area_{g}" for g in guesses),
    ]
    for score in report["now"]:
        own = table.filter(model=score["model"])
        assert (own["first"] == own["actual"]).mean() == pytest.approx(score["top1"], abs=1e-4)
    assert {row["model"] for row in report["now"]} >= {
        "auto",
        "naive-bayes",
        "last-place",
        "last-heard",
    }


def test_the_papers_protocol_by_scheme_k_and_user(trace):
    report = evaluated("prediction", trace, "--protocol", "paper", "--hours", "9-18")
    assert (len(report["schemes"]), len(report["users"])) == (7 * 4, 7 * 4 * 40)
    dropped = {row["method"]: row["dropped"] for row in report["schemes"] if row["k"] == 4}
    assert dropped["no-mates"] == 0 < dropped["etcs-spectral"]


def test_places_and_activities_come_from_files(trace, tmp_path):
    (tmp_path / "places.csv").write_text("Places of 2026\nPlace;Activity\nMain hall;Lab\n")
    (tmp_path / "c.toml").write_text('[activities.lab]\nslot = "15m"\nepsilon = 0.25\n')
    done = run(
        "analyze",
        trace,
        "--places",
        tmp_path / "places.csv",
        "--config",
        tmp_path / "c.toml",
        "--json",
    )
    settings = json.loads(done.stdout)["settings"]
    assert settings["places"] == {"Main hall": "lab"}
    assert settings["activities"] == {"lab": {"slot": 900, "epsilon": 0.25}}


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("1\t5B\tM\r\n2\t5B\tF\r\n", {"5B": {"1", "2"}}),
        ("user,group\n1,a\n1,b\n", {"a": {"1"}, "b": {"1"}}),
        ("u0\nu1,ART 1,BIO 2\nu2,ART 1\n", {"ART 1": {"u1", "u2"}, "BIO 2": {"u1"}}),
    ],
)
def test_labels_in_their_usual_shapes(tmp_path, text, labels):
    (tmp_path / "labels").write_text(text)
    assert read_labels(tmp_path / "labels") == labels


def test_an_id_stays_text_in_a_spreadsheet(tmp_path):
    with (tmp_path / "out.csv").open("wb") as file:
        write_csv(pl.DataFrame({"user": ["=1+1", "@a", "-7", "u1"]}), file)
    assert (tmp_path / "out.csv").read_text().split() == ["user", "'=1+1", "'@a", "-7", "u1"]
