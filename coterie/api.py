"""The Python API's entry points: whole traces, from files or data frames, with no server."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Unpack

import polars as pl

from coterie.dataset import Dataset
from coterie.errors import InputError
from coterie.export.tables import TableName
from coterie.formats.inspection import Inspection, inspection
from coterie.groups.records import Grouping
from coterie.ids import Secret
from coterie.keywords import ReadKeywords, takes
from coterie.loading import FileOrFrame, Loaded, open_reading
from coterie.notebook.table import Memberships, ResultTable
from coterie.settings import Method
from coterie.trace import Trace

_TABLES: dict[TableName, Callable[[Trace], Memberships | ResultTable]] = {
    "groups": Trace.groups,
    "memberships": Trace.history,
    "changes": Trace.changes,
    "similarities": Trace.ties,
    "predictions": Trace.predictions,
    "areas": Trace.areas,
}


@takes(ReadKeywords)
def read(
    *traces: FileOrFrame, secret: Secret | None = None, **options: Unpack[ReadKeywords]
) -> Trace:
    """Read files, folders or data frames as one trace, which can then be asked for its groups.

    The keywords are the command line's flags, with underscores: `method="socialdbc"`, `k=10`,
    `hours="9-18"`, `date_order="dmy"`. The window is `all` unless one is given. Hardware
    addresses become pseudonyms under `secret`, by default the one that the services use.
    Raises InputError for a bad file or keyword, and issues a TraceWarning for each finding.
    """
    return Trace(Loaded.of(traces, options, secret))


@takes(ReadKeywords)
def analyze(
    *traces: FileOrFrame, secret: Secret | None = None, **options: Unpack[ReadKeywords]
) -> Grouping:
    """Find the groups in the traces, taken together, as a plain record. See `read`."""
    return read(*traces, secret=secret, **options).groups().grouping


@takes(ReadKeywords)
def table(
    name: TableName,
    *traces: FileOrFrame,
    secret: Secret | None = None,
    **options: Unpack[ReadKeywords],
) -> pl.DataFrame:
    """The traces' groups, memberships, changes, similarities, predictions or areas. See `read`."""
    if name not in _TABLES:
        raise InputError(f"The tables are {', '.join(_TABLES)}.")
    return _TABLES[name](read(*traces, secret=secret, **options)).to_polars()


@takes(ReadKeywords)
def inspect(
    *traces: FileOrFrame, secret: Secret | None = None, **options: Unpack[ReadKeywords]
) -> Inspection:
    """Say what the traces hold, duplicates included, without keeping them in memory."""
    secret = secret or Secret()
    reading, study = open_reading(traces, options, secret)
    return inspection(reading, secret, study)


def load(
    traces: Sequence[FileOrFrame],
    options: Mapping[str, Any],
    secret: Secret | None = None,
    methods: Collection[Method] | None = None,
) -> Dataset:
    """For commands and benchmarks. `methods` are all that will be run, if not just the study's."""
    loaded = Loaded.of(traces, options, secret)
    return loaded.checked(loaded.study, methods)[0]
