"""The search for the partition that the block model describes most briefly.

Louvain's moves give partitions from fine to coarse, and the model picks one. Its groups are then
broken into pieces and rebuilt while that helps. `model` has the objective.
"""

from dataclasses import dataclass

import numpy as np

from coterie.groups.block_model.ladder import (
    LOWEST,
    MANY_GROUPS,
    Rung,
    best_cut,
    best_rung,
    fitted_dispersion,
    ladder,
)
from coterie.groups.block_model.model import Model
from coterie.groups.block_model.network import Labels, Network, common, loosened
from coterie.numerics.arrays import NOISE, Ints

_MOST_STARTS, _WEIGHTS_IN_ALL_STARTS = 6, 100_000
_MOST_ROUNDS = 8
# The first clusters need only be pure, and smaller than any group.
_FINEST, _FIRST_SWEEPS = 12, 4
_FINER = 3
_SETTLED_SHARE = 0.03
_MOST_SHARE_ALLOWED = 0.3
_MOST_NATS_REFUNDED = 10
_VERY_LARGE_SHARE = 0.1
_DECISIVE, _FINER_FOR_SMALL_GROUPS = 1.25, 16


@dataclass(frozen=True)
class Found:
    """A partition of a network's nodes, which may be no better than none."""

    labels: Labels
    model: Model
    dispersion: float
    pieces: Labels
    """Smaller clusters, of which the groups were made."""

    by_group: bool = False
    """Whether groups were parted, and so need a density each."""
    given: bool = False
    """Whether the groups were given, and nodes only moved between them."""

    def evident(self) -> Ints:
        """The labels, with NOISE for one alone and for a group no denser than chance may be."""
        model = self.model
        dense = self.given | (model.evidence(model.background, self.dispersion) > 0)
        return np.where(
            (dense & (model.sums.size > 1))[self.labels], self.labels.astype(int), NOISE
        )

    def score(self, dispersion: float) -> float:
        saving = self.model.best_saving if self.by_group else self.model.saving
        return saving(dispersion) + self.model.refund()

    def stands(self, allowance: float = 0) -> bool:
        """Whether it beats having no groups, or falls short by less than `allowance` nats."""
        model = self.model
        refund = min(model.refund(), _MOST_NATS_REFUNDED)
        allowed = max(refund, min(allowance, _MOST_SHARE_ALLOWED * model.naming))
        # With nothing else in their favour, groups get no credit for the variance they explain.
        dispersion = max(self.dispersion, 0 if allowance else model.dispersion_without_groups)
        return len(model) > 1 and model.best_saving(dispersion) + allowed > 0


