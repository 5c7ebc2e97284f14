from datetime import date

import polars as pl
import pytest

import measures as m
from coterie.evaluation.prediction import predict_trace
from coterie.prediction.scoring import scores, tallies
from coterie_replay.campus import Campus
from samples import MONDAY, association, checked, simulated

RECORDS = simulated(24, 12, seed=5)
DAY = date(2026, 1, 14)
SLOT = 1_768_348_800 + 10 * 3600
"""10:00 on that day, when lectures begin."""


OUTCOME = ("actual", "area/actual")


def predictions(records):
    return predict_trace(m.dataset_of(records, window=28, last_day=DAY), DAY)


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
    made_before = pl.col("cut_off") <= SLOT
    key = ["user", "slot_start", "lead"]
    earlier = untouched.filter(made_before).drop(OUTCOME).join(found, on=key, how="semi").sort(key)
    assert (
        found.filter(made_before)
        .drop(OUTCOME)
        .join(earlier, on=key, how="semi")
        .sort(key)
        .equals(earlier)
    )
    assert not found.filter(own, slot_start=SLOT + 1800).equals(
        untouched.filter(own, slot_start=SLOT + 1800)
    )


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
    assert auto.top1 >= max(0.83, now["last-place"].top1 + 0.06)
    assert auto.top1 - 0.02 > now["last-heard"].top1 > now["last-place"].top1 + 0.05
    assert auto.top2 >= 0.91
    assert auto.calibration_error < 0.03
