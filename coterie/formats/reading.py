"""Reads traces of any known format as checked events, a bounded chunk at a time."""

import io
import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import IO, TYPE_CHECKING, TypeAlias

import polars as pl

from coterie.errors import InputError
from coterie.events.checks import check
from coterie.events.model import Events
from coterie.events.reasons import REASONS
from coterie.events.spans import as_sightings
from coterie.events.times import TimeReader
from coterie.formats import reality_mat
from coterie.formats.catalogue import FORMATS, format_of
from coterie.formats.source import ReadOptions, Source
from coterie.formats.unpacking import DAMAGE, streams_in
from coterie.formats.writing import write_csv

if TYPE_CHECKING:
    import pandas

Trace: TypeAlias = "str | os.PathLike[str] | pl.DataFrame | pandas.DataFrame"


_EXAMPLES = 10
_REJECTS = pl.Schema(
    {
        "file": pl.String,
        "line": pl.Int64,
        "reason": pl.String,
        "message": pl.String,
        "row": pl.String,
    }
)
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
    trimmed_spans: int = field(default=0, init=False)
    trimmed_seconds: int = field(default=0, init=False)
    examples: list[BadRow] = field(default_factory=list, init=False)

    def __iter__(self) -> Iterator[Events]:
        with ExitStack() as stack:
            rejects = (
                stack.enter_context(Path(self.options.rejects).open("wb"))
                if self.options.rejects
                else None
            )
            if rejects:
                write_csv(_REJECTS.to_frame(), rejects)
            for trace in self.traces:
                with _naming(str(trace) if isinstance(trace, str | os.PathLike) else "data frame"):
                    for name, stream in _streams(trace):
                        with _naming(name):
                            yield from self._events(name, stream, rejects)
        if not self.rows:
            raise InputError("There are no events in what was given.")

    def warn(self) -> None:
        """Log what was left out."""
        if self.bad_rows:
            examples = "".join(f"\n  {row}" for row in self.examples)
            _log.warning(
                "Rejected %d of %d rows; --rejects saves them.%s",
                self.bad_rows,
                self.rows,
                examples,
            )
        if self.trimmed_spans:
            hours = self.trimmed_seconds / 3600
            _log.warning(
                "Trimmed %.0f hours from %d long contact spans; see --max-span.",
                hours,
                self.trimmed_spans,
            )

    def _events(self, name: str, stream: IO[bytes], rejects: IO[bytes] | None) -> Iterator[Events]:
        form, chunks, current_lines = self._open(name, stream)
        times = TimeReader(self.options.timezone, self.options.date_order, self.options.time_unit)
        total, bad, examples = 0, 0, list[BadRow]()
        for rows in chunks:
            self.formats.add(form)
            events, spans, seconds = as_sightings(
                check(rows, times, time.time()), self.options.max_span
            )
            refused = events.refused_lines
            total, bad = total + rows["line"].n_unique(), bad + len(refused)
            self.trimmed_spans += spans
            self.trimmed_seconds += seconds
            examples += [BadRow(name, *row) for row in refused[: _EXAMPLES - len(examples)]]
            if rejects and refused:
                texts = current_lines()
                saved = [(name, line, why, REASONS[why], texts.get(line)) for line, why in refused]
                write_csv(pl.DataFrame(saved, _REJECTS, orient="row"), rejects, header=False)
            yield events
        if 2 * bad > total:
            raise InputError(
                f"{bad} of its {total} rows are bad, read as {form}. "
                f"The first is line {examples[0].line}: {REASONS[examples[0].reason]}"
            )
        self.rows += total
        self.bad_rows += bad
        self.examples = (self.examples + examples)[:_EXAMPLES]

    def _open(
        self, name: str, stream: IO[bytes]
    ) -> tuple[str, Iterable[pl.DataFrame], Callable[[], dict[int, str]]]:
        """The format's name, its rows, and a way to the text of those last read."""
        if ".mat" in PurePath(name.lower()).suffixes:
            return "realitymining.mat", reality_mat.rows(stream, self.options), dict
        source = Source(name, stream)
        if not source.opening:
            return "", [], dict
        if "\0" in source.sample[0]:
            raise InputError(_NOT_TEXT)
        form = format_of(source, self.options)
        return form, FORMATS[form].rows(source, self.options), source.current_lines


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
