"""One text to read, wherever it came from, and how to read it."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import IO, Any, Self

import msgspec

from coterie import limits
from coterie.errors import InputError
from coterie.events.times import DateOrder, TimeUnit

_CHUNK_CHARACTERS = 4 << 20
_SAMPLE_LINES = 200


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    columns: tuple[str, ...] | None = None
    timezone: str = "UTC"
    date_order: DateOrder | None = None
    time_unit: TimeUnit | None = None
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
            return msgspec.convert(options, cls)
        except msgspec.ValidationError as error:
            raise InputError(f"Bad option: {error}.") from None


class Source:
    """UTF-8 text that can be read once, in chunks of whole lines."""

    def __init__(self, name: str, stream: IO[bytes]) -> None:
        self.name = name
        self._text = io.TextIOWrapper(stream, encoding="utf-8-sig")
        self._first = self._next_chunk()
        self.sample = self._first.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
        self.opening = self._first.lstrip()[:1]

    def chunks(self, skip_lines: int = 0) -> Iterator[tuple[int, str]]:
        """Yield each chunk with the number of its first line, counted from 1."""
        line = 1 + skip_lines
        chunk = "".join(self._first.split("\n", skip_lines)[skip_lines:]) or self._next_chunk()
        while chunk:
            yield line, chunk
            line += chunk.count("\n")
            chunk = self._next_chunk()

    def _next_chunk(self) -> str:
        chunk = self._text.read(_CHUNK_CHARACTERS)
        rest = self._text.readline(limits.LINE_BYTES)
        if len(rest) == limits.LINE_BYTES:
            raise InputError(f"a line is longer than {limits.LINE_BYTES >> 20} MiB")
        return chunk + rest
