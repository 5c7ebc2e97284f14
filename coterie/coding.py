"""Columns as small whole numbers, so that work is done once for each distinct value.

Polars sorts and groups by several columns some five times slower than NumPy sorts one number.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Codes = NDArray[np.int64]
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def coded(column: pl.Series) -> tuple[pl.Series, Codes]:
    """The distinct values, and where each row's is among them. Numbers come in order.

    >>> distinct, codes = coded(pl.Series(["b", None, "a", "b"]))
    >>> len(distinct), distinct[codes].to_list()
    (3, ['b', None, 'a', 'b'])
    """
    if column.dtype != pl.String:
        distinct, places = _distinct(column.to_numpy())
        return pl.Series(column.name, distinct), places
    # Categories of its own, since shared ones would keep every id for ever.
    numbers = column.cast(pl.Categorical(pl.Categories.random())).to_physical()
    if numbers.has_nulls():
        numbers = (numbers + 1).fill_null(0)
    codes = numbers.to_numpy().astype(np.int64)
    examples = np.zeros(codes.max(initial=-1) + 1, np.uint32)
    examples[codes] = np.arange(len(codes), dtype=np.uint32)
    return column[pl.Series(examples)], codes


def sort_key(columns: Iterable[pl.Series]) -> Codes:
    """One number for each row, which compares as the columns do in turn. Nulls come last.

    >>> order_of(sort_key([pl.Series([5, 5, 2]), pl.Series([None, "a", "b"])])).tolist()
    [2, 1, 0]
    """
    first, *others = map(_ranks, columns)
    key, size = first
    for ranks, count in others:
        if size * count >= 2**63:
            key, size = _dense(key)
            ranks, count = _dense(ranks)
        key, size = key * count + ranks, size * count
    return key


def order_of(key: Codes) -> Codes:
    """The stable order of a sort key. Sorting numbers is twice as fast as sorting by them."""
    bits = len(key).bit_length()
    if int(key.max(initial=0)).bit_length() + bits > 63:
        return key.argsort(kind="stable")
    numbered: Codes = key << bits
    numbered |= np.arange(len(key))
    numbered.sort()
    numbered &= (1 << bits) - 1
    return numbered


def starts_of_runs(first: NDArray[Any], *others: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether each row differs from the one before, in any of the columns."""
    starts = np.ones(len(first), bool)
    np.not_equal(first[1:], first[:-1], out=starts[1:])
    for column in others:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def sorted_distinct(values: NDArray[Any]) -> NDArray[Any]:
    """As `np.unique`, by a plain sort."""
    ordered = np.sort(values)
    return ordered[starts_of_runs(ordered)]


def _ranks(column: pl.Series) -> tuple[Codes, int]:
    """Numbers in the column's order, from 0 up to the count that comes with them."""
    if column.dtype == pl.String:
        distinct, codes = coded(column)
        return np.argsort(distinct.arg_sort(nulls_last=True).to_numpy())[codes], len(distinct)
    values = column.to_numpy()
    if column.dtype == pl.UInt64 or not len(values):
        return _dense(values)
    least = int(values.min())
    return np.subtract(values, least, dtype=np.int64), int(values.max()) - least + 1


def _dense(values: NDArray[Any]) -> tuple[Codes, int]:
    distinct, ranks = _distinct(values)
    return ranks, len(distinct)


def _distinct(values: NDArray[Any]) -> tuple[NDArray[Any], Codes]:
    """As `np.unique` with its inverse, which a hash table finds sooner than a sort does."""
    distinct = sorted_distinct(values)
    bits = len(distinct).bit_length() + 3

    def slots(numbers: NDArray[Any]) -> Codes:
        mixed: NDArray[np.uint64] = numbers.astype(np.uint64, copy=False) * _MIXER
        mixed >>= np.uint64(64 - bits)
        return mixed.view(np.int64)

    table = np.empty(1 << bits, np.int32)
    table[slots(distinct)] = np.arange(len(distinct), dtype=np.int32)
    places: Codes = table.take(slots(values)).astype(np.int64)
    collided = np.flatnonzero(distinct.take(places) != values)
    places[collided] = np.searchsorted(distinct, values[collided])
    return distinct, places
