"""Plain tables, in any order of columns: sightings, associations, spans and Wi-Fi sessions."""

from collections.abc import Iterator, Sequence

import polars as pl

from coterie.errors import InputError
from coterie.events.checks import DURATIONS, TEXT_FIELDS
from coterie.formats.delimited import Layout, fields, find_header, headless_rows, read_rows, trimmed
from coterie.formats.source import ReadOptions, Source

# For each field, the first of its lists that a header has a word from.
_USUAL_NAMES = {
    "time": [
        "timestamp datetime unixtime epoch",
        "start starttime begin sessionstart connecttime associationtime",
    ],
    "user": [
        "userid username participant participantid observer subject person",
        "client clientmac mac macaddress deviceid",
    ],
    "peer": ["peerid observed seen other contact"],
    "rssi": ["rssidbm"],
    "place": [
        "placeid location tower towerid cell cellid building room",
        "ap apname accesspoint",
        "apmac bssid",
    ],
    "end": ["endtime stop stoptime sessionend disconnecttime"],
    "duration_s": ["durations durationsec durationseconds seconds"],
    "duration_ms": ["durationms"],
    "duration_min": ["durationmin durationminutes minutes"],
}
_FIELDS = (*TEXT_FIELDS, *DURATIONS, "date")


def recognise(source: Source) -> bool:
    return find_header(source, _named) is not None


def rows(source: Source, options: ReadOptions) -> Iterator[pl.DataFrame]:
    layout = _given(source, options.columns) if options.columns else find_header(source, _named)
    if layout is None:
        raise InputError("no header names time, user, and peer or place; give --columns")
    for chunk in read_rows(source, layout):
        yield _dated(chunk).with_columns(scan="peer" in layout.columns)


def _dated(rows: pl.DataFrame) -> pl.DataFrame:
    """Put a column of dates in front of times that are only a time of day."""
    if "date" not in rows.columns:
        return rows
    day = pl.col("date").str.strip_chars().str.strip_suffix(" 00:00:00")
    clocks = {
        name: pl.col(name).str.strip_chars().str.strip_prefix("1899-12-31 ")
        for name in ("time", "end")
        if name in rows
    }
    return rows.with_columns(
        pl.when(clock.str.contains(r"^\d\d?:\d\d"))
        .then(day + " " + clock)
        .otherwise(clock)
        .alias(name)
        for name, clock in clocks.items()
    )


def _named(words: list[str]) -> Sequence[str | None] | None:
    columns: list[str | None] = [None] * len(words)
    ambiguous = None
    for field in _FIELDS:
        lists = (names.split() for names in (field, *_USUAL_NAMES.get(field, ())))
        found = next(
            filter(None, ([at for at, w in enumerate(words) if w in names] for names in lists)), []
        )
        if found:
            columns[found[0]] = field
        if len(found) > 1:
            ambiguous = field
    if "time" not in columns:
        columns = ["time" if column == "date" else column for column in columns]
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
    columns = ["time" if column == "start" else column for column in columns]
    named = [column for column in columns if column]
    if (
        not _is_complete(named)
        or {"peer", "place"} <= set(named)
        or sorted(named) != sorted(set(named) & set(_FIELDS))
    ):
        raise InputError(
            "--columns names each column in order, with - for one to leave out: time, user, "
            "peer or place, and any of rssi, end, duration and date"
        )
    time = columns.index("time")

    def has_time(row: list[str]) -> bool:
        return max(time, 1) < len(row) and any(map(str.isdigit, row[time]))

    separator, found = headless_rows(source, has_time)
    if not found:
        raise InputError(f"column {time + 1} holds no times; check --columns")
    first = next(
        at for at, line in enumerate(source.sample) if trimmed(fields(line, separator)) == found[0]
    )
    padding = [None] * (max(map(len, found)) - len(columns))
    return Layout(separator, columns + padding, skip_lines=first)
