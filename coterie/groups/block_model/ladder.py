"""Nested partitions from fine to coarse, by modularity at a falling resolution."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from coterie.groups.block_model.model import Model
from coterie.groups.block_model.network import Labels, Network

_STEP, _STEP_PAST_THE_BEST = 0.8, 0.4
# Below a half, modularity joins even groups that meet half as often as strangers would.
LOWEST = 0.45
MANY_GROUPS = 30
"""Among so many, one pair more or less joined matters little."""
_FEW_MOVES, _FEW_NODES = 1 / 8, 100


@dataclass(frozen=True)
class Rung:
    """A partition, with the resolution that it was found at and the model fitted to it."""

    labels: Labels
    resolution: float
    model: Model
    groups: Network
    """With a node for each group."""

    @classmethod
    def of(cls, network: Network, labels: Labels, resolution: float) -> Self:
        groups = network.contracted(labels)
        return cls(labels, resolution, Model(groups.sums, network.totals), groups)

    def of_groups(self, labels: Labels) -> Labels:
        """Labels of the nodes that divide none of this rung's groups, as labels of those groups."""
        own = np.empty(len(self.groups), np.uint32)
        own[self.labels] = labels
        return own


def ladder(
    network: Network, start: Labels, resolution: float, random: np.random.Generator
) -> list[Rung]:
    """Join the groups of `start`, lowering the resolution whenever few still want to join."""
    rungs = [Rung.of(network, start, resolution)]
    groups = rungs[0].groups
    step = _STEP
    while len(groups) > 2 and len(groups.weights) and resolution >= LOWEST:
        last = rungs[-1]
        joined, moves = groups.moved(resolution, random)
        if not moves:
            closest = (groups.weights / np.multiply(*groups.by_cell(groups.sums.strength))).max()
            resolution = min(resolution, closest / network.totals.scale / _STEP**0.5)
        elif joined.any():
            groups = groups.contracted(joined)
            model = Model(groups.sums, network.totals)
            rungs.append(Rung(joined[last.labels], resolution, model, groups))
            step = _STEP_PAST_THE_BEST if _past_the_best(rungs) else _STEP
        else:
            break
        if moves < _FEW_MOVES * len(joined) or len(joined) < _FEW_NODES or step < _STEP:
            resolution *= step
    return rungs


def _past_the_best(rungs: list[Rung]) -> bool:
    """Whether an earlier rung of many groups is better, even on a view that favours the last."""
    scores = [rung.model.score(rung.model.most_dispersion) for rung in rungs]
    best = int(np.argmax(scores))
    return best < len(rungs) - 1 and scores[best] > 0 and len(rungs[best].model) > MANY_GROUPS


def fitted_dispersion(rungs: list[Rung]) -> float:
    """That of the rung which is best on the most doubting view of the evidence."""
    most = rungs[0].model.most_dispersion
    return max(rungs, key=lambda rung: rung.model.score(most)).model.dispersion


def best_rung(rungs: list[Rung], dispersion: float) -> int:
    """The position of the one with the shortest description."""
    return int(np.argmax([rung.model.score(dispersion) for rung in rungs]))


def best_cut(rungs: list[Rung], background: float, dispersion: float) -> Labels:
    """The best partition into groups from any of the rungs.

    Here each group has a density of its own, since one for all hides small groups beside large.
    """
    first = 0
    chosen, best, below = np.zeros(0, int), np.zeros(0), None
    for rung in rungs:
        whole = rung.model.savings(background, dispersion)
        if below is None:
            chosen, best = rung.labels.astype(int), whole
        else:
            parent = np.empty(len(best), int)
            parent[below] = rung.labels
            apart = np.bincount(parent, best)
            chosen = np.where((whole >= apart)[rung.labels], first + rung.labels, chosen)
            best = np.maximum(apart, whole)
        first, below = first + len(whole), rung.labels
    return np.asarray((np.cumsum(np.bincount(chosen) > 0) - 1)[chosen])
