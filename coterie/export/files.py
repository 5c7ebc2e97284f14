"""Tables as files, each with the settings and version that made it."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec
import polars as pl

from coterie.errors import InputError
from coterie.export.provenance import Provenance
from coterie.formats.writing import write_csv
from coterie.lookahead import one_ahead


def table_file(parts: Iterable[pl.DataFrame], suffix: str, made: Provenance) -> Iterator[bytes]:
    """Holds one part in memory at a time."""
    if suffix not in _WRITERS:
        raise InputError("A table is written as csv, json or parquet.")
    return _WRITERS[suffix](parts, msgspec.json.encode(made).decode())


def _csv(parts: Iterable[pl.DataFrame], heading: str) -> Iterator[bytes]:
    written = 0
    for number, rows in enumerate(parts):
        # In the first row's last cell, since a line above the header would trip most readers.
        made_by = pl.when(pl.int_range(pl.len()) + written == 0).then(pl.lit(heading))
        write_csv(rows.with_columns(made_by=made_by), file := io.BytesIO(), header=number == 0)
        written += rows.height
        yield file.getvalue()


def _json(parts: Iterable[pl.DataFrame], heading: str) -> Iterator[bytes]:
    yield f'{{"coterie":{heading},"rows":['.encode()
    pieces = (piece for rows in parts for piece in rows.iter_slices())
    for number, piece in enumerate(pieces):
        yield ("," * bool(number) + piece.write_json()[1:-1]).encode()
    yield b"]}"


def _parquet(parts: Iterable[pl.DataFrame], heading: str) -> Iterator[bytes]:
    from pyarrow import parquet

    tables = one_ahead(rows.to_arrow() for rows in parts)
    first, file = next(tables), io.BytesIO()
    # With no Arrow schema, a categorical column is plain text to every reader.
    options = {"store_schema": False, "compression": "zstd", "write_statistics": False}
    with parquet.ParquetWriter(file, first.schema, **options) as writer:
        writer.add_key_value_metadata({"coterie": heading})
        for table in chain([first], tables):
            if table.num_rows:
                writer.write_table(table)
                yield _taken(file)
    yield _taken(file)


def _taken(file: io.BytesIO) -> bytes:
    written = file.getvalue()
    file.truncate(file.seek(0))
    return written


_WRITERS = {"csv": _csv, "json": _json, "parquet": _parquet}
