"""The groups in a weighted network, with how sure they are and the levels around them.

Two groups of four, whose members met 10 times each:

>>> weights = sparse.csr_array(np.kron(np.eye(2), 10 - 10 * np.eye(4)))
>>> communities(weights, seed=0).labels.tolist()
[0, 0, 0, 0, 1, 1, 1, 1]
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from coterie.groups.block_model import doubt, levels
from coterie.groups.block_model.model import damped
from coterie.groups.block_model.network import Network
from coterie.groups.block_model.search import Found, best_partition, moved_from
from coterie.numerics.arrays import NOISE, Floats, Ints, Matrix

_FEW_MEETINGS, _SHARE_OF_USUAL = 2, 0.1


@dataclass(frozen=True)
class Communities:
    """Labels are NOISE for no group. All but `labels` is worked out when it is first asked for."""

    labels: Ints
    seed: int = 0
    users: Ints | None = None
    """The rows that the network is of. The others have too few meetings to be placed."""
    network: Network | None = None
    found: Found | None = None

    @cached_property
    def clarity(self) -> Floats:
        """The model's probability of each user's group, given everyone else's."""
        clarity = np.zeros(len(self.labels))
        if self._leads:
            clarity[self.users] = self._leads.clarity
        return clarity

    @cached_property
    def resamples(self) -> Ints:
        """The labels found in resampled weights, a row for each resample."""
        if not (self.network and self.found and self._leads):
            return self.labels[None]
        again = doubt.resamples(self.network, self.found, self._leads.contested, self._random(1))
        return np.array([self._of_all(one) for one in again])

    @cached_property
    def subgroups(self) -> Ints:
        """Each user's group within their group."""
        if not (self.network and self.found):
            return self.labels
        return self._of_all(levels.subgroups(self.network, self.found, self._random(2)))

    @cached_property
    def wider(self) -> Ints:
        """The group of groups that each user's is in."""
        if not (self.network and self.found):
            return self.labels
        return self._of_all(levels.wider(self.network, self.found, self._random(3)))

    @cached_property
    def _leads(self) -> doubt.Leads | None:
        return doubt.leads(self.network, self.found) if self.network and self.found else None

    def _random(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, purpose])

    def _of_all(self, labels: Ints) -> Ints:
        every = np.full(len(self.labels), NOISE, np.int32)
        every[self.users] = labels
        return every


def communities(
    weights: Matrix, seed: int, start: Ints | None = None, allowance: float = 0
) -> Communities:
    """Find the groups in symmetric counts that have an empty diagonal and no stored zeros.

    Given the labels `start`, only move users between those groups. `allowance` is the nats by which
    other evidence favours there being groups.
    """
    labels = np.full(weights.shape[0], NOISE, np.int32)
    users = _placeable(weights, start)
    if not len(users):
        return Communities(labels)
    if len(users) < len(labels):
        weights = weights[users][:, users]
    cells = damped(weights.data, float(weights.data.mean())), weights.indices, weights.indptr
    network, random = (
        Network.of(sparse.csr_array(cells, weights.shape)),
        np.random.default_rng(seed),
    )
    if start is not None:
        found = moved_from(network, start[users], random)
    elif not (found := best_partition(network, random)).stands(allowance):
        return Communities(labels)
    labels[users] = found.evident()
    return Communities(labels, seed, users, network, found)


def _placeable(weights: Matrix, start: Ints | None) -> Ints:
    """Someone with a single meeting, where others have many, is left out."""
    lengths = np.diff(weights.indptr)
    if lengths.min(initial=_FEW_MEETINGS) >= _FEW_MEETINGS and start is None:
        return np.arange(len(lengths))
    strength = weights.sum(axis=1)
    usual = float(np.median(strength[lengths > 0])) if weights.nnz else 0
    known = (lengths >= _FEW_MEETINGS) | (strength >= min(_FEW_MEETINGS, _SHARE_OF_USUAL * usual))
    known &= start != NOISE
    return np.flatnonzero(known & (weights @ known > 0))
