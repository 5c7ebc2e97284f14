"""The method `auto` on one window: what it finds there, and the groups that follow from that."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from coterie.groups.block_model.communities import Communities, communities
from coterie.groups.block_model.doubt import agreement
from coterie.groups.block_model.steadying import steadied
from coterie.groups.clustering.spectral import spectral_clustering
from coterie.groups.occasions import thin_occasions
from coterie.groups.records import Group
from coterie.numerics.arrays import NOISE, Floats, Ints, groups_of
from coterie.settings import Method, Settings
from coterie.window.window import Window

# In nats. People who keep to the same partners are likelier to have groups than those who do not.
_ALLOWANCE_IF_PAIRS_RECUR = 10


def follows_day_before(settings: Settings, method: Method) -> bool:
    """Whether a day's groups depend on those of the day before, and not only their ids."""
    return method == "auto" and settings.window != "all" and settings.k is None


@lru_cache(maxsize=1)
def window_communities(window: Window, k: int | None) -> Communities:
    """The best partition of this window by itself."""
    weights, seed = window.persistence(), window.settings.seed
    if k is not None:
        return communities(weights, seed, start=spectral_clustering(weights, k, seed))
    if not (occasions := thin_occasions(window)):
        return communities(weights, seed)
    allowance = _ALLOWANCE_IF_PAIRS_RECUR * occasions.recur()
    first, scans = None, occasions.sightings()
    # A few nights' shared homes would outweigh thin scans, so those go first where most have any.
    if 2 * np.count_nonzero(np.diff(scans.indptr)) >= len(window.names):
        first = communities(scans, seed, allowance=allowance)
    if not first or not (first.found or occasions.sighted.all()):
        first = communities(weights, seed, allowance=allowance)
    if not first.found:
        return first
    # That there are groups has been settled on the plain counts, which knew nothing of them.
    second = communities(occasions.weighed(first.labels), seed, allowance=np.inf)
    return second if second.found else first


@dataclass(frozen=True)
class Findings:
    """A `Communities` without its network, and so small enough to send between processes."""

    names: list[str]
    labels: Ints
    clarity: Floats
    resamples: Ints
    subgroups: Ints
    wider: Ints

    @classmethod
    def of(cls, window: Window, k: int | None) -> Self:
        own = window_communities(window, k)
        return cls(window.names, own.labels, own.clarity, own.resamples, own.subgroups, own.wider)

    def groups(self, before: Sequence[Group] = ()) -> list[Group]:
        """Largest first and without ids. They keep to the day `before` where there is doubt."""
        labels = self.labels
        if before and self.names:
            label = {name: at for at, group in enumerate(before) for name in group.members}
            former = np.array([label.get(name, NOISE) for name in self.names])
            labels = steadied(labels, self.resamples, former)
        stays, stability = agreement(labels, self.resamples)
        confidence = (stays * self.clarity).round(3)
        every = sorted(groups_of(labels), key=lambda members: (-len(members), members[0]))
        return [
            Group(
                "",
                self._named(members),
                confidence[members].tolist(),
                stability=round(float(stability[labels[members[0]]]), 3),
                subgroups=self._subgroups(members),
                wider=wider,
            )
            for members, wider in zip(every, self._wider(every), strict=True)
        ]

    def _named(self, users: Ints) -> list[str]:
        return [self.names[user] for user in users.tolist()]

    def _subgroups(self, members: Ints) -> list[list[str]]:
        if (own := self.subgroups[members]).max() == NOISE:
            return []
        parts = (self._named(members[part]) for part in groups_of(own) if len(part) < len(members))
        return sorted(parts, key=lambda names: (-len(names), names))

    def _wider(self, groups: list[Ints]) -> list[int | None]:
        """Each goes with most of its members. They are numbered in the order of their largest."""
        most = np.array([np.bincount(self.wider[own] + 1).argmax() - 1 for own in groups], int)
        numbers: list[int | None] = [None] * len(groups)
        for number, together in enumerate(sorted(groups_of(most), key=min)):
            for group in together:
                numbers[group] = number
        return numbers
