"""Tables that are set aside: in memory while they are few, and then in a temporary file."""

import io
import tempfile
import threading
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

import polars as pl

MEMORY_BYTES = 16 << 20
# Compressing costs more time than writing does, so it starts only once room may matter.
_PLAIN_BYTES = 512 << 20


@dataclass(frozen=True)
class _Spilled:
    source: "Spill | Path"
    position: int
    size: int


Kept = pl.DataFrame | _Spilled
"""A table that has been set aside. `fetched` gives it back."""


class Spill:
    """Safe to share between threads. The file has no name, and goes with the last table in it.

    Given a named `file`, it puts every table there, so that other processes can fetch them.
    """

    def __init__(self, file: IO[bytes] | None = None) -> None:
        self._file, self._lock = file, threading.Lock()
        self._source = Path(file.name) if file else None
        self._room, self._size = 0 if file else MEMORY_BYTES, 0

    def keep(self, rows: pl.DataFrame) -> Kept:
        with self._lock:
            self._room -= int(rows.estimated_size())
            if self._room >= 0:
                return rows
        packing: Literal["lz4", "uncompressed"]
        packing = "lz4" if self._size > _PLAIN_BYTES else "uncompressed"
        block = rows.write_ipc_stream(None, compression=packing).getbuffer()
        with self._lock:
            if not self._file:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            position = self._file.seek(self._size)
            self._size += self._file.write(block)
            self._file.flush()
        return _Spilled(self._source or self, position, len(block))

    def read(self, position: int, size: int) -> bytes:
        assert self._file
        with self._lock:
            self._file.seek(position)
            return self._file.read(size)


def fetched(kept: Kept) -> pl.DataFrame:
    if isinstance(kept, pl.DataFrame):
        return kept
    if isinstance(kept.source, Spill):
        return pl.read_ipc_stream(io.BytesIO(kept.source.read(kept.position, kept.size)))
    with kept.source.open("rb") as file:
        file.seek(kept.position)
        return pl.read_ipc_stream(io.BytesIO(file.read(kept.size)))
