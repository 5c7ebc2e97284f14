"""The Python API: whole traces, from files or data frames, with no server."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec
import polars as pl

from coterie.analysis.results import Grouping
from coterie.analysis.subject import Subject
from coterie.events.model import association_count, sighting_count
from coterie.formats.reading import BadRow, Reading, Trace
from coterie.formats.source import ReadOptions
from coterie.ids import Secret
from coterie.localtime import instant
from coterie.settings import Settings
from coterie.state.facts import Facts
from coterie.state.memory import MemoryState
from coterie.studies import DEFAULT_STUDY, Study


class Inspection(msgspec.Struct, frozen=True):
    format: str
    rows: int
    users: int
    """Those who report. In an undirected file both sides do, so each row is two sightings."""
    sightings: int
    associations: int
    rejected: int
    start: datetime
    end: datetime
    bad_rows: list[BadRow]
    """The first few of the rejected."""


def inspect(*traces: Trace, **options: Any) -> Inspection:
    """Say what the traces hold, duplicates included. The options are those of `analyze`."""
    reading, _ = open_traces(traces, options)
    sightings, associations, spans = 0, 0, []
    for events in reading:
        sightings += sighting_count(events.records)
        associations += association_count(events.records)
        time = pl.col("time")
        spans.append(events.records.group_by("user").agg(start=time.min(), end=time.max()))
    users, start, end = (
        pl.concat(spans).select(pl.col("user").n_unique(), pl.min("start"), pl.max("end")).row(0)
    )
    return Inspection(
        ", ".join(sorted(reading.formats)),
        reading.rows,
        users,
        sightings,
        associations,
        reading.bad_rows,
        instant(start),
        instant(end),
        reading.examples,
    )


def analyze(*traces: Trace, secret: Secret | None = None, **options: Any) -> Grouping:
    """Find the groups in the traces, taken together.

    The options are the command line's flags, with underscores: `method="socialdbc"`, `k=10`,
    `hours="9-18"`, `date_order="dmy"`. The window is `all` unless one is given. Hardware
    addresses become pseudonyms under `secret`, by default the one that the services use.
    Raises InputError for a bad file or option, and logs a warning for rejected rows.
    """
    subject = load(traces, options, secret)
    method, digest = subject.settings.method, subject.state.digest
    grouping = subject.analyst.grouping(subject.window, method, [], digest)
    return msgspec.structs.replace(grouping, provisional=False, changes=[])


def load(traces: Sequence[Trace], options: dict[str, Any], secret: Secret | None = None) -> Subject:
    reading, settings = open_traces(traces, options)
    secret = secret or Secret()
    state = MemoryState.of((Facts.of(events, secret) for events in reading), settings)
    reading.warn_of_bad_rows()
    return Subject(state, Study(reading.options.study or DEFAULT_STUDY, settings))


def open_traces(traces: Sequence[Trace], options: dict[str, Any]) -> tuple[Reading, Settings]:
    given, changes = ReadOptions.split(options)
    settings = Settings(window="all").changed(changes)
    return Reading(traces, ReadOptions.of(given, settings.timezone)), settings
