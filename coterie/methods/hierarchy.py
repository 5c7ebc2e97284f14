"""A hierarchy of candidate groups, by average linkage on degree-corrected weights.

The affinity of two clusters is the weight between them over the product of their strengths, as
in Bonald et al.'s Paris. Here whole rounds of merges are made at once.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from coterie.methods.arrays import Floats, Ints, Matrix, best_in_rows, matrix, rows_of

# A cluster waits while its nearest neighbour has a much nearer one to join first.
_NEARLY_AS_CLOSE = 0.7
_JITTER = 0.2


@dataclass(frozen=True)
class Level:
    parent: Ints
    """The cluster at this level of each cluster of the level below."""
    labels: Ints
    """The cluster of each user."""
    inside: Floats
    """The weight within each cluster, each pair counted from both sides."""


def hierarchy(weights: Matrix, atoms: Ints, random: np.random.Generator) -> list[Level]:
    """Levels from the users labelled by `atoms` up to the connected components."""
    parent, strength, levels = atoms, weights.sum(axis=1), []
    inside: Floats = np.zeros(len(atoms))
    rows, labels = rows_of(weights), np.arange(len(atoms))
    while True:
        labels = parent[labels]
        size, rows, columns = parent.max() + 1, parent[rows], parent[weights.indices]
        own = rows == columns
        inside = np.bincount(parent, inside) + np.bincount(rows[own], weights.data[own], size)
        levels.append(Level(parent, labels, inside))
        if own.all():
            return levels
        weights = matrix(rows[~own], columns[~own], weights.data[~own], (size, size))
        strength, rows, columns = np.bincount(parent, strength), rows_of(weights), weights.indices
        affinity = weights.data / (strength[rows] * strength[columns])
        # The jitter varies the starts, and keeps equal weights from chaining into one cluster.
        jitter = random.random(size)
        affinity *= 1 + _JITTER * ((jitter[rows] + jitter[columns]) % 1)
        nearest, closeness = best_in_rows(weights, affinity)
        ready = (closeness > 0) & (closeness >= _NEARLY_AS_CLOSE * closeness[nearest])
        joins = matrix(np.flatnonzero(ready), nearest[ready], 1, (size, size))
        parent = connected_components(joins, directed=False)[1]
