"""`evaluate prediction`: the workers' predict-then-learn loop, over a whole trace."""

from collections.abc import Callable, Iterable
from datetime import date

import msgspec
import polars as pl

from coterie.analysis.grouping import find_groups
from coterie.analysis.results import Group
from coterie.analysis.scoring import SCORED, scores, tallies
from coterie.analysis.subject import Subject
from coterie.errors import InputError
from coterie.evaluation.report import Report, Table
from coterie.localtime import day_number


def predict_trace(
    subject: Subject,
    score_from: date | None = None,
    progress: Callable[[list[int]], Iterable[int]] = iter,
) -> pl.DataFrame:
    """Every day's predictions with their outcomes. Earlier days than `score_from` only teach."""
    settings, first = subject.settings, day_number(score_from) if score_from else -1
    parts = [SCORED.to_frame()]
    for day in progress([day for day in subject.periods.days_with_data if day >= first]):
        groups: list[Group] = []
        if day > subject.periods.days_with_data[0]:
            groups = find_groups(subject.window_ending_on(day - 1), settings.method, settings.k)
        parts.append(subject.analyst.scored_day(subject.window_ending_on(day), groups))
    scored = pl.concat(parts)
    if scored.is_empty():
        raise InputError("Prediction needs associations with places, and these days have none.")
    return scored


def prediction_report(subject: Subject, scored: pl.DataFrame) -> Report:
    rows = [msgspec.structs.asdict(score) for score in scores(tallies(scored))]
    now, measures = [row for row in rows if row["lead"] == 0], ["top1", "top2", "top1_on_moves"]
    ahead = [row for row in rows if row["lead"] > 0]
    tables = {
        "now": Table("Where is this user now, given the others?", now, ("model", None, measures)),
        "ahead": Table("Where will they be, `lead` slots on?", ahead, ("lead", "model", measures)),
    }
    return Report(tables, subject.notes())
