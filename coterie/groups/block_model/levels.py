"""Groups within the groups, and groups of groups. Each must pay for its naming, as groups do."""

from dataclasses import replace

import numpy as np
from scipy.special import xlogy

from coterie.groups.block_model.model import Model
from coterie.groups.block_model.network import Network, moved
from coterie.groups.block_model.search import Found, best_partition
from coterie.numerics.arrays import NOISE, Ints

_SMALLEST, _FEWEST_GROUPS = 3, 4
_SHARE_AT_A_LOOK = 0.35
_TINY = 1e-9


def subgroups(network: Network, found: Found, random: np.random.Generator) -> Ints:
    """Each user's subgroup or NOISE, with every group taken as a network by itself."""
    groups, inner = found.labels, network.within(found.labels)
    strength = inner.outer_strength()
    total = np.bincount(groups, strength) + _TINY
    # With strengths so scaled, one pass serves for the modularities of all the groups.
    scaled, labels = strength / np.sqrt(total[groups]), np.arange(len(groups))
    parts = replace(inner, sums=inner.sums._replace(strength=scaled, squares=scaled**2))
    while (step := moved(parts, parts.sums.strength, 1, random))[1]:
        parts, labels = parts.contracted(step[0]), step[0][labels]
    sums, group = parts.sums, np.zeros(len(parts), int)
    group[labels] = groups
    inside = np.bincount(group, sums.inside)
    possible = np.maximum(total - np.bincount(group, sums.squares), _TINY)
    share = np.bincount(group, sums.strength**2 - sums.squares) / possible
    expected, outside = np.clip(share, _TINY, 1 - _TINY) * total, np.maximum(total - inside, 0)
    fit = xlogy(inside, inside / expected) + xlogy(outside, outside / (total - expected))
    naming = np.bincount(group, sums.size * np.log(found.model.sums.size[group] / sums.size))
    saving = fit / 2 / found.dispersion - naming - network.totals.parameter_cost
    stands = (saving > 0) & (inside > expected) & (np.bincount(group) > 1)
    return np.where((stands[group] & (sums.size >= _SMALLEST))[labels], labels.astype(int), NOISE)


def wider(network: Network, found: Found, random: np.random.Generator) -> Ints:
    """Each user's group of groups or NOISE, by the weights between groups alone."""
    between, labels = network.contracted(found.labels).matrix(), np.full(len(found.model), NOISE)
    labels[found.labels] = found.evident()
    groups = np.flatnonzero((labels != NOISE) & (between @ (labels != NOISE) > 0))
    labels[:] = NOISE
    if len(groups) >= _FEWEST_GROUPS:
        labels[groups] = _above(Network.of(between[groups][:, groups]), found.dispersion, random)
    return labels[found.labels]


def _above(between: Network, dispersion: float, random: np.random.Generator) -> Ints:
    """Wider groups must hold most of the weight. Classes that cut across teams hold little."""
    none = np.full(len(between), NOISE)
    # One quick look spares a large study the whole search.
    if Model.of(between, between.moved(1, random, sweeps=3)[0]).share_inside < _SHARE_AT_A_LOOK:
        return none
    above = best_partition(between, random)
    saves = above.model.saving(max(above.dispersion, dispersion)) > 0
    return above.evident() if saves and above.model.share_inside > 0.5 else none
