"""Reads traces of any known format as checked events, a bounded chunk at a time."""

import io
import logging
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TYPE_CHECKING, Protocol, TypeAlias

import polars as pl

from coterie.errors import InputError
from coterie.events.checks import check
from coterie.events.model import Events
from coterie.events.reasons import REASONS
from coterie.events.times import TimeReader
from coterie.formats import jsonl, konect, sociopatterns, studentlife, table
from coterie.formats.source import ReadOptions, Source
from coterie.formats.unpacking import DAMAGE, streams_in

if TYPE_CHECKING:
    import pandas

Trace: TypeAlias = "str | os.PathLike[str] | pl.DataFrame | pandas.DataFrame"


class Format(Protocol):
    def recognise(self, source: Source) -> bool: ...

    def rows(self, source: Source, options: ReadOptions) -> Iterator[pl.DataFrame]:
        """Yield text rows for `coterie.events.checks.check`."""


# A file is of the first format that recognises it.
FORMATS: dict[str, Format] = {
    "jsonl": jsonl,
    "konect": konect,
    "table": table,
    "studentlife": studentlife,
    "sociopatterns": sociopatterns,
}
_EXAMPLES = 10
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class BadRow:
    file: str
    line: int
    reason: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {REASONS[self.reason]}"


@dataclass
class Reading:
    """Iterate for the events; the other fields say what has been read so far.

    Raises InputError for a file that cannot be read, is ambiguous, or is mostly bad rows.
    """

    traces: Iterable[Trace]
    options: ReadOptions = field(default_factory=ReadOptions)
    formats: set[str] = field(default_factory=set, init=False)
    rows: int = field(default=0, init=False)
    bad_rows: int = field(default=0, init=False)
    examples: list[BadRow] = field(default_factory=list, init=False)

    def __iter__(self) -> Iterator[Events]:
        for trace in self.traces:
            with _naming(str(trace) if isinstance(trace, str | os.PathLike) else "data frame"):
                for name, stream in _streams(trace):
                    with _naming(name):
                        yield from self._events(Source(name, stream))
        if not self.rows:
            raise InputError("There are no events in what was given.")

    def warn_of_bad_rows(self) -> None:
        if self.bad_rows:
            examples = "".join(f"\n  {row}" for row in self.examples)
            _log.warning("Rejected %d of %d rows:%s", self.bad_rows, self.rows, examples)

    def _events(self, source: Source) -> Iterator[Events]:
        if not source.opening:
            return
        name = self._format_of(source)
        self.formats.add(name)
        times = TimeReader(self.options.timezone, self.options.date_order, self.options.time_unit)
        total, bad, examples = 0, 0, list[BadRow]()
        for rows in FORMATS[name].rows(source, self.options):
            events = check(rows, times, time.time())
            refused = events.refused_lines
            total += rows["line"].n_unique()
            bad += len(refused)
            examples += [BadRow(source.name, *row) for row in refused[: _EXAMPLES - len(examples)]]
            yield events
        if 2 * bad > total:
            raise InputError(
                f"{bad} of its {total} rows are bad, read as {name}. "
                f"The first is line {examples[0].line}: {REASONS[examples[0].reason]}"
            )
        self.rows += total
        self.bad_rows += bad
        self.examples = (self.examples + examples)[:_EXAMPLES]

    def _format_of(self, source: Source) -> str:
        if "\0" in source.sample[0]:
            raise InputError(_NOT_TEXT)
        if given := self.options.format or (self.options.columns and "table"):
            if given not in FORMATS:
                raise InputError(f"--format is one of {', '.join(FORMATS)}")
            return given
        for name, candidate in FORMATS.items():
            if candidate.recognise(source):
                return name
        raise InputError(
            "the format is not recognised. A table needs a header that names time, user, and peer "
            f"or place; or give --columns, or --format with one of {', '.join(FORMATS)}"
        )


_NOT_TEXT = "it is not UTF-8 text; save it as CSV UTF-8"


def _streams(trace: Trace) -> Iterator[tuple[str, IO[bytes]]]:
    """A data frame is read as the table that it would be saved as, so both get the same checks."""
    if isinstance(trace, str | os.PathLike):
        yield from streams_in(Path(trace))
    elif isinstance(trace, pl.DataFrame):
        yield "data frame", io.BytesIO(trace.write_csv().encode())
    elif hasattr(trace, "convert_dtypes"):
        # One missing value makes pandas hold whole-number ids as 7.0.
        yield "data frame", io.BytesIO(trace.convert_dtypes().to_csv(index=False).encode())
    else:
        raise TypeError(f"A trace is a path or a data frame, not {type(trace).__name__}.")


class _NamedError(InputError):
    pass


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except _NamedError:
        raise
    except UnicodeDecodeError:
        raise _NamedError(f"{name}: {_NOT_TEXT}.") from None
    except (InputError, *DAMAGE) as error:
        cause = getattr(error, "strerror", None) or error
        raise _NamedError(f"{name}: {cause}.") from None
