"""`evaluate prediction`: the workers' predict-then-learn loop, over a whole trace."""

from collections.abc import Callable, Iterable
from datetime import date
from typing import Any

import msgspec
import polars as pl

from coterie.dataset import Dataset
from coterie.errors import InputError
from coterie.evaluation.report import Report, Table
from coterie.localtime import day_number
from coterie.prediction.scoring import SCORED, scores, tallies


def predict_trace(
    dataset: Dataset,
    score_from: date | None = None,
    progress: Callable[[list[int]], Iterable[int]] = iter,
) -> pl.DataFrame:
    """Every day's predictions with their outcomes. Earlier days than `score_from` only teach."""
    first = day_number(score_from) if score_from else -1
    days = progress([day for day in dataset.periods.days_with_data if day >= first])
    scored = pl.concat([SCORED.to_frame(), *dataset.scored(days)])
    if scored.is_empty():
        raise InputError("Prediction needs associations with places, and these days have none.")
    return scored


def prediction_report(dataset: Dataset, scored: pl.DataFrame) -> Report:
    """Each model's scores for now and for the slots ahead, from `predict_trace`'s table.

    Those by area have tables of their own, unless each place is an area.
    """
    found = [msgspec.structs.asdict(score) for score in scores(tallies(scored))]
    by_place = [{k: v for k, v in row.items() if not k.startswith("area_")} for row in found]
    tables = _tables(by_place, "", "")
    if not scored["actual"].equals(scored["area/actual"]):
        by_area = [
            {"model": row["model"], "lead": row["lead"]}
            | {k.removeprefix("area_"): v for k, v in row.items() if k.startswith("area_")}
            for row in found
        ]
        tables |= _tables(by_area, "area_", "By area: ")
    return Report(tables, dataset.notes())


def _tables(rows: list[dict[str, Any]], prefix: str, heading: str) -> dict[str, Table]:
    now, measures = [row for row in rows if row["lead"] == 0], ["top1", "top2", "top1_on_moves"]
    ahead = [row for row in rows if row["lead"] > 0]
    return {
        f"{prefix}now": Table(
            f"{heading}Where is this user now, given the others?", now, ("model", None, measures)
        ),
        f"{prefix}ahead": Table(
            f"{heading}Where will they be, `lead` slots on?", ahead, ("lead", "model", measures)
        ),
    }
