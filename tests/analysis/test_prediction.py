from datetime import date

import numpy as np
import polars as pl
import pytest

import measures as m
from coterie.evaluation.prediction import predict_trace
from coterie.localtime import instant
from coterie.prediction.day_predictor import DayPredictor
from coterie.prediction.scoring import scores, tallies
from coterie_replay.campus import Campus
from coterie_replay.network import Network
from samples import MONDAY, association, checked, simulated

RECORDS = simulated(24, 12, seed=5)
DAY = date(2026, 1, 14)
SLOT = 1_768_348_800 + 10 * 3600
"""10:00 on that day, when lectures begin."""


OUTCOME = ("actual", "area/actual")


def predictions(records):
    return predict_trace(m.dataset_of(records, window=28, last_day=DAY), DAY)


def known_by(scored, cut_off, others):
    """The guesses that were made by then, of the cases that the other table has too."""
    key, rows = ["user", "slot_start", "lead"], scored.filter(pl.col("cut_off") <= cut_off)
    both = rows.drop_nulls(OUTCOME).join(others.drop_nulls(OUTCOME), on=key, how="semi")
    return both.drop(OUTCOME).sort(key)


@pytest.fixture(scope="module")
def untouched():
    return predictions(RECORDS)


@pytest.mark.parametrize("user", ["u03", "u11"])
def test_nothing_leaks_from_a_users_own_slot_or_from_later(untouched, user):
    time, own = pl.col("time"), pl.col("user") == user
    changed = (own & (time >= SLOT)) | (time >= SLOT + 1800)
    # The user goes somewhere new. Later all are elsewhere, with other people, and one more joins.
    altered = RECORDS.with_columns(
        place=pl.when(changed & ~pl.col("scan"))
        .then(pl.lit("a-") + pl.col("user"))
        .otherwise("place"),
        peer=pl.when(changed & pl.col("scan")).then(pl.lit("u00")).otherwise("peer"),
    )
    altered = pl.concat(
        [altered, checked([association("newcomer", SLOT + 1800, "hall-0")]).records]
    )
    found, asked = predictions(altered), own & (pl.col("slot_start") == SLOT)
    assert found.filter(asked)["actual"].to_list() == [f"a-{user}"] * 4
    assert found.filter(asked).drop(OUTCOME).equals(untouched.filter(asked).drop(OUTCOME))
    assert known_by(found, SLOT, untouched).equals(known_by(untouched, SLOT, found))
    assert not found.filter(own, slot_start=SLOT + 1800).equals(
        untouched.filter(own, slot_start=SLOT + 1800)
    )


def test_areas_leak_nothing_either_and_are_scored_apart():
    records = simulated(24, 5, seed=5, network=Network(antennas=4)).filter(scan=False)
    day, cut_off = date(2026, 1, 9), SLOT - 5 * 86_400
    # From then on everyone is handed between two buildings, which would make one area of them.
    two = pl.Series(records["place"].drop_nulls().unique().sort()[[0, -1]])
    handed = two.gather(np.arange(records.height) % 2)
    later = records.with_columns(
        place=pl.when(pl.col("time") >= cut_off).then(handed).otherwise("place")
    )
    found, altered = (
        predict_trace(m.dataset_of(one, window=28, last_day=day), day) for one in (records, later)
    )
    assert known_by(found, cut_off, altered).height > 500
    assert known_by(found, cut_off, altered).equals(known_by(altered, cut_off, found))
    auto = scores(tallies(found))[0]
    assert auto.area_top1 > 0.85 > auto.top1
    assert found["area/actual"].n_unique() < found["actual"].n_unique()


def test_forecasts_across_midnight_are_scored(untouched):
    midnight = SLOT - 10 * 3600
    first = untouched.filter(slot_start=midnight, user="u03").sort("lead")
    assert (first["cut_off"] - midnight).to_list() == [1800, 0, -1800, -3600]
    assert first["auto/first"].to_list() == first["actual"].to_list()


