"""A trace's occupancy as tables, with small counts withheld as a running study withholds them."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl
from msgspec import structs

from coterie.dataset import Dataset
from coterie.evaluation.occupancy import past_forecasts
from coterie.localtime import local_second
from coterie.notebook.table import Origin, ResultTable
from coterie.places.occupancy_forecast import LEAST_DAYS
from coterie.results.occupancy import (
    count_tables,
    flow_tables,
    open_slot,
    shown,
    unlisted,
    withheld_note,
)
from coterie.views.occupancy import FORECAST, DayOccupancy, forecast


def occupancy_table(dataset: Dataset, origin: Origin) -> ResultTable:
    settings = dataset.settings
    still_open = open_slot(dataset.state.clock or 0, settings)
    rows = pl.concat(count_tables(_days(dataset), still_open, settings.min_count))
    return _result("occupancy", rows, dataset, origin)


def flow_table(dataset: Dataset, origin: Origin) -> ResultTable:
    settings = dataset.settings
    still_open = open_slot(dataset.state.clock or 0, settings)
    rows = pl.concat(flow_tables(_days(dataset), still_open, settings.min_count))
    return _result("flows", rows, dataset, origin)


def forecast_table(past: bool, dataset: Dataset, origin: Origin) -> ResultTable:
    settings = dataset.settings
    if past:
        actual = pl.when(pl.col("actual") >= settings.min_count).then("actual")
        rows = past_forecasts(dataset).select(*FORECAST, actual)
    else:
        rows = forecast(dataset.window, local_second(dataset.state.clock or 0, settings.timezone))
    if rows.is_empty() and dataset.window.places:
        why = (
            f"No one is expected, or the window has under {LEAST_DAYS} earlier days to learn from."
        )
        origin = replace(origin, notes=[why, *origin.notes])
    return _result("occupancy forecast", shown(rows, settings.min_count), dataset, origin)


def _days(dataset: Dataset) -> Iterator[tuple[int, DayOccupancy]]:
    """Each by the areas of the window that ends on it, as in a study."""
    days = (day for day in dataset.periods.days_with_data if day <= dataset.window.period.last)
    return ((day, DayOccupancy.of(dataset.window_ending_on(day), day)) for day in days)


def _result(title: str, rows: pl.DataFrame, dataset: Dataset, origin: Origin) -> ResultTable:
    has_places = bool(dataset.window.places) or not rows.is_empty()
    note = (
        withheld_note(dataset.settings.min_count)
        if has_places
        else "Occupancy needs associations with places."
    )
    # A file of it is meant for sharing, so its settings list no one.
    made = structs.replace(origin.made, settings=unlisted(dataset.settings))
    return ResultTable(title, rows, replace(origin, made=made, notes=[note, *origin.notes]))
