"""Tables as columns of bytes, for the store and the wire."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from coterie.sealing import seal, unseal
from coterie.state.layers import Layer

Columns = list[bytes | list[str | None]]
"""Numbers are little-endian bytes, and text is a list."""

_NUMPY: dict[Any, np.dtype[Any]] = {
    pl.Int8: np.dtype("i1"),
    pl.Int32: np.dtype("<i4"),
    pl.Int64: np.dtype("<i8"),
    pl.UInt64: np.dtype("<u8"),
}


def to_columns(layer: Layer, rows: pl.DataFrame) -> Columns:
    return [
        rows[name].to_list() if dtype == pl.String else rows[name].to_numpy().tobytes()
        for name, dtype in layer.schema.items()
    ]


def from_columns(layer: Layer, parts: Sequence[Columns]) -> pl.DataFrame:
    """One table of all the parts' rows."""
    series = []
    for index, (name, dtype) in enumerate(layer.schema.items()):
        pieces: list[Any] = [part[index] for part in parts]
        if dtype == pl.String:
            series.append(pl.Series(name, [text for piece in pieces for text in piece], pl.String))
        else:
            series.append(pl.Series(name, np.frombuffer(b"".join(pieces), _NUMPY[type(dtype)])))
    return pl.DataFrame(series)


def row_count(layer: Layer, columns: Columns) -> int:
    """Raises ValueError unless the columns are the layer's, and equally long."""
    lengths = set()
    for column, dtype in zip(columns, layer.schema.values(), strict=True):
        if isinstance(column, list) != (dtype == pl.String):
            raise ValueError("a column has the wrong type")
        lengths.add(len(column) / (1 if dtype == pl.String else _NUMPY[type(dtype)].itemsize))
    if len(lengths) > 1 or not max(lengths).is_integer():
        raise ValueError("the columns differ in length")
    return int(max(lengths))


def pack(layer: Layer, rows: pl.DataFrame) -> bytes:
    return seal(to_columns(layer, rows))


def unpack(layer: Layer, blocks: Sequence[bytes | None]) -> pl.DataFrame:
    return from_columns(layer, [unseal(block, Columns) for block in blocks if block])
