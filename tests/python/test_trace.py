"""`coterie.read` and its results, as a researcher uses them."""

import inspect
import pydoc
import subprocess
import sys
from dataclasses import fields
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

import coterie
from coterie.formats.options import ReadOptions
from coterie.keywords import ReadKeywords, SettingKeywords
from coterie.settings import Settings
from planted import LEFT, OTHERS, RIGHT, meetings, split
from samples import HOSTILE, MONDAY, member_sets


@pytest.fixture(scope="module")
def trace():
    return coterie.read(split())


def test_the_keywords_are_the_settings_and_the_reading_options():
    settings = set(Settings.__struct_fields__) - {"retain", "keep_up", "timezone"} | {
        "roster",
        "preset",
    }
    assert set(SettingKeywords.__annotations__) == settings
    assert set(ReadKeywords.__annotations__) == settings | {one.name for one in fields(ReadOptions)}


def test_help_explains_every_keyword():
    shown = pydoc.render_doc(coterie.read, renderer=pydoc.plaintext)
    for name in ReadKeywords.__annotations__:
        assert name in inspect.signature(coterie.read).parameters
        assert len(shown.partition(f" {name}: ")[2].partition("\n")[0]) > 10, name
    assert "min_rssi" in inspect.signature(coterie.Trace.history).parameters


def test_a_mistyped_keyword_names_what_was_meant(trace):
    with pytest.raises(coterie.InputError, match=r"no keyword 'windw'\. Did you mean 'window'"):
        coterie.analyze("never read.csv", windw=7)
    with pytest.raises(coterie.InputError, match="Did you mean 'last_day'"):
        trace.groups(to="2026-03-04")
    with pytest.raises(coterie.InputError, match=r"give it to coterie\.read"):
        trace.groups(timezone="Asia/Tokyo")


