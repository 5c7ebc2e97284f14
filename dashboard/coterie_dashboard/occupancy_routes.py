"""Occupancy: people by area and time, flows between areas, and the forecast."""

from datetime import date, datetime, time, timedelta
from typing import Annotated

import msgspec
import polars as pl
from litestar.params import QueryParameter
from msgspec import Meta

from coterie.durations import DAY
from coterie.live.queries import Present
from coterie.live.records import Lane
from coterie.localtime import day_date
from coterie.results.occupancy import open_slot, shown
from coterie.settings import Settings
from coterie.views.occupancy import COUNTS, FLOWS, FORECAST, unpacked
from coterie.window.day import within_hours
from coterie_dashboard.parameters import (
    EVERYTHING,
    Limit,
    Offset,
    PastDay,
    StudyResults,
    TheBackend,
    TheCaller,
)
from coterie_dashboard.routing import get
from coterie_dashboard.rules import AGGREGATES

_Area = Annotated[str | None, QueryParameter(description="Only this area, by its id.")]
# Text, since a `date-time` of OpenAPI must have an offset.
_WallClock = Annotated[str, Meta(description="On the study's wall clock, as 2026-03-02T10:30:00.")]
_Count = Annotated[int | None, Meta(description="Null if under `min_count`, as zero is.")]


class AreaDay(msgspec.Struct, frozen=True):
    area: str
    people: list[_Count]


class AreaFlow(msgspec.Struct, frozen=True):
    source: str
    target: str
    people: int
    moves: int


class AreaNow(msgspec.Struct, frozen=True):
    area: str
    people: int


class OccupancyNow(msgspec.Struct, frozen=True):
    time: datetime
    lane: Lane
    located: _Count
    areas: list[AreaNow]


class AreaForecast(msgspec.Struct, frozen=True):
    area: str
    time: _WallClock
    people: int
    low: int
    high: int


class OccupancyPage(msgspec.Struct, frozen=True, kw_only=True):
    study: str
    digest: Annotated[str | None, Meta(description="Null for a day that is not made, or not yet.")]
    timezone: str
    min_count: int
    slot: int
    day: date | None
    provisional: bool
    days: list[date]
    times: list[_WallClock]
    located: list[_Count]
    areas: list[AreaDay]
    total: int
    flows: list[AreaFlow]
    now: OccupancyNow | None
    forecast: list[AreaForecast]


@get("/api/occupancy", allow=AGGREGATES)
def get_occupancy(
    results: StudyResults,
    backend: TheBackend,
    caller: TheCaller,
    day: PastDay = None,
    area: _Area = None,
    offset: Offset = 0,
    limit: Limit = EVERYTHING,
) -> OccupancyPage:
    """People by area in each slot of a day, busiest area first, and the day's flows between areas.

    For the present it also has the people `now`, and a `forecast` with 90% intervals. A count under
    `min_count` is null or has no entry. `total` counts the areas that reach it on this day.
    """
    settings, held = results.study.settings, results.occupancy(day)
    least, present = max(settings.min_count, caller.smallest_crowd), held.present
    today = day_date(present.day) if present else None
    is_today = day in (None, today)
    found = present.today if present and is_today else held.past
    day = today if is_today else day

    times = _slots(day, settings) if found and day else []
    if present and is_today:
        still_open = open_slot(int(present.time.timestamp()), settings)
        times = [start for start in times if start <= still_open]
    counts = unpacked(found.counts) if found else COUNTS.to_frame()
    counts = counts.filter(pl.col("time").is_in(times))
    located = dict(shown(counts.group_by("time").agg(pl.sum("people")), least).iter_rows())
    busiest = (
        shown(counts, least)
        .filter(pl.col("area") == area if area is not None else True)
        .group_by("area")
        .agg("time", "people")
        .sort(-pl.col("people").list.sum(), "area")
    )
    page = busiest[offset : offset + limit]
    # An area may be busy now or soon that has not been so far.
    left_out = set(busiest["area"]) - set(page["area"])

    def wanted(name: str) -> bool:
        return name not in left_out and area in (None, name)

    flows = shown(unpacked(found.flows) if found else FLOWS.to_frame(), least)
    flows = flows.sort(-pl.col("people"), "source", "target")
    ahead = unpacked(present.forecast) if present and is_today else FORECAST.to_frame()
    now = None
    if is_today and (latest := Present(results).occupancy(present)):
        moment, people, lane = latest
        crowded = [AreaNow(*one) for one in people.items() if one[1] >= least and wanted(one[0])]
        everyone = sum(people.values())
        crowded.sort(key=lambda one: (-one.people, one.area))
        now = OccupancyNow(moment, lane, everyone if everyone >= least else None, crowded)
    return OccupancyPage(
        study=results.study.name,
        digest=backend.shown(caller, present.digest) if present and found else None,
        timezone=settings.timezone,
        min_count=least,
        slot=settings.slot,
        day=day,
        provisional=is_today,
        days=sorted({*map(day_date, held.closed_days), *([today] if today else [])}),
        times=[start.isoformat() for start in times],
        located=list(map(located.get, times)),
        areas=[
            AreaDay(name, list(map(dict(zip(own, people, strict=True)).get, times)))
            for name, own, people in page.iter_rows()
        ],
        total=busiest.height,
        flows=[AreaFlow(*row) for row in flows.iter_rows() if wanted(row[0]) or wanted(row[1])],
        now=now,
        forecast=[
            AreaForecast(name, start.isoformat(), *sizes)
            for start, name, *sizes, _ in shown(ahead, least).iter_rows()
            if wanted(name)
        ],
    )


def _slots(day: date, settings: Settings) -> list[datetime]:
    midnight, starts = datetime.combine(day, time()), range(0, DAY, settings.slot)
    return [midnight + timedelta(seconds=at) for at in starts if within_hours(at, settings)]


ROUTES = [get_occupancy]
