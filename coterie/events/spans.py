"""Contact spans become sightings, on a grid aligned to the epoch."""

from dataclasses import replace

import polars as pl

from coterie.events.model import NO_END, Events

STEP = 300
"""The paper's scan period. A span gives a sighting for each step that it touches."""


def as_sightings(events: Events, longest: int) -> tuple[Events, int, int]:
    """Also how many spans were cut to `longest` seconds, and how many seconds they lost.

    A span of days is a logging fault far more often than a meeting.
    """
    time, end = pl.col("time"), pl.col("end")
    is_span = pl.col("scan") & (end != NO_END)
    spans = events.records.filter(is_span)
    if spans.is_empty():
        return events, 0, 0
    excess = (spans["end"] - spans["time"] - longest).clip(0)
    steps = pl.int_ranges(time // STEP * STEP, end.clip(time + 1, time + longest), STEP)
    sightings = spans.with_columns(time=steps, end=NO_END).explode("time").cast(spans.schema)
    records = pl.concat([events.records.filter(~is_span), sightings])
    return replace(events, records=records), int((excess > 0).sum()), int(excess.sum())
