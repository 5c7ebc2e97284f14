"""Finds the texts in files, folders, patterns and archives, compressed or not."""

import bz2
import glob
import gzip
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from typing import IO, Any

import zstandard

from coterie.errors import InputError
from coterie.formats.workbooks import excel_sheets, parquet_tables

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
_TABLES = {
    ".parquet": parquet_tables,
    ".xlsx": excel_sheets,
    ".xls": excel_sheets,
    ".ods": excel_sheets,
}
_TAR = re.compile(r"\.(tar(\.(gz|bz2|xz))?|tgz|tbz2?|txz)$")
# What publishers and operating systems pack beside a trace.
_NOT_A_TRACE = re.compile(
    r"(^|/)(\.|__macosx/)|(^|/)(readme|licen[cs]e|meta\.|truth\.|roster\.)[^/]*$|metadata[^/]*$|\.(md|pdf)$"
)


def streams_in(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield a name and a stream for each text. A stream is good until the next is asked for."""
    name = path.name.lower()
    if str(path) == "-":
        yield "standard input", sys.stdin.buffer
    elif not path.exists() and (matches := sorted(glob.glob(str(path), recursive=True))):  # noqa: PTH207
        for match in map(Path, matches):
            if _is_trace(match.name):
                yield from streams_in(match)
    elif path.is_dir():
        for inner in sorted(path.rglob("*")):
            if inner.is_file() and _is_trace(inner.relative_to(path).as_posix()):
                yield from streams_in(inner)
    elif _TAR.search(name):
        with tarfile.open(path) as tar:
            for member in tar:
                if member.isfile() and _is_trace(member.name) and (file := tar.extractfile(member)):
                    yield from _opened(f"{path}/{member.name}", file)
    elif name.endswith(".zip"):
        with zipfile.ZipFile(path) as archive:
            for entry in archive.infolist():
                if entry.flag_bits & 1:
                    raise InputError("the archive has a password; unpack it first")
                if not entry.is_dir() and _is_trace(entry.filename):
                    yield from _opened(f"{path}/{entry.filename}", archive.open(entry))
    else:
        with path.open("rb") as file:
            yield from _opened(str(path), file)


def _is_trace(name: str) -> bool:
    return not _NOT_A_TRACE.search(name.lower().removeprefix("./"))


def _opened(name: str, stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    suffix = PurePath(name).suffix.lower()
    if suffix in _TABLES:
        yield from _TABLES[suffix](name, stream)
    else:
        yield name, _DECOMPRESSORS[suffix](stream) if suffix in _DECOMPRESSORS else stream
