"""The ONE simulator's connectivity report: `<time> CONN <a> <b> up|down`."""

import re
from collections.abc import Iterator

import polars as pl

from coterie.formats.delimited import BLANKS, Layout, both_ways, read_rows
from coterie.formats.source import ReadOptions, Source

_LAYOUT = Layout(BLANKS, ("time", "kind", "user", "peer", "state"), required=5)


def recognise(source: Source) -> bool:
    return any(re.match(r"(?i)\s*[\d.]+\s+CONN\s", line) for line in source.sample)


def rows(source: Source, options: ReadOptions) -> Iterator[pl.DataFrame]:
    """A row is a connection. One that never goes down lasts until the report's last line."""
    state, time = pl.col("state").str.to_lowercase(), pl.col("time")
    pair = pl.min_horizontal("user", "peer"), pl.max_horizontal("user", "peer").alias("other")
    still_up: list[pl.DataFrame] = []
    last = None
    for chunk in read_rows(source, _LAYOUT):
        sound = (state.is_in(["up", "down"]) & pl.col("problem").is_null()).fill_null(False)
        yield chunk.filter(~sound).with_columns(scan=True, problem=pl.lit("bad_row"))
        lines = pl.concat([*still_up, chunk.filter(sound)])
        last = lines["time"][-1] if lines.height else last
        ups = lines.with_columns(end=time.shift(-1).over(pair)).filter(state == "up")
        still_up = [ups.filter(pl.col("end").is_null()).drop("end")]
        yield both_ways(ups.drop_nulls("end"))
    for ups in still_up:
        yield both_ways(ups.with_columns(end=pl.lit(last, pl.String)))
