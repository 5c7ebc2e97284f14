"""StudentLife's `wifi_location_uNN.csv`: `time,location`, with the user in the file's name."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import polars as pl

from coterie.errors import InputError
from coterie.formats.delimited import find_header, read_rows
from coterie.formats.source import ReadOptions, Source

_COLUMNS = {"time": "time", "location": "place"}


def recognise(source: Source) -> bool:
    return find_header(source, _named) is not None


def rows(source: Source, options: ReadOptions) -> Iterator[pl.DataFrame]:
    layout = find_header(source, _named)
    if layout is None:
        raise InputError("a StudentLife file has the header time,location")
    user = re.search(r"(?<![a-z])u\d+", PurePath(source.name).name.lower())
    if user is None:
        raise InputError(
            "there is no user column, and no user in the file's name as in wifi_location_u07.csv"
        )
    location = pl.col("place").str.strip_chars()
    understood = location.str.contains(r"(?i)^(in|near)\[.*\]$").fill_null(False)
    for chunk in read_rows(source, layout):
        yield chunk.with_columns(
            scan=False,
            user=pl.lit(user[0]),
            # near[...] is outdoors: no place, though it ends the stay before it.
            place=location.str.extract(r"(?i)^in\[(.*)\]$"),
            problem=pl.when(understood).then("problem").otherwise(pl.lit("bad_row")),
        )


def _named(words: list[str]) -> Sequence[str | None] | None:
    return [_COLUMNS.get(word) for word in words] if set(words) >= _COLUMNS.keys() else None
