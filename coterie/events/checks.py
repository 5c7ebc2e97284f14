"""From text fields to checked events. Files, HTTP and Kafka all come through here."""

import polars as pl

from coterie import limits
from coterie.events.model import NO_END, NO_RSSI, RECORDS, Events
from coterie.events.times import TimeReader
from coterie.ids import KEY_TEXT

TEXT_FIELDS = ("time", "user", "peer", "rssi", "place", "end")
DURATIONS = {"duration": None, "duration_s": 1, "duration_ms": 0.001, "duration_min": 60}
"""Each is another way to give the end. A bare `duration` is in the unit of the time."""
_NO_VALUE = ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "-", r"\N"]


def check(rows: pl.DataFrame, times: TimeReader, now: float, kept_from: int = 0) -> Events:
    """Check rows that have `line`, `scan`, and any of TEXT_FIELDS and `problem` as text.

    Rows of one line are one event, and are refused together. `problem` is a reason that the
    reader has found already.
    """
    duration = next((name for name in DURATIONS if name in rows and "end" not in rows), None)
    rows = rows.rename({duration: "end"}) if duration else rows
    rows = rows.select(
        "line", "scan", *(_text(rows, name) for name in (*TEXT_FIELDS, "problem"))
    ).with_columns(pl.col("rssi", "end").replace(_NO_VALUE, None))
    start = times.seconds(rows["time"])
    rows = rows.with_columns(
        start=start,
        finish=start + times.lengths(rows["end"], rows["time"], DURATIONS[duration])
        if duration
        else times.seconds(rows["end"]),
        strength=_number(rows["rssi"]),
    ).with_columns(reason=_reason(now, kept_from))
    rejected, refused_lines = {}, []
    if rows["reason"].count():
        rows = rows.with_columns(pl.col("reason").drop_nulls().first().over("line"))
        refusals = rows.select("line", "reason").drop_nulls()
        rejected = dict(refusals.group_by("reason").len().iter_rows())
        refused_lines = refusals.unique("line").sort("line").rows()
        rows = rows.filter(pl.col("reason").is_null())
    strength = pl.col("strength").round()
    records = rows.with_columns(
        time="start",
        end=pl.col("finish").fill_null(NO_END),
        # Radios report 0 or 127 for "no reading".
        rssi=pl.when(strength.is_between(-127, -1)).then(strength).otherwise(NO_RSSI),
    )
    return Events(records.select(RECORDS.names()).cast(RECORDS), rejected, refused_lines)


def _text(rows: pl.DataFrame, name: str) -> pl.Expr:
    if name not in rows.columns:
        return pl.lit(None, pl.String).alias(name)
    text = pl.col(name).str.strip_chars()
    # One name has two spellings in Unicode, and macOS saves the other.
    if (rows[name].str.len_bytes() != rows[name].str.len_chars()).any():
        text = text.str.normalize("NFC")
    return pl.when(text != "").then(text)


def _number(texts: pl.Series) -> pl.Series:
    numbers = texts.cast(pl.Float64, strict=False)
    if numbers.null_count() == texts.null_count():
        return numbers
    plain = texts.str.replace_many(["\N{MINUS SIGN}", ",", "dBm"], ["-", ".", ""]).str.strip_chars()
    return plain.cast(pl.Float64, strict=False)


def _reason(now: float, kept_from: int) -> pl.Expr:
    start, finish = pl.col("start"), pl.col("finish")
    too_long = {name: pl.col(name).str.len_bytes() > limits.ID_BYTES for name in TEXT_FIELDS}
    # A contact span may be any length here, since it is trimmed afterwards.
    brief = pl.col("scan") | (finish - start <= limits.ASSOCIATION_SECONDS)
    ends_well = ((finish >= start) & brief).fill_null(False)
    faults = {
        "bad_time": start.is_null() | (start < 0),
        "too_old": start < kept_from,
        "future_time": start > now + limits.CLOCK_SKEW_SECONDS,
        "bad_user": pl.col("user").is_null()
        | too_long["user"]
        | pl.col("user").str.contains(KEY_TEXT),
        "bad_peer": too_long["peer"],
        "bad_place": too_long["place"],
        "bad_rssi": pl.col("rssi").is_not_null() & pl.col("strength").is_null(),
        "bad_end": pl.col("end").is_not_null() & ~ends_well,
    }
    return pl.coalesce(
        "problem", *(pl.when(fault).then(pl.lit(reason)) for reason, fault in faults.items())
    )
