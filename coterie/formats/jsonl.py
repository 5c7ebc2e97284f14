"""JSON Lines, one event a line. A file that is one array of events is read too."""

from collections.abc import Iterator, Sequence

import polars as pl

from coterie import limits
from coterie.errors import InputError
from coterie.events.json_events import Document, rows_by_study, split_documents
from coterie.formats.source import ReadOptions, Source

_EXPORT_HEADING = '{"coterie":'


def recognise(source: Source) -> bool:
    return source.opening in ("{", "[") or any(line.startswith('{"') for line in source.sample)


def rows(source: Source, options: ReadOptions) -> Iterator[pl.DataFrame]:
    wanted = options.study
    for documents in _documents(source):
        for study, found in rows_by_study(documents).items():
            wanted = wanted or study
            if study in (None, wanted):
                yield found
            else:
                yield found.with_columns(problem=pl.lit("other_study"))


def _documents(source: Source) -> Iterator[Sequence[tuple[int, Document]]]:
    if source.opening != "[":
        for lines in source.numbered_lines():
            yield [(at, line) for at, line in lines if not line.startswith(_EXPORT_HEADING)]
        return
    array = bytearray()
    for _, chunk in source.chunks():
        array += chunk.encode()
        if len(array) > limits.REQUEST_BYTES:
            raise InputError(
                f"an array of events may have {limits.REQUEST_BYTES >> 20} MiB; use JSON Lines"
            )
    yield [(index + 1, document) for index, document in split_documents(bytes(array))]
