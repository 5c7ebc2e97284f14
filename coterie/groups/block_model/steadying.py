"""Keeps yesterday's groups where today's evidence does not contradict them.

Where two partitions are nearly as good, the best one changes from day to day by chance. So a pair
is joined or parted only if most resamples of today's weights agree.

Today's best partition has three groups. Only half of the resamples part the first two:

>>> today, before = np.repeat([0, 1, 2], 2), np.array([0, 0, 0, 0, 1, 1])
>>> steadied(today, np.array([today, before]), before).tolist()
[0, 0, 0, 0, 1, 1]
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from coterie.groups.block_model.network import Network, common, loosened, moved
from coterie.numerics.arrays import NOISE, Floats, Ints, Matrix, best_in_rows, matrix

# The share of resamples that it takes to join a pair, and to part one.
_TO_CHANGE = 0.8


def steadied(today: Ints, resamples: Ints, before: Ints) -> Ints:
    """Labels near `before`, changed towards `today` as far as the rows of `resamples` bear out."""
    users = np.arange(len(today))
    # Users who are together on both days stay together, so only such cells need be placed.
    first, cell = common(np.where(today == NOISE, len(users) + users, today), before + 1)
    size = np.bincount(cell).astype(float)
    together = _together(cell, before[None]) * (2 * _TO_CHANGE - 1) + _together(cell, resamples)
    together = sparse.csr_array(together - sparse.diags_array(together.diagonal()))
    together.eliminate_zeros()
    today, before = today[first], before[first]
    start = common(np.where(before == NOISE, len(users) + first, before))[1]
    labels = _clustered(together, size, start) if together.nnz else np.arange(len(size))
    # A cell that has left its group but is not sure of another goes where today's best puts it.
    heir = _heirs(today, labels, size)
    stray = ~np.isin(labels, np.append(heir, _heirs(before, labels, size)))
    alone = np.bincount(labels, size)[labels] < 2
    labels = np.where((stray | alone) & (today != NOISE), heir[today], labels)
    return np.where(np.bincount(labels, size)[labels] > 1, labels, NOISE)[cell]


def _together(cell: Ints, rows: Ints) -> Matrix:
    """For each two cells, how many pairs of their users share a group, on average over the rows."""
    row, user = np.nonzero(rows != NOISE)
    groups = int(rows.max()) + 2
    shape = int(cell.max()) + 1, len(rows) * groups
    counts = matrix(cell[user], row * groups + rows[row, user], 1.0, shape)
    return sparse.csr_array(counts @ counts.T / len(rows))


def _clustered(together: Matrix, size: Floats, start: Ints) -> Ints:
    """Move cells, and then join whole groups, where pairs are together more than `_TO_CHANGE`."""
    cells, random = Network.of(together), np.random.default_rng(0)
    cells = replace(cells, sums=cells.sums._replace(size=size))
    labels = moved(cells, size, _TO_CHANGE, random, start)[0]
    labels = loosened(cells, size, _TO_CHANGE, labels)
    groups = cells.contracted(labels)
    return np.asarray(moved(groups, groups.sums.size, _TO_CHANGE, random)[0][labels], int)


def _heirs(former: Ints, labels: Ints, size: Floats) -> Ints:
    """For each former group the label that has most of it, and last a spare place for NOISE."""
    own = former != NOISE
    shape = int(former.max()) + 2, int(labels.max()) + 1
    shared = matrix(former[own], labels[own], size[own], shape)
    heir, users = best_in_rows(shared, shared.data)
    return np.where(users > 0, heir, NOISE)
