"""The shapes of data that the methods share."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from coterie.coding import starts_of_runs

Ints: TypeAlias = NDArray[np.signedinteger[Any]]
# NumPy's own types take a weighted bincount for whole numbers.
Floats: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Matrix: TypeAlias = sparse.csr_array[Any, Any]

NOISE = -1
"""The label of a user who is in no group."""
_ROWS_AT_ONCE = 128


@dataclass(frozen=True, eq=False)
class Encounters:
    """Sightings as parallel arrays: `user` sighted `peer` `count` times in `interval`.

    They are the cells of the paper's ETC (encounters with temporal correlations) matrix.
    """

    user: Ints
    peer: Ints
    interval: Ints
    count: Ints

    def __len__(self) -> int:
        return len(self.user)

    @classmethod
    def in_turn(cls, parts: list["Encounters"]) -> "Encounters":
        """Join several days' encounters, numbering each day's intervals after the last day's."""
        if len(parts) == 1:
            return parts[0]
        user, peer, interval, count = map(
            np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)
        )
        day = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        # One number is left out, so that no run of intervals goes on into the next day.
        return cls(user, peer, interval + day * (int(interval.max(initial=0)) + 2), count)


def matrix(rows: Ints, columns: Ints, values: Any, shape: tuple[int, int]) -> Matrix:
    """A sparse matrix of these cells. Values on one cell add up, and one value stands for all."""
    cells = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    return sparse.csr_array((np.broadcast_to(values, rows.shape), cells), shape=shape)


def membership(groups: list[Ints], users: int) -> Matrix:
    """A row for each group, with a one for each of its members."""
    rows = np.repeat(np.arange(len(groups)), [len(members) for members in groups])
    return matrix(rows, np.concatenate([rows[:0], *groups]), 1, (len(groups), users))


def groups_of(labels: Ints) -> list[Ints]:
    """The members of each label, leaving out noise and users who are alone in theirs."""
    order = np.argsort(labels, kind="stable")
    starts = np.flatnonzero(np.diff(labels[order].astype(int), prepend=NOISE - 1))
    stops = np.append(starts[1:], len(order))[: len(starts)]
    kept = (stops - starts > 1) & (labels[order[starts]] != NOISE)
    return [order[a:b] for a, b in zip(starts[kept].tolist(), stops[kept].tolist(), strict=True)]


def overlaps(left: Matrix, right: Matrix) -> tuple[Ints, Ints, Ints, Floats]:
    """For each pair of sets that meet: both rows, their shared members and their Jaccard index."""
    shared = (left @ right.T).tocoo()
    either = left.sum(axis=1)[shared.row] + right.sum(axis=1)[shared.col] - shared.data
    return shared.row, shared.col, shared.data, shared.data / either


def rows_of(table: Matrix) -> Ints:
    """The row of each stored cell."""
    return np.repeat(np.arange(table.shape[0]), np.diff(table.indptr))


def scaled(table: Matrix, factors: Floats) -> Matrix:
    """Each cell times the factors of its row and of its column."""
    values, bounds = np.empty(table.nnz), table.indptr
    for first in range(0, table.shape[0], _ROWS_AT_ONCE):
        own = bounds[first : first + _ROWS_AT_ONCE + 1]
        cells, by_row = (
            slice(own[0], own[-1]),
            np.repeat(factors[first:][: len(own) - 1], np.diff(own)),
        )
        values[cells] = by_row * table.data[cells] * factors.take(table.indices[cells])
    return sparse.csr_array((values, table.indices.copy(), table.indptr.copy()), table.shape)


def best_in_rows(table: Matrix, scores: Floats) -> tuple[Ints, Floats]:
    """Each row's column with the highest score, and that score. An empty row has 0 for both."""
    column, best = np.zeros(table.shape[0], np.int32), np.zeros(table.shape[0])
    filled = np.flatnonzero(np.diff(table.indptr))
    best[filled] = np.maximum.reduceat(scores, table.indptr[filled])
    winners = np.flatnonzero(scores == np.repeat(best, np.diff(table.indptr)))
    column[filled] = table.indices[winners[np.searchsorted(winners, table.indptr[filled])]]
    return column, best


def membership_of(labels: Ints) -> Matrix:
    """A row for each label, with a one for each user who has it."""
    shape, steps = (int(labels.max()) + 1, len(labels)), np.arange(len(labels) + 1, dtype=np.int32)
    by_user: Matrix = sparse.csr_array(
        (np.ones(len(labels)), labels.astype(np.int32), steps), shape[::-1]
    )
    return sparse.csr_array(by_user.T)


def contracted(weights: Matrix, labels: Ints) -> Matrix:
    """The weight between each two labels, and on the diagonal that within each."""
    members, columns = membership_of(labels), labels.astype(np.int32).take(weights.indices)
    # The product adds up the cells that now share a column.
    relabelled: Matrix = sparse.csr_array(
        (weights.data, columns, weights.indptr), members.shape[::-1]
    )
    return members @ relabelled


def run_starts(*columns: NDArray[Any]) -> Ints:
    """The first row of each run of rows that agree in all the columns."""
    return np.flatnonzero(starts_of_runs(*columns))


def ranges(firsts: Ints, lengths: Ints) -> Ints:
    """These ranges of numbers, one after another.

    >>> ranges(np.array([5, 20]), np.array([2, 3])).tolist()
    [5, 6, 20, 21, 22]
    """
    return np.asarray(
        np.repeat(firsts + lengths - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
    )


def alike(*columns: NDArray[Any]) -> tuple[Ints, Ints]:
    """The first of each distinct row, in order, and for every row its position among those.

    >>> [part.tolist() for part in alike(np.array([9, 9, 4, 9]))]
    [[0, 2], [0, 0, 1, 0]]
    """
    order = np.lexsort(columns[::-1])
    starts = run_starts(*(column[order] for column in columns))
    first = np.empty(len(order), int)
    first[order] = np.repeat(order[starts], np.diff(starts, append=len(order)))
    is_first = first == np.arange(len(order))
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[first]
