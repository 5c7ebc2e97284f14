"""Prediction on StudentLife, movr and the simulator."""

from dataclasses import replace
from datetime import date
from functools import cache

import numpy as np
import polars as pl

import measures as m
from accuracy_rows.antennas import split
from accuracy_rows.printing import table
from coterie.api import load
from coterie.durations import DAY
from coterie.evaluation.prediction import predict_trace
from coterie.localtime import day_number
from coterie.places.stays import UNDEFINED
from coterie.prediction.predictor import Predictor
from coterie.prediction.questions import every_lead
from coterie.prediction.scoring import MODELS, level_tallies, scores, tallies
from coterie_replay.campus import Campus

SCORED_FROM = date(2013, 4, 17)
_COLUMNS = ["Top 1", "Top 2", "On moves", "1 ahead", "2 ahead", "3 ahead", "Calibration error"]


@cache
def _studentlife(data):
    return m.dataset_of(m.studentlife(data), **m.NEW_YORK, **m.OFFICE_HOURS)


def _row(counted, model, prefix=""):
    """Under _COLUMNS. The calibration error is the worst lead's."""
    own = [one for one in scores(counted) if one.model == model]
    now = (getattr(own[0], prefix + name) for name in ("top1", "top2", "top1_on_moves"))
    errors = [getattr(one, f"{prefix}calibration_error") for one in own]
    ahead = (getattr(one, f"{prefix}top1") for one in own[1:])
    return *now, *ahead, max(errors) if model == "auto" else ""


def _every_model(title, scored):
    counted, cases = tallies(scored), scored.filter(lead=0)["actual"].count()
    rows = [(f"`{model}`", *_row(counted, model)) for model in MODELS]
    if not scored["actual"].equals(scored["area/actual"]):
        rows += [(f"`{model}`, by area", *_row(counted, model, "area_")) for model in MODELS[::4]]
    table(f"{title}, {cases:,} slots", ["Model", *_COLUMNS], rows)


def studentlife(data):
    dataset = _studentlife(data)
    scored = predict_trace(dataset, SCORED_FROM)
    _every_model("StudentLife", scored)
    _every_model(
        "Every second user", scored.filter(pl.col("user").is_in(dataset.window.names[1::2]))
    )


def silence(data):
    """A quarter of the users at a time are silent from some days before each scored day's hours."""
    dataset, counted = _studentlife(data), {1: [], 6: []}
    for day in (day for day in dataset.periods.days_with_data if day >= day_number(SCORED_FROM)):
        window = dataset.window_ending_on(day).at_dawn
        line, everyone = window.timeline(day), np.arange(len(window.names))
        own = Predictor(line, window.places, [], day, window.settings.seed)
        asked = every_lead(np.flatnonzero((line.day == day) & line.counted))
        for days, quarter in ((days, quarter) for days in counted for quarter in range(4)):
            users = everyone[quarter::4]
            hidden = np.isin(everyone, users)[:, None] & (
                line.starts >= line.starts[asked.column[0]] - days * DAY
            )
            places, closing = (
                np.where(hidden, UNDEFINED, one) for one in (line.places, line.closing)
            )
            own.line, actual = (
                replace(line, places=places, closing=closing),
                line.places[users][:, asked.column],
            )
            found = own.answers(users, asked)
            rows = (
                actual + 1,
                found.thousandths[0],
                *found.places[:2] + 1,
                *np.concatenate(found.baselines) + 1,
            )
            counted[days] += level_tallies([rows], asked.lead)
    rows = [
        (days, f"`{model}`", *_row(own, model))
        for days, own in counted.items()
        for model in ("auto", "usual-place", "last-heard")
    ]
    table("StudentLife after a silence", ["Days", "Model", *_COLUMNS], rows)


def antennas(data):
    records = m.studentlife(data)
    flapping = (
        split(records, 6, 0)
        .join(records.drop("place"), on=("time", "user"))
        .select(records.columns)
    )
    dataset = m.dataset_of(flapping, **m.NEW_YORK, **m.OFFICE_HOURS)
    _every_model("StudentLife, six access points a building", predict_trace(dataset, SCORED_FROM))


def movr(data):
    for silence in ("30m", None):
        options = {"timezone": "Asia/Shanghai"} | ({"max_silence": silence} if silence else {})
        scored = predict_trace(load([data / "movr/movement.csv.gz"], options))
        _every_model(f"movr, with a silence of {silence or 'the length learned'}", scored)


def mates(data):
    campus = Campus(120, 28, 15, stable=True)
    simulated, teams = (
        m.dataset_of(m.stream_of(campus, False), **m.OFFICE_HOURS),
        m.true_groups(campus, "team"),
    )
    real = _studentlife(data)

    def rows():
        for trace, dataset, groups in (
            (
                "Simulated",
                simulated,
                {"true teams": teams, "random": m.strangers(teams, 0), "none": []},
            ),
            ("StudentLife", real, {"none": []}),
        ):
            for name, own in groups.items():
                found = m.scores_given(
                    dataset, own, dataset.periods.days_with_data[15 if dataset is real else 10 :]
                )
                yield (
                    trace,
                    name,
                    *(found[key].top1 for key in (("naive-bayes", 0), ("auto", 0), ("auto", 1))),
                )

    columns = ["Trace", "Mates", "Naive Bayes", "`auto`", "`auto`, blind to the others"]
    table("Top 1 for now", columns, rows())


TABLES = [studentlife, silence, antennas, movr, mates]
