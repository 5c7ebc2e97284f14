"""Lets a machine's processes divide the reading of a window's days between them.

Each needs all the days, and reading one costs many times what unpickling it does. They meet in a
file with no name, so nothing of a study outlasts the pass, whoever is killed.
"""

import fcntl
import os
import pickle
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self, TypeVar

T = TypeVar("T")
_HEADER = struct.Struct("<qq")
"""Before each day's pickle: its number and its length."""
# A lock on the first of these bytes guards the file's end, and those around the other a day each.
_END, _DAYS = 0, 2**31


@dataclass(frozen=True)
class Exchange:
    """The way to another process's temporary file, for as long as it keeps that open."""

    path: Path
    mark: bytes
    """What the file starts with, since its path goes to another once it is closed."""

    @classmethod
    def through(cls, file: IO[bytes]) -> Self:
        os.write(file.fileno(), mark := os.urandom(16))
        return cls(Path(f"/proc/{os.getpid()}/fd/{file.fileno()}"), mark)

    def share(self, days: Sequence[int], read: Callable[[int], T]) -> Iterator[T]:
        """What `read` gives for each day, in any order, unless another process has made it.

        On a system with no /proc, or once the file is closed, each process reads for itself.
        """
        if not days or not (file := self._open()):
            yield from map(read, days)
            return
        with file:
            taken = []
            for day in days:
                try:
                    fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, _DAYS + day)
                except OSError:
                    taken.append(day)
                else:
                    yield self._unlocking(file, day, read)
            for day in taken:
                fcntl.lockf(file, fcntl.LOCK_EX, 1, _DAYS + day)
                yield self._unlocking(file, day, read)

    def _open(self) -> IO[bytes] | None:
        with suppress(OSError):
            # To open and close a named file, such as SQLite's, would drop this process's locks.
            if not self.path.stat().st_nlink:
                file = self.path.open("r+b", buffering=0)
                if file.read(len(self.mark)) == self.mark:
                    return file
                file.close()
        return None

    def _unlocking(self, file: IO[bytes], day: int, read: Callable[[int], T]) -> T:
        if block := self._find(file, day):
            made: T = pickle.loads(block)
        else:
            _append(file, day, pickle.dumps(made := read(day), 5))
        fcntl.lockf(file, fcntl.LOCK_UN, 1, _DAYS + day)
        return made

    def _find(self, file: IO[bytes], day: int) -> bytes | None:
        """A day that is still being written is another's, and the last."""
        at = len(self.mark)
        while len(header := os.pread(file.fileno(), _HEADER.size, at)) == _HEADER.size:
            number, size = _HEADER.unpack(header)
            if number == day:
                block = os.pread(file.fileno(), size, at + _HEADER.size)
                return block if len(block) == size else None
            at += _HEADER.size + size
        return None


def _append(file: IO[bytes], day: int, block: bytes) -> None:
    """With no room on the disk, it leaves the others to read the day for themselves."""
    fcntl.lockf(file, fcntl.LOCK_EX, 1, _END)
    end, written = file.seek(0, os.SEEK_END), 0
    with suppress(OSError):
        written = os.writev(file.fileno(), [_HEADER.pack(day, len(block)), block])
    if written < _HEADER.size + len(block):
        file.truncate(end)
    fcntl.lockf(file, fcntl.LOCK_UN, 1, _END)
