"""`evaluate occupancy`: each day's forecasts from the days before it, beside plain baselines."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import polars as pl

from coterie.dataset import Dataset
from coterie.durations import DAY
from coterie.errors import InputError
from coterie.evaluation.report import Report, Table
from coterie.localtime import day_number, local_second
from coterie.places.occupancy_forecast import LEAST_DAYS, Forecaster
from coterie.views.occupancy import FORECAST, series_of, table
from coterie.window.window import Window

_MODELS = {
    "auto": "people",
    "as-now": "as_now",
    "as-last-heard": "as_last_heard",
    "as-last-week": "as_last_week",
}
_PAST = pl.Schema({**FORECAST, **dict.fromkeys(("actual", *_MODELS.values()), pl.Int32())})


def past_forecasts(dataset: Dataset, score_from: date | None = None) -> pl.DataFrame:
    """Each forecast that could have been made, with the `actual` count and the baselines'.

    An area that was empty, and that nothing expected to be otherwise, has no row. `as_last_week`
    is null until a week has passed.
    """
    first, settings = day_number(score_from) if score_from else -1, dataset.settings
    now = local_second(dataset.state.clock or 0, settings.timezone)
    days = (day for day in dataset.periods.days_with_data if first <= day <= now // DAY)
    parts = (part for day in days for part in _of_day(dataset.window_ending_on(day).at_dawn, day))
    closed = pl.col("time").dt.epoch("s") + settings.slot <= now
    return pl.concat([_PAST.to_frame(), *parts]).filter(closed).sort("time", "area", "lead")


def evaluate_occupancy(dataset: Dataset, score_from: date | None = None) -> Report:
    """Errors in people, on the same cases for all models, and how often the intervals held."""
    rows, notes = past_forecasts(dataset, score_from), dataset.notes()
    if rows.is_empty():
        raise InputError(
            f"Forecasts need associations with places on more than {LEAST_DAYS} days of a window."
        )
    models = dict(_MODELS)
    if rows["as_last_week"].is_null().all():
        del models["as-last-week"]
        notes.append("No day has one a week before it in its window, so as-last-week is left out.")
    else:
        rows = rows.drop_nulls("as_last_week")
    scores = []
    for (lead,), own in sorted(rows.partition_by("lead", as_dict=True).items()):
        # An area that is expected to be empty is given no forecast, and so no interval.
        given = own.filter(pl.col("people") > 0)
        held = given["actual"].is_between(given["low"], given["high"]).mean()
        for model, column in models.items():
            errors = (own[column] - own["actual"]).to_numpy().astype(float)
            scores.append(
                {
                    "model": model,
                    "lead": lead,
                    "cases": own.height,
                    "mae": float(np.abs(errors).mean()),
                    "rmse": float(np.sqrt((errors**2).mean())),
                    "coverage": held if model == "auto" else None,
                }
            )
    title = "How many will be in each area, `lead` slots on?"
    return Report({"occupancy": Table(title, scores, ("lead", "model", ["mae", "rmse"]))}, notes)


def _of_day(window: Window, day: int) -> Iterator[pl.DataFrame]:
    if not window.places:
        return
    series, names, first_day = series_of(window, day)
    if not (forecaster := Forecaster.fitted(series, today := day - first_day)):
        return
    slots = np.flatnonzero(series.known[today])
    area, slot = np.divmod(np.arange(len(names) * len(slots)), len(slots))
    column, has_week = (
        today * series.per_day + slots[slot],
        today >= 7 and series.known[today - 7].any(),
    )
    cell, time = area * series.known.size + column, day * DAY + slots[slot] * window.settings.slot
    for lead in forecaster.leads:
        made = forecaster.forecast(series, area, column - lead, lead)
        others = np.array(
            [
                series.people.take(cell),
                series.people.take(cell - lead),
                series.closing.take(cell - lead),
                series.people.take(cell - 7 * series.per_day * has_week) * has_week,
            ]
        )
        kept = np.flatnonzero(others.any(axis=0) | (made[0] > 0))
        leads = np.full(len(kept), lead)
        rows = table(_PAST, time[kept], names[area[kept]], *made[:, kept], leads, *others[:, kept])
        yield rows.with_columns(pl.when(bool(has_week)).then("as_last_week"))
