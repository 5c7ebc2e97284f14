"""Occupancy as it is shown: every count under a minimum is left out, zero among them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime

import polars as pl
from msgspec.structs import replace

from coterie.localtime import day_date, instant, local_second
from coterie.settings import Settings
from coterie.views.occupancy import COUNTS, FLOWS, DayOccupancy, PresentOccupancy, unpacked


@dataclass(frozen=True)
class Occupancy:
    """What an archive has."""

    present: PresentOccupancy | None
    closed_days: list[int]
    past: DayOccupancy | None
    """Of the closed day that was asked for."""


def shown(rows: pl.DataFrame, min_count: int) -> pl.DataFrame:
    """The rows that are of enough people."""
    return rows.filter(pl.col("people") >= min_count)


def withheld_note(min_count: int) -> str:
    if min_count == 1:
        return "What has no row had no one."
    return f"Counts under {min_count} are withheld, so have no row. min_count sets that."


def unlisted(settings: Settings) -> Settings:
    """Without the users and the map, for a file that is to say nothing of any one person."""
    return replace(settings, users=None, places=None)


def open_slot(clock: int, settings: Settings) -> datetime:
    """The start of the clock's slot, on the study's wall clock. It and later ones may change."""
    local = local_second(clock, settings.timezone)
    return instant(local - local % settings.slot).replace(tzinfo=None)


def count_tables(
    days: Iterable[tuple[int, DayOccupancy]], still_open: datetime, min_count: int
) -> Iterator[pl.DataFrame]:
    """An empty table, and then each day's people by time and area."""
    provisional = (pl.col("time") >= still_open).alias("provisional")
    yield COUNTS.to_frame().with_columns(provisional)
    for _, one in days:
        yield shown(unpacked(one.counts), min_count).with_columns(provisional)


def flow_tables(
    days: Iterable[tuple[int, DayOccupancy]], still_open: datetime, min_count: int
) -> Iterator[pl.DataFrame]:
    """An empty table, and then each day's people and moves from area to area."""

    def dated(rows: pl.DataFrame, day: date) -> pl.DataFrame:
        provisional = pl.lit(day >= still_open.date())
        return rows.with_columns(day=pl.lit(day), provisional=provisional).select(
            "day", *FLOWS, "provisional"
        )

    yield dated(FLOWS.to_frame(), still_open.date())
    for day, one in days:
        yield dated(shown(unpacked(one.flows), min_count), day_date(day))
