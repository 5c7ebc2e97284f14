"""A weighted network of users, or of clusters of them, in the form that the search works on."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from coterie.groups.block_model.moving import contract, move_nodes
from coterie.numerics.arrays import Floats, Matrix

Labels = NDArray[Any]
"""A group for each node, counted from 0."""
# Compiled loops need not check an unsigned index for being negative.
_INDEX = np.uint32
# Past this, taking nodes in a random order would be slow for the processor's cache.
_MOST_SHUFFLED = 3000
_MOST_SWEEPS = 50


class Sums(NamedTuple):
    """Sums over the users of each node. A user's strength is the sum of their weights."""

    size: Floats
    strength: Floats
    squares: Floats
    """Of the strengths, like `fourths`."""
    fourths: Floats
    inside: Floats
    """The weight within the node, each pair counted from both sides."""


@dataclass(frozen=True)
class Totals:
    """What is the same for a network of users and for every contraction of it."""

    users: int
    weight: float
    squared_weight: float
    scale: float
    """With no groups, a pair's weight would be this times the product of their strengths."""
    parameter_cost: float
    """The nats that it takes to state one density."""


@dataclass(frozen=True)
class Network:
    """The CSR arrays of symmetric, positive weights with an empty diagonal."""

    bounds: Labels
    others: Labels
    weights: Floats
    sums: Sums
    totals: Totals

    @classmethod
    def of(cls, ties: Matrix) -> Self:
        """Each row of `ties` is one user."""
        weights, users = ties.data.astype(np.float32, copy=False), ties.shape[0]
        strength = _row_sums(ties.indptr, weights)
        squares, total = strength**2, float(strength.sum())
        totals = Totals(
            users,
            total,
            float(np.square(weights).sum()),
            # No one meets themselves, so their own square is left out of what is expected.
            total / (total**2 - float(squares.sum())),
            float(np.log1p(len(weights) / 2)) / 2,
        )
        sums = Sums(np.ones(users), strength, squares, squares**2, np.zeros(users))
        return cls(_unsigned(ties.indptr), _unsigned(ties.indices), weights, sums, totals)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def matrix(self) -> Matrix:
        """The weights between nodes."""
        cells = self.weights, self.others.view(np.int32), self.bounds.view(np.int32)
        return sparse.csr_array(cells, (len(self), len(self)))

    def links(self, labels: Labels) -> Matrix:
        """The weight from each node to each group."""
        groups = int(labels.max()) + 1
        columns = labels.astype(np.int32).take(self.others.view(np.int32))
        cells = self.weights, columns, self.bounds.view(np.int32)
        # The product adds up the cells that now share a column.
        each = sparse.eye_array(groups, dtype=np.float32, format="csr")
        return sparse.csr_array(sparse.csr_array(cells, (len(self), groups)) @ each)

    def by_cell(self, values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """For each weight, the values of its two nodes."""
        return np.repeat(values, np.diff(self.bounds)), values.take(self.others.view(np.int32))

    def moved(
        self,
        resolution: float,
        random: np.random.Generator,
        start: Labels | None = None,
        sweeps: int = _MOST_SWEEPS,
    ) -> tuple[Labels, int]:
        """Raise modularity by moving single nodes, from `start` or from each being alone.

        Returns the labels, and the number of moves that were made.
        """
        return moved(
            self, self.sums.strength, resolution * self.totals.scale, random, start, sweeps
        )

    def contracted(self, labels: Labels) -> "Network":
        """With one node for each group."""
        groups = int(labels.max()) + 1
        room = min(len(self.others), groups**2)
        bounds, others = np.zeros(groups + 1, _INDEX), np.empty(room, _INDEX)
        weights, inside = np.empty(room, np.float32), np.zeros(groups)
        # NumPy sorts short integers by radix.
        order = np.argsort(labels.astype(np.min_scalar_type(groups)), kind="stable")
        contract(
            *(self.bounds, self.others, self.weights, _unsigned(labels), _unsigned(order)),
            (np.zeros(groups, np.float32), np.zeros(groups + 1, _INDEX)),
            (bounds, others, weights, inside),
        )
        sums = Sums(*(np.bincount(labels, own) for own in self.sums))
        sums = sums._replace(inside=sums.inside + inside)
        return Network(bounds, others[: bounds[-1]], weights[: bounds[-1]], sums, self.totals)

    def within(self, labels: Labels) -> "Network":
        """Without the weights between groups. The sums and totals stay those of the whole."""
        kept = np.flatnonzero(np.equal(*self.by_cell(_unsigned(labels))))
        bounds = _unsigned(np.searchsorted(kept, self.bounds))
        return replace(self, bounds=bounds, others=self.others[kept], weights=self.weights[kept])

    def resampled(self, dispersion: float, random: np.random.Generator) -> "Network":
        """As it might have been observed: each weight is raised or lowered by its standard error.

        This is the wild bootstrap. The tanh keeps a weight within its error of 0 positive.
        """
        keys = random.integers(0, 2**32, len(self), _INDEX) | _INDEX(1)
        # The top bit of the product of two odd keys is a coin that both sides of a pair share.
        sign = 2 * (np.multiply(*self.by_cell(keys)) >> 31).astype(np.float32) - 1
        error = np.tanh(np.sqrt(np.float32(dispersion) / self.weights))
        weights = self.weights * (1 + sign * np.minimum(error, np.float32(0.95)))
        strength = _row_sums(self.bounds, weights) + self.sums.inside
        growth, total = (strength / self.sums.strength) ** 2, float(strength.sum())
        sums = self.sums._replace(strength=strength, squares=self.sums.squares * growth)
        scale = total / (total**2 - float(sums.squares.sum()))
        totals = replace(self.totals, weight=total, scale=scale)
        return replace(self, weights=weights, sums=sums, totals=totals)

    def outer_strength(self) -> Floats:
        """Each node's weight to the others."""
        return _row_sums(self.bounds, self.weights)


def moved(
    network: Network,
    strength: Floats,
    cost: float,
    random: np.random.Generator,
    start: Labels | None = None,
    sweeps: int = _MOST_SWEEPS,
) -> tuple[Labels, int]:
    """`Network.moved`, where two nodes in one group cost `cost` times their `strength`s."""
    nodes = len(network)
    labels = np.arange(nodes, dtype=_INDEX) if start is None else start.astype(_INDEX)
    if nodes <= _MOST_SHUFFLED:
        order = random.permutation(nodes)
    else:
        order = np.roll(np.arange(nodes), random.integers(nodes))
    scratch = np.zeros(nodes), np.zeros(nodes, np.float32), np.zeros(nodes + 1, _INDEX)
    moves = move_nodes(
        *(network.bounds, network.others, network.weights, strength, float(cost), sweeps),
        *(_unsigned(order), labels, (*scratch, np.zeros(nodes, bool))),
    )
    return (np.cumsum(np.bincount(labels) > 0) - 1).astype(_INDEX)[labels], moves


def loosened(network: Network, strength: Floats, cost: float, labels: Labels) -> Labels:
    """Set alone each node that its group does not hold, which `moved` never does."""
    own = network.weights * np.equal(*network.by_cell(labels))
    rest = np.bincount(labels, strength)[labels] - strength
    loose = _row_sums(network.bounds, own) < cost * strength * rest
    return common(labels, loose * np.arange(1, len(labels) + 1))[1] if loose.any() else labels


def common(*labelings: Labels) -> tuple[Labels, Labels]:
    """The pieces that no labeling divides: the first node of each, and each node's piece."""
    piece = np.zeros(len(labelings[0]), np.int64)
    for labels in labelings:
        piece = piece * (int(labels.max()) + 1) + labels
    _, first, piece = np.unique(piece, return_index=True, return_inverse=True)
    return first, piece


def _row_sums(bounds: Labels, weights: Floats) -> Floats:
    sums, filled = np.zeros(len(bounds) - 1), np.flatnonzero(np.diff(bounds))
    sums[filled] = np.add.reduceat(weights, bounds[filled].astype(np.intp))
    return sums


def _unsigned(numbers: Labels) -> Labels:
    if numbers.dtype == np.int32:
        return np.ascontiguousarray(numbers).view(_INDEX)
    return numbers.astype(_INDEX, copy=False)