def test_doubt_grows_with_silence_and_the_last_word_is_named():
    def prediction(days_dead):
        died = SLOT - 7 * 3600 - days_dead * 86_400
        records = RECORDS.filter((pl.col("user") != "u03") | (pl.col("time") < died))
        window, now = m.dataset_of(records, window=28, last_day=DAY).window, SLOT - 7 * 3600
        made = DayPredictor(window, [], now // 86_400).present(now)
        [own] = [one for one in made if one.user == "u03"]
        assert instant(died - 1800) <= own.last_placed <= instant(died + 1800)
        return own.places[0]

    fresh, *silent = map(prediction, (0, 3, 6))
    assert {one.place for one in silent} == {fresh.place}
    assert fresh.probability > 0.95 > 0.85 > silent[0].probability > 0.5 > silent[1].probability


def test_the_others_present_places_do_count(untouched):
    others = (
        (pl.col("user") != "u03") & pl.col("time").is_between(SLOT, SLOT + 1799) & ~pl.col("scan")
    )
    found = predictions(
        RECORDS.with_columns(place=pl.when(others).then(pl.lit("dorm-0")).otherwise("place"))
    )
    asked = {"user": "u03", "slot_start": SLOT, "lead": 0}
    assert found.filter(**asked)["probability"][0] != untouched.filter(**asked)["probability"][0]


def test_a_first_day_and_a_place_never_seen_before_are_normal():
    events = [association("a", MONDAY + 1800 * slot, place) for slot, place in enumerate("xxyy")]
    found = predict_trace(m.dataset_of(checked(events).records)).filter(lead=0)
    assert found.select("auto/first", "actual").rows() == [
        (None, "x"),
        ("x", "x"),
        ("x", "y"),
        ("y", "y"),
    ]
    auto = scores(tallies(found))[0]
    assert (auto.cases, auto.coverage, auto.top1, auto.top1_on_moves) == (4, 0.75, 0.6667, 0)


def test_last_heard_follows_a_late_move_and_last_place_does_not():
    stays = {0: "office", 1700: "hall", 1800: "hall"}
    events = [association("a", MONDAY + second, place) for second, place in stays.items()]
    found = predict_trace(m.dataset_of(checked(events).records)).filter(lead=0)
    guesses = found.select("last-place/first", "last-heard/first", "last-heard/second", "actual")
    assert guesses.row(1) == ("office", "hall", "office", "hall")


def test_a_table_from_before_last_heard_gives_it_no_score(untouched):
    older = untouched.with_columns(
        pl.lit(None, pl.Categorical).alias(f"last-heard/{rank}") for rank in ("first", "second")
    )
    new, old = (scores(tallies(one)) for one in (untouched, older))
    assert old == [score for score in new if score.model != "last-heard"] != new


def test_old_days_roll_out():
    days = {0: "old", 1: "old", 2: "old", 3: "new", 4: "new"}
    records = checked(
        [association("a", MONDAY + 86_400 * day, place) for day, place in days.items()]
    ).records
    for window, usual in ((28, "old"), (2, "new")):
        assert predict_trace(m.dataset_of(records, window=window))["usual-place/first"][-1] == usual


@pytest.mark.slow
def test_true_mates_raise_naive_bayes_accuracy_and_random_ones_do_not():
    campus = Campus(60, 19, 24, stable=True)
    dataset, teams = (
        m.dataset_of(m.stream_of(campus, False), **m.OFFICE_HOURS),
        m.true_groups(campus, "team"),
    )
    days = dataset.periods.days_with_data[-5:]
    true, random, none = (
        m.scores_given(dataset, groups, days)["naive-bayes", 0].top1
        for groups in (teams, m.strangers(teams, 0), [])
    )
    assert true > none + 0.04
    assert random < none + 0.01


def test_auto_beats_the_place_last_heard_of_on_studentlife(data):
    dataset = m.dataset_of(m.studentlife(data), **m.NEW_YORK, **m.OFFICE_HOURS)
    now = {
        s.model: s
        for s in scores(tallies(predict_trace(dataset, date(2013, 4, 17))))
        if s.lead == 0
    }
    auto = now["auto"]
    assert auto.top1 - 0.03 > now["last-heard"].top1 > now["last-place"].top1 + 0.05
    assert auto.top2 >= 0.91
    assert auto.calibration_error < 0.03
