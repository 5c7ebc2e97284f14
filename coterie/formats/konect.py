"""KONECT: `% sym` or `% asym`, then `i j weight t`. A row of a `sym` network is undirected."""

import re
from collections.abc import Iterator

import polars as pl

from coterie.errors import InputError
from coterie.formats.delimited import Layout, both_ways, headless_rows, read_rows
from coterie.formats.source import ReadOptions, Source


def recognise(source: Source) -> bool:
    return _kind(source) is not None


def rows(source: Source, options: ReadOptions) -> Iterator[pl.DataFrame]:
    if _kind(source) == "bip":
        raise InputError("a bipartite KONECT network holds no contacts between people")
    separator, found = headless_rows(source, lambda row: len(row) == 4)
    if not found:
        raise InputError("this KONECT network has no times; rows must be `i j weight t`")
    for chunk in read_rows(source, Layout(separator, ("user", "peer", None, "time"), required=4)):
        yield chunk.with_columns(scan=True) if _kind(source) == "asym" else both_ways(chunk)


def _kind(source: Source) -> str | None:
    declared = (re.match(r'"?%\W*(sym|asym|bip)\b', line.lower()) for line in source.sample)
    return next((match[1] for match in declared if match), None)