def test_the_public_names_are_listed_and_loaded_only_on_use(tmp_path):
    split().write_csv(tmp_path / "trace.csv")
    code = """
import sys, coterie, coterie_cli.main
assert {"read", "simulate", "connect", "BlockModel"} <= set(dir(coterie))
assert not {"numpy", "polars"} & set(sys.modules)
groups = coterie.read("trace.csv").groups()
groups.to_polars(), groups.labels(), groups._repr_html_()
assert not {"pandas", "pyarrow", "matplotlib", "networkx", "sklearn", "httpx"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True, cwd=tmp_path)
    assert all(getattr(coterie, name) for name in dir(coterie))


@pytest.mark.parametrize(
    "settings",
    [{"hours": "9-11"}, {"min_rssi": -60}, {"interval": "2h", "window": 3}, {"users": OTHERS}],
)
def test_a_setting_given_later_equals_one_given_to_read(tmp_path, settings):
    rows = split().with_columns(rssi=pl.when(pl.col("user") == "a0").then(-90).otherwise(-50))
    rows.write_csv(path := tmp_path / "trace.csv")
    trace, expected = coterie.read(path), coterie.read(path, **settings)
    path.unlink()
    assert trace.groups(**settings).grouping == expected.groups().grouping
    assert trace.contacts(**settings).to_polars().equals(expected.contacts().to_polars())
    assert not trace.contacts().to_polars().equals(expected.contacts().to_polars())


def test_equal_settings_are_run_once_however_they_are_written(trace):
    assert trace.groups(hours="9-18", k=np.int64(2)) is trace.groups(k=2, hours=(9, 18))


@pytest.mark.parametrize("window", ["all", 3])
def test_groups_history_and_changes_share_ids(trace, window):
    groups, history = trace.groups(window=window), trace.history(window=window).to_polars()
    last = history.filter("provisional")
    assert last["day"].unique().to_list() == [date(2026, 3, 15)]
    assert last.select("group", "user", "confidence").equals(groups.to_polars())
    assert set(trace.changes(window=window).to_polars()["target"]) == set(history["group"])
    past = trace.groups(window=window, day="2026-03-04").to_polars()
    assert past.equals(history.filter(day=date(2026, 3, 4)).select(past.columns))
    assert set(coterie.table("groups", split(), window=window)["group"]) == set(last["group"])


def test_a_past_day_has_its_own_groups_and_ties():
    past = coterie.read(split(), window=2).groups(day=date(2026, 3, 4))
    assert member_sets(past) == [LEFT + RIGHT, OTHERS]
    assert past.graph()["a0"]["b0"]["weight"] == 2 * 5
    with pytest.raises(coterie.InputError, match="2026-03-02 to 2026-03-15"):
        coterie.read(split()).groups(day="2025-01-01")


def test_a_planted_split_is_among_the_changes():
    found = coterie.analyze(split(), window=7)
    assert member_sets(found.groups) == [LEFT, RIGHT, OTHERS]
    [parting] = [change for change in found.changes if change.kind == "split"]
    assert date(2026, 3, 6) <= parting.day < date(2026, 3, 15)
    assert parting.users in (LEFT, RIGHT)
    assert set(parting.after) < {group.id for group in found.groups}


def test_one_day_has_a_provisional_day_of_history():
    rows = coterie.table("memberships", meetings([LEFT, RIGHT], [0]))
    assert rows.select("day", "provisional").unique().rows() == [(date(2026, 3, 2), True)]
    assert sorted(rows["user"]) == LEFT + RIGHT


def test_those_in_no_group():
    loner = pl.DataFrame({"time": [MONDAY + 9 * 3600], "user": "z", "peer": [None]})
    trace = coterie.read(meetings([OTHERS, LEFT], [0]), loner)
    groups = trace.groups()
    assert (groups.noise, groups.labels().tolist()) == (["z"], [1] * 5 + [0] * 6 + [-1])
    for result in (groups, trace.history()):
        assert "z" not in set(result.to_pandas()["user"])
        assert result.to_pandas(noise=True).query("group.isna()")["user"].tolist() == ["z"]
    with pytest.warns(UserWarning, match="1 id not in the window, such as 'typo'"):
        assert groups.labels(pd.Series(["c0", "typo", "a0"])).tolist() == [0, -1, 1]


def test_contacts_are_counted_by_interval_on_the_studys_clock():
    times = [MONDAY + 60, MONDAY + 120, MONDAY + 3600, MONDAY + 86_400]
    rows = pl.DataFrame({"time": times, "user": list("aaab"), "peer": list("bbba")})
    contacts = coterie.read(rows, timezone="Asia/Tokyo", window=1).contacts().to_polars()
    assert contacts.with_columns(pl.col("time").dt.strftime("%d %H:%M")).rows() == [
        ("02 09:00", "a", "b", 2),
        ("02 10:00", "a", "b", 1),
        ("03 09:00", "b", "a", 1),
    ]


def test_the_graph_and_the_matrix_hold_the_ties(trace):
    groups, ties, graph = trace.groups(), trace.ties(), trace.graph()
    weights, number = ties.to_sparse(groups.users), groups.users.index
    assert graph.number_of_edges() == len(ties) == weights.nnz // 2
    for user, other, similarity in ties.to_polars().rows():
        assert graph[user][other]["weight"] == weights[number(other), number(user)] == similarity
    assert graph.nodes["c0"]["group"] == groups[groups.labels(["c0"])[0]].id


def test_lists_are_taken_as_paths(tmp_path):
    (tmp_path / "users.txt").write_text("\n".join(LEFT + OTHERS))
    (tmp_path / "places.csv").write_text("place,activity\nhall,Class\n")
    (tmp_path / "roster.csv").write_text("device,participant\na0,ann\na1,bob\n")
    found = coterie.analyze(split(), users=str(tmp_path / "users.txt"))
    assert member_sets(found.groups) == [LEFT, OTHERS]
    trace = coterie.read(split(), places=tmp_path / "places.csv")
    assert trace.settings.places == {"hall": "class"}
    with pytest.warns(coterie.TraceWarning, match="ignores --epsilon") as heard:
        assert trace.groups(roster=tmp_path / "roster.csv", epsilon=0.3).users == ["ann", "bob"]
    assert heard[0].filename == __file__
    with pytest.raises(coterie.InputError, match="users: nowhere"):
        trace.groups(users="nowhere.txt")


def test_what_was_dropped_is_said_with_the_result():
    rows = pl.concat(
        [split().cast(pl.String), pl.DataFrame({"time": "?", "user": "a0", "peer": "a1"})]
    )
    with pytest.warns(coterie.TraceWarning, match="Rejected 1 of"):
        trace = coterie.read(rows)
    groups = trace.groups(users=LEFT + OTHERS)
    for shown in (repr(groups), groups._repr_html_()):
        assert "Rejected 1 of" in shown
        assert "dropped 5 users" in shown


def test_summaries_show_ids_as_text():
    trace = coterie.read(meetings([[*HOSTILE, "$x$", "a0"], OTHERS], [0, 1]))
    compared = trace.groups().compare({"a0": HOSTILE[0], HOSTILE[0] + "?": "x", "c0": "\x1b[2J"})
    for result in (trace.groups(), trace.changes(), trace.ties(), trace.contacts(), compared):
        assert "&lt;img src=x" in result._repr_html_()
        assert not any(text in result._repr_html_() for text in ("<img", "</script", "$x$"))
        assert "\x1b" not in repr(result)


def test_outputs_replace_only_their_own_kind(tmp_path):
    split().write_csv(path := tmp_path / "trace.csv")
    trace, before = coterie.read(path), path.read_bytes()
    for write in (trace.report, trace.groups().save, lambda to: coterie.read(path, rejects=to)):
        with pytest.raises(coterie.InputError, match="is an input"):
            write(path)
    assert path.read_bytes() == before
    for _ in range(2):
        assert trace.groups()[0].id in trace.report(tmp_path / "report.html").read_text()
        trace.history().save(tmp_path / "history.parquet")
    assert pl.read_parquet(tmp_path / "history.parquet").equals(trace.history().to_polars())


def test_a_simulation_is_the_trace_that_its_files_hold(tmp_path):
    campus = coterie.simulate(30, 2, seed=3)
    campus.save(tmp_path)
    assert campus.groups().grouping == coterie.analyze(tmp_path)
    assert campus.truth().to_polars().rows() == pl.read_csv(tmp_path / "truth.csv").rows()
    scores = campus.evaluate(labels=campus.truth(), method="auto").to_polars()
    assert scores.select("method", "ami").rows() == [
        ("auto", campus.groups().compare(campus.truth()).ami)
    ]
    assert "Simulated" in repr(campus.groups())
    assert campus.evaluate("prediction").to_polars()["cases"].max() == len(
        campus.predictions().to_polars().filter(model="auto", lead=0)
    )


def test_the_history_of_a_thousand_users():
    teams = [[f"{team}-{at}" for at in range(5)] for team in range(200)]
    history = coterie.read(meetings(teams, range(3)), window=1).history()
    rows = history.to_polars().group_by("day", "group").agg(pl.col("user").sort())
    assert (len(history.ids), sorted(rows["user"].to_list())) == (200, sorted(teams * 3))
