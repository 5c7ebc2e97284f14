"""Tables as columns of bytes: plain for the wire, and packed for the store."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import msgspec
import numpy as np
import polars as pl
import zstandard
from numpy.typing import NDArray

from coterie.coding import coded
from coterie.serialization import deserialize, serialize
from coterie.state.frames import stacked
from coterie.state.layers import Layer

Column = bytes | list[str | None]
"""Numbers are little-endian bytes, and text is a list."""
Columns = list[Column]
_WORTH_PACKING = 256


class Packed(msgspec.Struct):
    """A column as small numbers. Bytes of one significance lie together, and so compress well."""

    basis: int | bytes | list[str | None]
    """What to add to each number, or the distinct keys or texts that the numbers point to."""
    planes: list[bytes]


_NUMPY: dict[Any, np.dtype[Any]] = {
    pl.Int8: np.dtype("i1"),
    pl.Int32: np.dtype("<i4"),
    pl.Int64: np.dtype("<i8"),
    pl.UInt64: np.dtype("<u8"),
}


def from_columns(layer: Layer, parts: Sequence[Sequence[Column | Packed]]) -> pl.DataFrame:
    """One table of all the parts' rows."""
    series = []
    for index, (name, dtype) in enumerate(layer.schema.items()):
        pieces: list[Any] = [part[index] for part in parts]
        if dtype == pl.String:
            if all(isinstance(piece, list) for piece in pieces):
                pieces = [list(chain.from_iterable(pieces))]
            series.append(pl.concat(list(map(_texts, pieces)), rechunk=True).alias(name))
        else:
            arrays = [_numbers(piece, _NUMPY[type(dtype)]) for piece in pieces or [b""]]
            series.append(pl.Series(name, np.concatenate(arrays)))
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
    """The rows as a block for the store."""
    return serialize([_packed(rows[name]) for name in layer.schema])


def pack_plain(layer: Layer, rows: pl.DataFrame) -> bytes:
    """The same, larger and sooner done, for a small block that is often rewritten."""
    return serialize(plain_columns(layer, [rows]))


def pack_slices(
    layer: Layer, rows: pl.DataFrame, edges: Iterable[tuple[int, int]]
) -> Iterator[bytes]:
    """A plain block for each range of rows."""
    columns = Sliceable(layer, rows)
    return (serialize(columns[start:stop]) for start, stop in edges)


class Sliceable:
    """A table as arrays and lists, since slicing a data frame costs more than a few rows do."""

    def __init__(self, layer: Layer, rows: pl.DataFrame) -> None:
        self._columns = [
            rows[name].to_list() if dtype == pl.String else rows[name].to_numpy()
            for name, dtype in layer.schema.items()
        ]

    def __getitem__(self, part: slice) -> Columns:
        return [
            own[part] if isinstance(own, list) else own[part].tobytes() for own in self._columns
        ]


def plain_columns(layer: Layer, parts: Sequence[pl.DataFrame]) -> Columns:
    """All the parts' rows."""
    if not parts:
        return [[] if dtype == pl.String else b"" for dtype in layer.schema.values()]
    rows = stacked(*parts)
    return [_plain(rows[name]) for name in layer.schema]


def unpack(layer: Layer, blocks: Sequence[bytes | None]) -> pl.DataFrame:
    """One table of all the blocks' rows, whether their columns are plain or packed."""
    return from_columns(
        layer, [deserialize(block, list[Column | Packed]) for block in blocks if block]
    )


def _plain(column: pl.Series) -> Column:
    return column.to_list() if column.dtype == pl.String else column.to_numpy().tobytes()


def _packed(column: pl.Series) -> Column | Packed:
    if len(column) < _WORTH_PACKING:
        return _plain(column)
    basis: int | Column
    if column.dtype in (pl.UInt64, pl.String):
        distinct, numbers = coded(column)
        basis = _plain(distinct)
    else:
        basis = int(column.to_numpy().min())
        numbers = np.subtract(column.to_numpy(), basis, dtype=np.int64)
    shifts = range(0, int(numbers.max()).bit_length() or 1, 8)
    # Each by itself, or one table of frequencies would have to serve them all.
    return Packed(
        basis, [zstandard.compress((numbers >> by).astype(np.uint8).data, 1) for by in shifts]
    )


def _small_numbers(column: Packed) -> NDArray[np.int64]:
    planes = (np.frombuffer(zstandard.decompress(one), np.uint8) for one in reversed(column.planes))
    numbers = next(planes).astype(np.int64)
    for plane in planes:
        numbers <<= 8
        numbers |= plane
    return numbers


def _numbers(column: bytes | Packed, dtype: np.dtype[Any]) -> NDArray[Any]:
    if isinstance(column, bytes):
        return np.frombuffer(column, dtype)
    if isinstance(column.basis, int):
        return (_small_numbers(column) + column.basis).astype(dtype, copy=False)
    assert isinstance(column.basis, bytes)
    return np.frombuffer(column.basis, dtype)[_small_numbers(column)]


def _texts(column: list[str | None] | Packed) -> pl.Series:
    if isinstance(column, list):
        return pl.Series(column, dtype=pl.String)
    assert isinstance(column.basis, list)
    return pl.Series(column.basis, dtype=pl.String)[
        pl.Series(_small_numbers(column).astype(np.uint32))
    ]
