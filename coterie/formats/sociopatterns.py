"""SocioPatterns: `t i j [label_i label_j]` with no header, an undirected contact a row."""

import re
from collections.abc import Iterator

import polars as pl

from coterie.formats.delimited import Layout, both_ways, fields, headless_rows, read_rows
from coterie.formats.source import ReadOptions, Source

_STEP_SECONDS = 20


def recognise(source: Source) -> bool:
    """Three numbers could be anything: ask for the badges' beat, short ids and no header."""
    separator, found = headless_rows(source, _fits)
    on_beat = [
        row
        for row in found
        if (int(row[0]) - int(found[0][0])) % _STEP_SECONDS == 0
        and all(re.fullmatch(r"\d{1,8}", badge) for badge in row[1:3])
    ]
    words = (word for line in source.sample for word in fields(line.lower(), separator)[:1])
    return 10 * len(on_beat) > 9 * len(found) and not any(word.startswith("time") for word in words)


def rows(source: Source, options: ReadOptions) -> Iterator[pl.DataFrame]:
    separator, _ = headless_rows(source, _fits)
    layout = Layout(separator, ("time", "user", "peer", None, None), required=3)
    return map(both_ways, read_rows(source, layout))


def _fits(row: list[str]) -> bool:
    return len(row) in (3, 5) and row[0].isdecimal() and len(row[0]) <= 13
