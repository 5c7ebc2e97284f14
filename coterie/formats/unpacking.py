"""Finds the texts in files, folders and archives, compressed or not."""

import bz2
import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from typing import IO, Any

import zstandard

from coterie.errors import InputError

DAMAGE = (
    OSError,
    EOFError,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    zstandard.ZstdError,
)
"""What opening or reading may raise."""

_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstandard.open,
}
_TAR = re.compile(r"\.(tar(\.(gz|bz2|xz))?|tgz|tbz2?|txz)$")
# What publishers and operating systems pack beside a trace.
_NOT_A_TRACE = re.compile(
    r"(^|/)(\.|__macosx/)|(^|/)(readme|licen[cs]e|meta\.|truth\.)[^/]*$|metadata[^/]*$|\.(md|pdf)$"
)


def streams_in(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield a name and a stream for each text. A stream is good until the next is asked for."""
    name = path.name.lower()
    if path.is_dir():
        for inner in sorted(path.rglob("*")):
            if inner.is_file() and _is_trace(inner.relative_to(path).as_posix()):
                yield from streams_in(inner)
    elif _TAR.search(name):
        with tarfile.open(path) as tar:
            for member in tar:
                if member.isfile() and _is_trace(member.name) and (file := tar.extractfile(member)):
                    yield _decompressed(f"{path}/{member.name}", file)
    elif name.endswith(".zip"):
        with zipfile.ZipFile(path) as archive:
            for entry in archive.infolist():
                if entry.flag_bits & 1:
                    raise InputError("the archive has a password; unpack it first")
                if not entry.is_dir() and _is_trace(entry.filename):
                    yield _decompressed(f"{path}/{entry.filename}", archive.open(entry))
    else:
        with path.open("rb") as file:
            yield _decompressed(str(path), file)


def _is_trace(name: str) -> bool:
    return not _NOT_A_TRACE.search(name.lower().removeprefix("./"))


def _decompressed(name: str, stream: IO[bytes]) -> tuple[str, IO[bytes]]:
    decompress = _DECOMPRESSORS.get(PurePath(name).suffix.lower())
    return name, decompress(stream) if decompress else stream
