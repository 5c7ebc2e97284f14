"""One text to read, wherever it came from, and how to read it."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import IO, Annotated, Any, Self

import msgspec

from coterie import limits
from coterie.errors import InputError
from coterie.events.times import DateOrder, TimeUnit
from coterie.setting_texts import parsed

_CHUNK_CHARACTERS = 4 << 20
_SAMPLE_LINES = 200


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    columns: tuple[str, ...] | None = None
    timezone: str = "UTC"
    date_order: DateOrder | None = None
    time_unit: TimeUnit | None = None
    max_span: Annotated[int, msgspec.Meta(ge=1, le=7 * 86_400)] = 4 * 3600
    affiliations: str | None = None
    rejects: str | None = None
    """The path of a CSV file to save the bad rows in."""
    study: str | None = None
    """The study whose JSON events are wanted. If None, the first that an event names."""

    @classmethod
    def split(cls, options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Separate the options for reading from a study's settings, such as the time zone."""
        own = {field.name for field in fields(cls)} - {"timezone"}
        return (
            {name: value for name, value in options.items() if name in own},
            {name: value for name, value in options.items() if name not in own},
        )

    @classmethod
    def of(cls, given: Mapping[str, Any], timezone: str) -> Self:
        options = {**given, "timezone": timezone}
        if isinstance(options.get("columns"), str):
            options["columns"] = [name.strip() for name in options["columns"].split(",")]
        try:
            options |= {name: parsed(name, options[name]) for name in options.keys() & {"max_span"}}
            options |= {name: str(options[name]) for name in options.keys() & {"rejects"}}
            return msgspec.convert(options, cls)
        except ValueError as error:
            raise InputError(f"Bad option: {error}.") from None


class Source:
    """UTF-8 text that can be read once, in chunks of whole lines."""

    def __init__(self, name: str, stream: IO[bytes]) -> None:
        self.name = name
        self._text = io.TextIOWrapper(stream, encoding="utf-8-sig")
        self._first = self._next_chunk()
        self.sample = self._first.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
        self._current = 1, ""
        self.opening = self._first.lstrip()[:1]

    def chunks(self, skip_lines: int = 0) -> Iterator[tuple[int, str]]:
        """Yield each chunk with the number of its first line, counted from 1."""
        line = 1 + skip_lines
        chunk = "".join(self._first.split("\n", skip_lines)[skip_lines:]) or self._next_chunk()
        while chunk:
            self._current = line, chunk
            yield line, chunk
            line += chunk.count("\n")
            chunk = self._next_chunk()

    def numbered_lines(self) -> Iterator[list[tuple[int, str]]]:
        """The lines that are not blank, a chunk at a time."""
        for first, chunk in self.chunks():
            yield [(at, line) for at, line in enumerate(chunk.split("\n"), first) if line.strip()]

    def current_lines(self) -> dict[int, str]:
        """Those of the chunk last read, by number."""
        return dict(enumerate(self._current[1].split("\n"), self._current[0]))

    def _next_chunk(self) -> str:
        chunk = self._text.read(_CHUNK_CHARACTERS)
        rest = self._text.readline(limits.LINE_BYTES)
        if len(rest) == limits.LINE_BYTES:
            raise InputError(f"a line is longer than {limits.LINE_BYTES >> 20} MiB")
        return chunk + rest
