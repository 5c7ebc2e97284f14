"""A window's occupancy: one day's counts and flows, the present's, and the forecast from it.

Nothing is withheld here. `results/occupancy.py` does that for all who read it.
"""

import io
from dataclasses import replace
from datetime import datetime
from typing import Self

import msgspec
import numpy as np
import polars as pl

from coterie.durations import DAY
from coterie.groups.together import whereabouts
from coterie.localtime import instant, local_second, weekday
from coterie.numerics.arrays import Ints
from coterie.places.occupancy import flows, head_counts
from coterie.places.occupancy_forecast import DAYS_USED, Forecaster, Series
from coterie.places.stays import UNDEFINED
from coterie.setting_texts import WEEKDAYS
from coterie.state.view import StateView
from coterie.window.day import within_hours
from coterie.window.window import Window

COUNTS = pl.Schema({"time": pl.Datetime(), "area": pl.String(), "people": pl.Int32()})
FLOWS = pl.Schema(
    {"source": pl.String(), "target": pl.String(), "people": pl.Int32(), "moves": pl.Int32()}
)
FORECAST = pl.Schema({**COUNTS, **dict.fromkeys(("low", "high", "lead"), pl.Int32())})
_MOST_AREAS_FORECAST = 4096


class DayOccupancy(msgspec.Struct, frozen=True):
    """A day's tables of COUNTS and of FLOWS, packed. Times are on the study's wall clock."""

    counts: bytes
    flows: bytes

    @classmethod
    def of(cls, window: Window, day: int) -> Self:
        window = _on_days(window.by_area, day - 1, day)
        timeline, names = window.timeline(day), pl.Series(window.places, dtype=pl.String)
        areas = np.where(timeline.counted, timeline.places, UNDEFINED)
        first = int(np.searchsorted(timeline.day, day))
        people = head_counts(areas[:, first:], len(names)).T
        slot, area = np.nonzero(people)
        counts = table(COUNTS, timeline.starts[first + slot], names[area], people[slot, area])
        source, target, *sizes = flows(areas, timeline.starts, timeline.slot, first).T
        return cls(_packed(counts), _packed(table(FLOWS, names[source], names[target], *sizes)))


class PresentOccupancy(msgspec.Struct, frozen=True):
    """As of a state's clock."""

    digest: str
    time: datetime
    now: dict[str, int]
    """By area, the people who are there at that time."""
    day: int
    today: DayOccupancy
    forecast: bytes
    """A packed table of FORECAST."""

    @classmethod
    def of(cls, state: StateView, window: Window) -> Self | None:
        if (clock := state.clock) is None:
            return None
        area, names = whereabouts(state, window, clock)
        people = head_counts(area[:, None], len(names))[:, 0].tolist()
        now = {name: count for name, count in zip(names, people, strict=True) if count}
        local = local_second(clock, window.settings.timezone)
        day, ahead = min(local // DAY, window.period.last), _packed(forecast(window, local))
        return cls(state.digest, instant(clock), now, day, DayOccupancy.of(window, day), ahead)


def forecast(window: Window, now: int) -> pl.DataFrame:
    """For the slot of this local time and the next few, from those that have closed."""
    day, per_day = now // DAY, DAY // window.settings.slot
    if day > window.period.last or not window.places:
        return FORECAST.to_frame()
    series, names, first_day = series_of(window, day)
    if not (forecaster := Forecaster.fitted(series, day - first_day)):
        return FORECAST.to_frame()
    closed, parts = now // window.settings.slot - first_day * per_day - 1, [FORECAST.to_frame()]
    for lead in forecaster.leads:
        if series.known.ravel()[closed + lead]:
            made = forecaster.forecast(series, np.arange(len(names)), np.array(closed), lead)
            time = np.full(len(names), (first_day * per_day + closed + lead) * window.settings.slot)
            parts.append(table(FORECAST, time, names, *made, np.full(len(names), lead)))
    return pl.concat(parts).filter(pl.col("people") > 0).sort("time", "area")


def series_of(window: Window, day: int) -> tuple[Series, pl.Series, int]:
    """The busiest areas' counts up to the day after this one, their names, and the first day."""
    window = _on_days(window.by_area, day - DAYS_USED, day)
    timeline, settings = window.timeline(day), window.settings
    held, per_day = np.unique(timeline.day), DAY // settings.slot
    days = np.arange(held[0], day + 2)
    # Chosen by the days before, so that nothing later decides what is forecast.
    earlier = timeline.places[:, timeline.day < day].ravel() - UNDEFINED
    totals = np.bincount(earlier, minlength=len(window.places) + 1)[1:]
    chosen = np.sort(np.argsort(-totals, kind="stable")[:_MOST_AREAS_FORECAST])
    number = np.full(len(window.places) + 1, UNDEFINED, np.int32)
    number[chosen] = np.arange(len(chosen))
    tables = np.zeros((2, len(chosen), len(days), per_day), np.float32)
    for own, areas in zip(tables, (timeline.places, timeline.closing), strict=True):
        for at, one in enumerate(held):
            slots = number.take(areas[:, at * per_day : (at + 1) * per_day])
            own[:, one - days[0]] = head_counts(slots, len(chosen))
    weekdays = np.array([weekday(one) for one in days.tolist()])
    to_come = (days >= day) & np.isin(np.take(WEEKDAYS, weekdays), settings.days_of_week)
    hours = within_hours(np.arange(per_day) * settings.slot, settings)
    known = (tables[0].any(axis=(0, 2)) | to_come)[:, None] & hours
    names = pl.Series(window.places, dtype=pl.String)[chosen]
    return Series(weekdays, tables[0], tables[1], known), names, int(days[0])


def table(schema: pl.Schema, *columns: Ints | pl.Series) -> pl.DataFrame:
    """Its `time`, if it has one, is given in local seconds."""
    rows = pl.DataFrame(dict(zip(schema, columns, strict=True)))
    return rows.with_columns(pl.col("^time$").cast(pl.Int64) * 1_000_000).cast(schema)


def unpacked(rows: bytes) -> pl.DataFrame:
    return pl.read_parquet(io.BytesIO(rows))


def _packed(rows: pl.DataFrame) -> bytes:
    rows.write_parquet(file := io.BytesIO(), statistics=False)
    return file.getvalue()


def _on_days(window: Window, first: int, last: int) -> Window:
    return replace(
        window, days={day: one for day, one in window.days.items() if first <= day <= last}
    )
