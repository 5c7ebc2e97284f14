"""Each user's strongest ETCS ties, for a study whose whole matrix would fill the memory.

Almost every user of a large study has sighted someone whom a thousand others have. So each day's
dot products are kept apart, and added up a few rows at a time.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from coterie.groups.similarity.etcs import etc_matrix, etcs, gram
from coterie.numerics.arrays import Floats, Ints, Matrix
from coterie.numerics.compiled import compiled
from coterie.numerics.ranking import mutual
from coterie.window.day import ABSENT, Day, WindowDay
from coterie.window.window import Window

Unsigned = NDArray[Any]
"""Compiled code indexes by these twice as fast, since none counts from the end."""
_USERS_FOR_ALL_PAIRS, _TIES, _ROWS_AT_ONCE = 2000, 50, 256


@dataclass(frozen=True)
class _DayProducts:
    """One day's dot products, each pair's once. Users are numbered by rank among `_users`."""

    identity: object
    squares: Floats
    bounds: Ints
    columns: Ints
    products: Ints


_made: WeakKeyDictionary[Day, _DayProducts] = WeakKeyDictionary()


def etcs_ties(window: Window, k: int | None = None) -> tuple[str, Matrix]:
    """The window's ETCS, and what to call it. It is thinned unless that leaves over k parts."""
    if len(window.names) > _USERS_FOR_ALL_PAIRS:
        ties = strongest_etcs(window, _TIES)
        sizes = np.bincount(connected_components(ties, connection="strong")[1])
        if k is None or np.count_nonzero(sizes > 1) <= k:
            return f"ETCS, each user's {_TIES} strongest ties", ties
    return "ETCS", etcs(window.pairs(gram))


def strongest_etcs(window: Window, count: int) -> Matrix:
    """ETCS of the pairs in which either user is among the other's `count` most alike."""
    users = len(window.names)
    days = [(_users(one), _products(one)) for one in window.days.values()]
    squares = np.zeros(users)
    for numbers, day in days:
        squares[numbers] += day.squares
    scale = 1 / np.sqrt(np.maximum(squares, 1), dtype=np.float32)
    others, cosines = np.full((users, count), -1, np.int32), np.zeros((users, count), np.float32)
    weakest = np.zeros(users, np.float32)
    for rows in _stretches(days, users) if days else ():
        _keep_strongest(*rows, scale, others, cosines, weakest)
    return mutual(others, np.minimum(cosines, 1, dtype=float))


def _users(one: WindowDay) -> Ints:
    """The window's numbers for those who took part in the day, in order."""
    return np.sort(one.numbers[(one.numbers != ABSENT) & one.day.involved])


def _products(one: WindowDay) -> _DayProducts:
    # Without the day itself, which a value must not keep alive.
    identity = one.identity[1:]
    if (made := _made.get(one.day)) is None or made.identity != identity:
        numbers = _users(one)
        etc = etc_matrix(one.encounters(), int(numbers.max(initial=-1)) + 1)[numbers]
        by_cell = sparse.csr_array(etc.T)
        bounds, columns, products = _upper_products(
            *(np.asarray(own, np.int32) for own in (etc.indptr, etc.indices, etc.data)),
            *(np.asarray(own, np.int32) for own in (by_cell.indptr, by_cell.indices, by_cell.data)),
        )
        small = products.astype(np.min_scalar_type(products.max(initial=0)))
        squares = np.asarray(etc.power(2).sum(axis=1))
        made = _made[one.day] = _DayProducts(identity, squares, bounds, columns.copy(), small)
    return made


def _stretches(
    days: list[tuple[Ints, _DayProducts]], users: int
) -> Iterator[tuple[int, Unsigned, Unsigned, Floats]]:
    """Some rows of all days: the first's number, their bounds by day, their columns and values."""
    for first in range(0, users, _ROWS_AT_ONCE):
        rows = np.arange(first, min(first + _ROWS_AT_ONCE, users) + 1, dtype=np.int32)
        bounds, columns, products, size = [], [], [], 0
        for numbers, day in days:
            own = day.bounds[np.searchsorted(numbers, rows)]
            cells = slice(own[0], own[-1])
            bounds.append(own - own[0] + size)
            ranks = day.columns[cells]
            columns.append(ranks if len(numbers) == users else numbers.take(ranks))
            products.append(day.products[cells])
            size += len(ranks)
        yield (
            first,
            np.array(bounds, np.uint64),
            np.concatenate(columns, dtype=np.int32).view(np.uint32),
            np.concatenate(products, dtype=np.float32),
        )


@compiled
def _upper_products(
    bounds: Ints, cells: Ints, counts: Ints, cell_bounds: Ints, users: Ints, their_counts: Ints
) -> tuple[Ints, Ints, Ints]:
    """Each row's dot products with the later rows, given the matrix by row and by column."""
    rows = len(bounds) - 1
    ends, sums = np.zeros(rows + 1, np.int64), np.zeros(rows, np.int64)
    columns, products = np.empty(2 * len(cells) + rows, np.int32), np.empty(0, np.int64)
    # Rows come in order, so each is the first of its cell's that is left.
    reached, size = cell_bounds[:-1].copy(), 0
    for row in range(rows):
        if size + rows > len(products):
            former = columns, products
            columns = np.empty(max(2 * size + rows, len(columns)), np.int32)
            products = np.empty(len(columns), np.int64)
            for at in range(size):
                columns[at], products[at] = former[0][at], former[1][at]
        for own in range(bounds[row], bounds[row + 1]):
            cell, count = cells[own], np.int64(counts[own])
            reached[cell] += 1
            for at in range(reached[cell], cell_bounds[cell + 1]):
                other = users[at]
                columns[size] = other
                size += sums[other] == 0
                sums[other] += count * their_counts[at]
        for at in range(ends[row], size):
            products[at], sums[columns[at]] = sums[columns[at]], 0
        ends[row + 1] = size
    return ends, columns[:size], products[:size]


@compiled
def _keep_strongest(
    first: int,
    bounds: Unsigned,
    columns: Unsigned,
    products: Floats,
    scale: Floats,
    others: Ints,
    cosines: Floats,
    weakest: Floats,
) -> None:
    """Offer each pair to both its users' heaps, whose roots are their weakest ties."""
    count = others.shape[1]
    sums, tied = np.zeros(len(scale), np.float32), np.empty(len(scale) + 1, np.uint32)
    for row in range(bounds.shape[1] - 1):
        size = np.uint64(0)
        for day in range(len(bounds)):
            for cell in range(bounds[day, row], bounds[day, row + 1]):
                column = tied[size] = columns[cell]
                size += np.uint64(sums[column] == 0)
                sums[column] += products[cell]
        own = np.uint32(first + row)
        for one in tied[:size]:
            cosine, sums[one] = sums[one] * scale[own] * scale[one], 0
            if cosine <= min(weakest[own], weakest[one]):
                continue
            for user, other in ((own, one), (one, own)):
                if cosine <= weakest[user]:
                    continue
                at = 0
                while 2 * at + 1 < count:
                    child = 2 * at + 1
                    if child + 1 < count and cosines[user, child + 1] < cosines[user, child]:
                        child += 1
                    if cosines[user, child] >= cosine:
                        break
                    cosines[user, at], others[user, at] = cosines[user, child], others[user, child]
                    at = child
                cosines[user, at], others[user, at] = cosine, other
                weakest[user] = cosines[user, 0]
