"""In which hours each device reported, in each stream. Health and coverage are read from it."""

import time
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

import polars as pl

from coterie.durations import DAY, HOUR
from coterie.ids import NOBODY
from coterie.localtime import local_seconds
from coterie.results.queries import NotReadyError
from coterie.state.layers import ASSOCIATIONS, SIGHTINGS, Layer
from coterie.state.view import StateView

Stream = Literal["scans", "associations"]
STREAMS: dict[Stream, Layer] = {"scans": SIGHTINGS, "associations": ASSOCIATIONS}
# Every zone's offset is a multiple of this, so none lies in two local hours.
_QUARTER_HOUR = 900
_SCHEMA = pl.Schema({"device": pl.UInt64, "day": pl.Int32, "time": pl.Int64, "hours": pl.UInt32})
_NONE = _SCHEMA.to_frame()


@dataclass
class Hearing:
    """Remembers a summary of each day's facts, so that only the days that change are read again."""

    timezone: str
    rows_read: int = 0
    _days: dict[Stream, dict[tuple[int, int], pl.DataFrame]] = field(default_factory=dict)
    """By day and hash."""

    def reports(self, state: StateView, deadline: float | None = None) -> pl.DataFrame:
        """A row for each `stream`, `device` and local `day` on which that device reported.

        It has the last `time`, a bit in `hours` for each hour, and the `user` whose the device then
        was, or NOBODY. A stay is heard until its end. Raises NotReadyError if reading passes the
        `deadline` on the monotonic clock; the next call goes on from there.
        """
        for stream, layer in STREAMS.items():
            hashes, held = state.hashes[layer.name], self._days.get(stream, {})
            known = self._days[stream] = {key: held[key] for key in hashes.items() if key in held}
            unread = sorted(day for day, value in hashes.items() if (day, value) not in known)
            for _, near in groupby(unread, key=lambda day: day // state.days_at_once):
                if deadline is not None and time.monotonic() > deadline:
                    raise NotReadyError
                days = list(near)
                rows = state.kept_rows(layer, days[0] * DAY, (days[-1] + 1) * DAY)
                self.rows_read += rows.height
                parts = _summaries(rows, self.timezone)
                known |= {(day, hashes[day]): parts.get((day,), _NONE) for day in days}
        return pl.concat(self._of(stream, state) for stream in STREAMS)

    def _of(self, stream: Stream, state: StateView) -> pl.DataFrame:
        rows = _joined(pl.concat([_NONE, *self._days[stream].values()]), "device", "day").sort(
            "time"
        )
        owners = state.roster.owners(rows, "device").fill_null(NOBODY)
        return rows.with_columns(stream=pl.lit(stream, pl.Enum(list(STREAMS))), user=owners)


def _summaries(facts: pl.DataFrame, timezone: str) -> dict[tuple[int, ...], pl.DataFrame]:
    """By the UTC day on which the facts start, which is what the state has hashes of."""
    start = pl.col("time")
    # An end is the first second after a stay. With none it is 0.
    last = pl.max_horizontal(start, pl.col("end") - 1) if "end" in facts else start
    quarters = (
        facts.lazy()
        .group_by(device="user", quarter=start // _QUARTER_HOUR)
        .agg(last=last.max())
        .with_columns(
            source=pl.col("quarter") * _QUARTER_HOUR // DAY,
            quarter=pl.int_ranges("quarter", pl.col("last") // _QUARTER_HOUR + 1),
        )
        .explode("quarter")
        .with_columns(time=pl.min_horizontal("last", (pl.col("quarter") + 1) * _QUARTER_HOUR - 1))
        .collect()
    )
    local = local_seconds(start, timezone)
    hours = quarters.with_columns(
        day=local // DAY, hours=pl.lit(2, pl.Int64).pow(local % DAY // HOUR)
    )
    days = _joined(hours.cast(_SCHEMA), "source", "device", "day")
    return days.partition_by("source", as_dict=True, include_key=False)


def _joined(rows: pl.DataFrame, *key: str) -> pl.DataFrame:
    return rows.group_by(*key).agg(pl.col("time").max(), pl.col("hours").bitwise_or())
