"""Predictions, as they are stored and paged."""

import io

import numpy as np
import polars as pl
import pyarrow.parquet
import pytest
from msgspec.structs import replace

from coterie.export.files import table_file
from coterie.export.provenance import Provenance
from coterie.export.tables import prediction_tables
from coterie.prediction.records import Prediction, Predictions
from coterie.prediction.scored_day import Outcomes, ScoredDay
from coterie.prediction.scoring import by_model, scores, tallies
from coterie.results import scored
from coterie.results.predictions import PackedPredictions
from coterie.results.scored import PackedScores, scored_page, unpacked
from coterie.serialization import deserialize, serialize
from coterie.settings import Settings

ORDER = ("slot_start", "user", "lead")


def day_of(users, seed):
    """Random outcomes by place and by area, with no one placed in one of the slots."""
    random, starts, leads = (
        np.random.default_rng(seed),
        np.repeat(np.arange(5), 4),
        np.arange(20) % 4,
    )
    levels = []
    for names in (list("abc"), ["north", "south"]):
        table = random.integers(0, len(names) + 1, (12, len(users), 20), np.uint16)
        table[1] = random.integers(0, 1001, (len(users), 20))
        table[:, :, starts == 2] = table[:, table[0] == 0] = 0
        levels.append(Outcomes(names, table))
    return ScoredDay(users, 1800 * starts, leads, 1800, levels)


@pytest.fixture
def parts(monkeypatch):
    monkeypatch.setattr(scored, "_USERS_A_BLOCK", 3)
    days = day_of(list("ABCDEFG"), 0), day_of(list("hijé"), 1)
    return days, PackedScores.of(days[0]) + PackedScores.of(days[1])


def test_what_is_stored_gives_back_the_same_rows_and_scores(parts):
    (first, second), packed = parts
    rows = unpacked(packed.tables)
    assert rows.equals(first.table().vstack(second.table()))
    assert scores(packed.tallies) == scores(tallies(rows))
    auto, now = scores(packed.tallies)[0], by_model(rows).filter(model="auto", lead=0)
    for prefix in ("", "area_"):
        own = now.drop_nulls([f"{prefix}actual", f"{prefix}first"])
        right = (own[f"{prefix}first"] == own[f"{prefix}actual"]).mean()
        assert getattr(auto, f"{prefix}top1") == round(right, 4)
        assert getattr(auto, f"{prefix}cases") == now[f"{prefix}actual"].count()


@pytest.mark.parametrize("user", [None, "A", "D", "é", "nobody", "über"])
def test_a_page_is_that_of_the_whole_day_in_either_form(parts, user):
    rows = unpacked(parts[1].tables).sort(ORDER)
    forms = parts[1].tables, PackedScores.of(rows).tables
    rows = rows.filter(user=user) if user else rows
    for page in (slice(0, 1), slice(5, 50), slice(70, 90), slice(100, 999), slice(999, 1000)):
        for tables in forms:
            found, total = scored_page(tables, page, user)
            assert (found.rows(), total) == (rows[page].rows(), rows.height)


@pytest.mark.parametrize("user", [None, "u003", "u449", "nobody"])
def test_a_page_of_the_presents_predictions_is_the_same_in_blocks_as_in_one_list(user):
    rows = [Prediction(f"u{number:03}", [], [], {}, []) for number in range(450)]
    made = Predictions(
        study="s",
        first_day=None,
        last_day=None,
        settings=Settings(),
        seed=0,
        version="",
        digest="",
        slot_start=None,
        predictions=rows,
    )
    rows = [one for one in rows if user in (None, one.user)]
    for stored in (made, PackedPredictions.of(made)):
        packed = deserialize(serialize(stored), PackedPredictions)
        for page in (slice(0), slice(None), slice(199, 201), slice(400, 999), slice(999, None)):
            some = packed.page(page, user)
            assert (some.decoded(), some.total) == (
                replace(made, predictions=rows[page]),
                len(rows),
            )


def test_an_export_in_pieces_has_every_row_in_order_and_no_other_studys_names(parts, monkeypatch):
    monkeypatch.setattr(scored, "_USER_SLOTS_AT_ONCE", 25)
    (_, packed), elsewhere = parts, pl.Series(["of another study"], dtype=pl.Categorical)
    tables = prediction_tables(scored.in_pieces(packed.tables))
    file = b"".join(table_file(tables, "parquet", Provenance("", "s", "", Settings())))
    rows, whole = pl.read_parquet(io.BytesIO(file)), unpacked(packed.tables).sort(ORDER)
    assert rows.equals(rows.sort(ORDER, maintain_order=True))
    for column, stored in (("user", "user"), ("area_second", "area/last-place/second")):
        assert rows.filter(model="last-place")[column].to_list() == whole[stored].to_list()
    assert rows["probability"].count() == rows.filter(model="auto")["actual"].count() > 0
    users = pyarrow.parquet.read_table(io.BytesIO(file), read_dictionary=["user"])["user"]
    assert elsewhere[0] not in {name for own in users.chunks for name in own.dictionary.to_pylist()}
