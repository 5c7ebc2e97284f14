"""Plain tables: `time,user,peer[,rssi]` and `time,user,place[,end]`, in any order of columns."""

from collections.abc import Iterator, Sequence

import polars as pl

from coterie.errors import InputError
from coterie.events.checks import TEXT_FIELDS
from coterie.formats.delimited import Layout, find_header, headless_rows, read_rows
from coterie.formats.source import ReadOptions, Source

_USUAL_NAMES = {
    "time": ("timestamp", "datetime", "start", "starttime"),
    "user": ("userid", "participant", "participantid", "observer"),
    "peer": ("peerid", "observed", "seen"),
    "place": ("placeid", "location", "tower", "cell"),
    "end": ("endtime",),
}


def recognise(source: Source) -> bool:
    return find_header(source, _named) is not None


def rows(source: Source, options: ReadOptions) -> Iterator[pl.DataFrame]:
    layout = _given(source, options.columns) if options.columns else find_header(source, _named)
    if layout is None:
        raise InputError("no header names time, user, and peer or place; give --columns")
    if "peer" in layout.columns and "end" in layout.columns:
        raise InputError("contacts with an end are not supported; give one row a sighting")
    for chunk in read_rows(source, layout):
        yield chunk.with_columns(scan="peer" in layout.columns)


def _named(words: list[str]) -> Sequence[str | None] | None:
    columns: list[str | None] = [None] * len(words)
    ambiguous = None
    for field in TEXT_FIELDS:
        names = (field,) if field in words else _USUAL_NAMES.get(field, ())
        found = [index for index, word in enumerate(words) if word in names]
        if found:
            columns[found[0]] = field
        if len(found) > 1:
            ambiguous = field
    if not _is_complete(columns):
        return None
    if ambiguous:
        raise InputError(f"more than one column could be the {ambiguous}; give --columns")
    if "peer" in columns and "place" in columns:
        raise InputError("there is both a peer and a place column; choose one with --columns")
    return columns


def _is_complete(columns: Sequence[str | None]) -> bool:
    return "time" in columns and "user" in columns and ("peer" in columns or "place" in columns)


def _given(source: Source, names: Sequence[str]) -> Layout:
    columns = [None if name in ("", "-") else name.lower() for name in names]
    named = [column for column in columns if column]
    if (
        not _is_complete(named)
        or {"peer", "place"} <= set(named)
        or sorted(named) != sorted(set(named) & set(TEXT_FIELDS))
    ):
        raise InputError(
            "--columns names each column in order, as time,user,peer,rssi or "
            "time,user,place,end, with - for one to leave out"
        )
    time = columns.index("time")

    def has_time(row: list[str]) -> bool:
        return max(time, 1) < len(row) and any(map(str.isdigit, row[time]))

    separator, found = headless_rows(source, has_time)
    if not found:
        raise InputError(f"column {time + 1} holds no times; check --columns")
    first = next(index for index, line in enumerate(source.sample) if found[0][time] in line)
    padding = [None] * (max(map(len, found)) - len(columns))
    return Layout(separator, columns + padding, skip_lines=first)
