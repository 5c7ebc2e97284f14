"""From text fields to checked events. Files, HTTP and Kafka all come through here."""

import numpy as np
import polars as pl

from coterie import limits
from coterie.events.model import NO_END, NO_RSSI, RECORDS, Events
from coterie.events.times import TimeReader
from coterie.ids import KEY_TEXT

TEXT_FIELDS = ("time", "user", "peer", "rssi", "place", "end")
DURATIONS = {"duration": None, "duration_s": 1, "duration_ms": 0.001, "duration_min": 60}
"""Each is another way to give the end. A bare `duration` is in the unit of the time."""
_NO_VALUE = ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "-", r"\N"]
_STRENGTH = pl.col("strength").round()
_MADE = {
    "time": pl.col("start"),
    "end": pl.col("finish").fill_null(NO_END),
    # Radios report 0 or 127 for "no reading".
    "rssi": pl.when(_STRENGTH.is_between(-127, -1)).then(_STRENGTH).otherwise(NO_RSSI),
}
_RECORD = [_MADE.get(name, pl.col(name)).cast(kind).alias(name) for name, kind in RECORDS.items()]


def check(rows: pl.DataFrame, times: TimeReader, now: float, kept_from: int = 0) -> Events:
    """Check rows that have `line`, `scan`, and any of TEXT_FIELDS and `problem` as text.

    Rows of one line are one event, and are refused together. `problem` is a reason that the
    reader has found already. A time, an end or an RSSI may come as a float instead.
    """
    duration = next((name for name in DURATIONS if name in rows and "end" not in rows), None)
    rows = rows.rename({duration: "end"}) if duration else rows
    time, user, peer, rssi, place, end = (_tidy(rows, name) for name in TEXT_FIELDS)
    rssi, end = _given(rssi), _given(end)
    start = times.seconds(time)
    finish = (
        start + times.lengths(end, time, DURATIONS[duration]) if duration else times.seconds(end)
    )
    fields = [rows["line"], rows["scan"], _tidy(rows, "problem"), user, peer, rssi, place, end]
    numbers = [start.alias("start"), finish.alias("finish"), _number(rssi).alias("strength")]
    rows = pl.DataFrame([*fields, *numbers])
    faults = _faults(rows, now, kept_from)
    rejected, refused_lines = {}, []
    if rows["problem"].count() or any(fault.any() for fault in faults.values()):
        reasons = (pl.when(fault).then(pl.lit(reason)) for reason, fault in faults.items())
        rows = rows.with_columns(reason=pl.coalesce("problem", *reasons))
        rows = rows.with_columns(pl.col("reason").drop_nulls().first().over("line"))
        refusals = rows.select("line", "reason").drop_nulls()
        rejected = dict(refusals.group_by("reason").len().iter_rows())
        refused_lines = refusals.unique("line").sort("line").rows()
        rows = rows.filter(pl.col("reason").is_null())
    return Events(rows.select(_RECORD), rejected, refused_lines)


def _tidy(rows: pl.DataFrame, name: str) -> pl.Series:
    """Null where there is nothing but spaces."""
    if name not in rows:
        return pl.Series(name, dtype=pl.String).clear(rows.height)
    texts = rows[name]
    if texts.dtype != pl.String or not texts.count():
        return texts
    if _is_bare(texts):
        return texts
    # One name has two spellings in Unicode, and macOS saves the other.
    return texts.str.strip_chars().str.normalize("NFC").replace("", None)


def _is_bare(texts: pl.Series) -> bool:
    """Whether all are ASCII, with no spaces and none empty. It is far cheaper than tidying."""
    joined = np.frombuffer(texts.str.join("").cast(pl.Binary).item(), np.int8)
    return bool(texts.str.len_bytes().min() and joined.min() > ord(" "))


def _given(values: pl.Series) -> pl.Series:
    if values.dtype != pl.String or not values.count():
        return values
    missing = values.is_in(_NO_VALUE)
    return values.set(missing, None) if missing.any() else values


def _number(texts: pl.Series) -> pl.Series:
    numbers = texts.cast(pl.Float64, strict=False)
    if numbers.null_count() == texts.null_count():
        return numbers
    plain = texts.str.replace_many(["\N{MINUS SIGN}", ",", "dBm"], ["-", ".", ""]).str.strip_chars()
    return plain.cast(pl.Float64, strict=False)


def _faults(rows: pl.DataFrame, now: float, kept_from: int) -> dict[str, pl.Series]:
    """A row is refused for the first that it has."""
    start, finish, user = rows["start"], rows["finish"], rows["user"]
    # A contact span may be any length here, since it is trimmed afterwards.
    brief = rows["scan"] | (finish - start <= limits.ASSOCIATION_SECONDS)
    ends_well = ((finish >= start) & brief).fill_null(False)
    return {
        "bad_time": start.is_null() | (start < 0),
        "too_old": start < kept_from,
        "future_time": start > int(now + limits.CLOCK_SKEW_SECONDS),
        "bad_user": user.is_null() | _too_long(user) | user.str.contains(KEY_TEXT),
        "bad_peer": _too_long(rows["peer"]),
        "bad_place": _too_long(rows["place"]),
        "bad_rssi": rows["rssi"].is_not_null() & rows["strength"].is_null(),
        "bad_end": rows["end"].is_not_null() & ~ends_well,
    }


def _too_long(ids: pl.Series) -> pl.Series:
    return ids.str.len_bytes() > limits.ID_BYTES