def best_partition(network: Network, random: np.random.Generator) -> Found:
    """A small network has close rivals for the best partition, and can afford several starts."""
    starts = min(max(_WEIGHTS_IN_ALL_STARTS // len(network.weights), 1), _MOST_STARTS)
    results: list[Found] = []
    for _ in range(starts):
        results.append(search(network, random))
        if len(results) == 3 and all(same(one.labels, results[0].labels) for one in results):
            break
    dispersion = float(np.median([one.dispersion for one in results]))
    return max(results, key=lambda one: one.score(dispersion))


def search(network: Network, random: np.random.Generator, like: Found | None = None) -> Found:
    """One start. To be `like` an earlier one, it takes its dispersion and is less thorough."""
    finest = max(_FINEST, network.totals.users**0.5 / _FINEST)
    if like and not like.by_group:
        finest = min(finest, _FINER * like.model.resolution)
    finest *= random.uniform(0.7, 1.2)
    pieces = network.moved(finest, random, sweeps=_FIRST_SWEEPS)[0]
    rungs = ladder(network, pieces, finest, random)
    dispersion = like.dispersion if like else fitted_dispersion(rungs)
    best, moves = _polished(network, rungs, dispersion, random)
    small = len(network.weights) < _WEIGHTS_IN_ALL_STARTS / 2
    if not like and (small or moves > _SETTLED_SHARE * len(network)):
        best = _rebuilt(network, best, dispersion, random)
    found = Found(best.labels, best.model, dispersion, pieces)
    if like and not like.by_group:
        return found
    if (uneven := _by_group(network, found, rungs)) is None:
        return found
    if uneven.model.sums.strength.max() < _VERY_LARGE_SHARE * network.totals.weight:
        return uneven
    # Beside very large groups, even the first clusters may each hold several small ones.
    finest *= _FINER_FOR_SMALL_GROUPS
    inner = network.within(uneven.labels).moved(finest, random, sweeps=_FIRST_SWEEPS)[0]
    both = [Rung.of(network, labels, finest) for labels in (inner, uneven.labels)]
    return (
        _if_better(network, uneven, best_cut(both, uneven.model.background, dispersion)) or uneven
    )


def moved_from(network: Network, start: Labels, random: np.random.Generator) -> Found:
    """Only move nodes between the groups of `start`."""
    start = common(start)[1]
    labels = network.moved(Model.of(network, start).resolution, random, start)[0]
    model = Model.of(network, labels)
    return Found(labels, model, model.dispersion, labels, given=True)


def same(labels: Labels, others: Labels) -> bool:
    """Whether two labelings make the same groups."""
    return bool(len(common(labels, others)[0]) == labels.max() + 1 == others.max() + 1)


def _rebuilt(network: Network, best: Rung, dispersion: float, random: np.random.Generator) -> Rung:
    """Break the groups into pieces and join those anew, for as long as that helps."""
    for _ in range(_MOST_ROUNDS):
        finer = best.resolution * _FINER * random.uniform(0.7, 1)
        rungs = ladder(network, network.within(best.labels).moved(finer, random)[0], finer, random)
        rival, _ = _polished(network, rungs, dispersion, random)
        if rival.model.score(dispersion) <= best.model.score(dispersion) + 1e-3:
            break
        best = rival
    return best


def _by_group(network: Network, found: Found, rungs: list[Rung]) -> Found | None:
    """The partition with a density for each group, where sizes are so uneven that it needs one.

    It may always set small groups apart. It replaces the whole only if it is far better, since it
    also tends to join groups that are plainly two but close.
    """
    dispersion, at = found.dispersion, best_rung(rungs, found.dispersion)
    coarse = max(rungs[at:], key=lambda rung: rung.model.saving_by_group(dispersion)).model
    if (
        coarse.saving_by_group(dispersion)
        > _DECISIVE * abs(found.model.best_saving(dispersion))
        > 0
    ):
        labels = rungs[0].of_groups(best_cut(rungs, coarse.background, dispersion))
        return _if_better(network, found, _without_hangers_on(rungs[0], labels))
    apart = best_cut(rungs[: at + 1], rungs[at].model.background, dispersion)
    if apart.max() + 1 == len(rungs[at].model):
        return None
    # The rest has been polished, and stays.
    whole = rungs[at].labels
    divided = np.bincount(whole[common(apart)[0]])[whole] > 1
    return _if_better(network, found, np.where(divided, len(found.model) + apart, found.labels))


def _if_better(network: Network, found: Found, labels: Labels) -> Found | None:
    labels = common(labels)[1]
    model = Model.of(network, labels)
    if model.saving_by_group(found.dispersion) <= found.model.best_saving(found.dispersion) + 1e-3:
        return None
    return Found(labels, model, found.dispersion, found.pieces, by_group=True)


def _without_hangers_on(pieces: Rung, labels: Labels) -> Labels:
    """The nodes' labels, from their pieces'. A small group may have hung on a piece of a large."""
    groups = pieces.groups
    cost = LOWEST * groups.totals.scale
    return np.asarray(loosened(groups, groups.sums.strength, cost, labels)[pieces.labels])


def _polished(
    network: Network, rungs: list[Rung], dispersion: float, random: np.random.Generator
) -> tuple[Rung, int]:
    """The best rung after its pieces and then its nodes have moved, and how many nodes did."""
    at = best_rung(rungs, dispersion)
    labels, resolution = rungs[at].labels, rungs[at].resolution
    if at:
        # Moved singly, each member of a clique would stay for the others.
        pieces = rungs[0]
        labels = pieces.groups.moved(resolution, random, pieces.of_groups(labels))[0]
        labels = _without_hangers_on(pieces, labels)
    labels, moves = network.moved(resolution, random, labels)
    if not moves and same(labels, rungs[at].labels):
        return rungs[at], 0
    if moves < _SETTLED_SHARE * len(network) and len(rungs[at].model) > MANY_GROUPS:
        return Rung.of(network, labels, resolution), moves
    rungs = ladder(network, labels, resolution, random)
    return rungs[best_rung(rungs, dispersion)], moves
