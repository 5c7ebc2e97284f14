"""A degree-corrected planted-partition model, scored by description length.

A pair's weight is about the product of their strengths, times one density if they share a group
and a background density if not. Groups stand only where they save more in describing the weights
than they cost to name. So their number needs no setting, and random contacts give none.

Friends meet far more than counts by chance would. So heavy weights are damped, and all evidence is
divided by the `dispersion` that is left.

For the degree correction see Karrer and Newman (2011), for a Bayesian planted partition chosen by
description length Zhang and Peixoto (2020), and for its tie to modularity Newman (2016).

Of two groups of four, the true partition saves and a mixed one does not:

>>> from scipy import sparse
>>> network = Network.of(sparse.csr_array(np.kron(np.eye(2), 10 - 10 * np.eye(4))))
>>> true, mixed = np.repeat([0, 1], 4), np.tile([0, 1], 4)
>>> [Model.of(network, labels).saving(dispersion=1) > 0 for labels in (true, mixed)]
[True, False]
"""

from math import log
from typing import Any, Self

import numpy as np
from scipy.special import xlogy

from coterie.groups.block_model.network import Labels, Network, Sums, Totals
from coterie.numerics.arrays import Floats

_TINY = 1e-9
_REFUND = 0.15
_LEAST_FREE = 0.1


def damped(counts: Floats, usual: float) -> Floats:
    """One meeting weighs 1, and past the `usual` count of a pair each further one adds ever less.

    >>> damped(np.array([1, 2, 20]), usual=2).astype(float).round(1).tolist()
    [1.0, 1.7, 5.9]
    """
    weights = np.multiply(counts, np.float32(1 / usual), dtype=np.float32)
    np.log1p(weights, out=weights)
    weights /= np.log1p(np.float32(1 / usual))
    # The compiled loops take a weight of 0 for no tie.
    return np.asarray(np.maximum(weights, np.float32(_TINY), out=weights))


class Model:
    """The model as fitted to one partition, which it needs only the groups' sums of."""

    def __init__(self, sums: Sums, totals: Totals) -> None:
        self.sums, self.totals = sums, totals
        self.expected = np.maximum(sums.strength**2 - sums.squares, 0) * totals.scale + _TINY
        """The weight that each group would hold if there were no groups."""
        inside, expected, whole = (
            float(sums.inside.sum()),
            float(self.expected.sum()),
            totals.weight,
        )
        self.background = (max(whole - inside, 0) + 1) / (max(whole - expected, 0) + 1)
        """The weight between groups, over what it would be with no groups."""
        self.density = max(inside / expected, self.background * 1.001)
        """The same within groups."""
        self._namings = sums.size * np.log(totals.users / sums.size)
        self.naming = float(self._namings.sum())
        """The nats that it takes to say who is in which group."""
        self._outside = whole * (log(self.background) - self.background + 1) / 2
        self._fit = float(gain(inside, self.background * expected)) + self._outside

    @classmethod
    def of(cls, network: Network, labels: Labels) -> Self:
        return cls(network.contracted(labels).sums, network.totals)

    def __len__(self) -> int:
        return len(self.expected)

    @property
    def share_inside(self) -> float:
        return float(self.sums.inside.sum()) / self.totals.weight

    @property
    def resolution(self) -> float:
        """That at which modularity ranks partitions as the model's likelihood does."""
        return (self.density - self.background) / log(self.density / self.background)

    @property
    def dispersion(self) -> float:
        """The variance of the weights over their mean, which is 1 for counts by chance."""
        sums, totals = self.sums, self.totals
        # The share of a group's squared weight that its pairs' squared means come to.
        share = (sums.squares**2 - sums.fourths) * (totals.scale / self.expected) ** 2
        between = self.background**2 * (sums.squares.sum() ** 2 - (sums.squares**2).sum())
        explained = float(share @ sums.inside**2 + between * totals.scale**2)
        # Each group's density is fitted, which takes about one of its pairs' variance away.
        free = max(totals.weight - 2 * float(share @ sums.inside), _LEAST_FREE * totals.weight)
        return min(max(1.0, (totals.squared_weight - explained) / free), self.most_dispersion)

    @property
    def dispersion_without_groups(self) -> float:
        squares, totals = float(self.sums.squares.sum()), self.totals
        explained = (squares**2 - float(self.sums.fourths.sum())) * totals.scale**2
        return max(1.0, (totals.squared_weight - explained) / totals.weight)

    @property
    def most_dispersion(self) -> float:
        """What it would be if groups explained nothing: each tie is then one piece of evidence."""
        return max(1.0, self.totals.squared_weight / self.totals.weight)

    def saving(self, dispersion: float) -> float:
        """The nats that the partition saves against one with everyone together."""
        return self._fit / dispersion - self.naming - self.totals.parameter_cost

    def refund(self) -> float:
        """Many partitions near this one are almost as good, and to name any of them costs less."""
        return _REFUND * self.naming

    def score(self, dispersion: float) -> float:
        """What partitions are compared by."""
        return self.saving(dispersion) + self.refund()

    def evidence(self, background: float, dispersion: float) -> Floats:
        """For each group, the log odds of a density of its own against this background."""
        fits = gain(self.sums.inside, background * self.expected)
        return np.asarray(fits / dispersion - self.totals.parameter_cost)

    def savings(self, background: float, dispersion: float) -> Floats:
        """What each group saves with a density of its own. These add up over any set of groups."""
        return np.asarray(self.evidence(background, dispersion) - self._namings)

    def saving_by_group(self, dispersion: float) -> float:
        """`saving`, with a density for each group."""
        return float(self.savings(self.background, dispersion).sum()) + self._outside / dispersion

    def best_saving(self, dispersion: float) -> float:
        return max(self.saving(dispersion), self.saving_by_group(dispersion))

    def odds(self, dispersion: float) -> tuple[float, float]:
        """What a user's log odds of a group gain by each unit of weight to it, and what they lose.

        The loss is for each unit of their strength times that of its other members.
        """
        cost = (self.density - self.background) * self.totals.scale
        return log(self.density / self.background) / dispersion, cost / dispersion


def gain(inside: Any, by_chance: Any) -> Any:
    """The log-likelihood that weight counted from both sides gains by a density of its own."""
    inside = np.maximum(inside, by_chance)
    return (xlogy(inside, inside / by_chance) - inside + by_chance) / 2
