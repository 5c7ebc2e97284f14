"""How sure the groups are: by the model's own odds, and by searching resampled weights again."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from coterie.groups.block_model.network import Network, common
from coterie.groups.block_model.search import Found, moved_from, same, search
from coterie.numerics.arrays import NOISE, Bools, Floats, Ints, best_in_rows, matrix, rows_of

_FEWEST, _MOST, _WEIGHTS_IN_ALL = 4, 20, 2_000_000
_ENOUGH_ALIKE = 8
_WEIGHTS_BY_USER = 200_000
_ERRORS, _NEGLIGIBLE_NATS = 2, 20


class Leads(NamedTuple):
    """How far each user's group leads the others, given everyone else's."""

    clarity: Floats
    """The model's probability of the user's group."""
    contested: Bools
    """Whether another group is within two standard errors of it."""


def leads(network: Network, found: Found) -> Leads:
    labels, strength, groups = found.labels, network.sums.strength, len(found.model)
    gain, cost = found.model.odds(found.dispersion)
    links, totals = network.links(labels), found.model.sums.strength
    inside = links[np.arange(len(labels)), labels.astype(int)]
    stay = inside * gain - cost * strength * (totals[labels] - strength)
    # Only a group with nearly as much of the user's weight can be a rival.
    reach = _ERRORS * gain * np.sqrt(2 * found.dispersion * inside)
    least = ((stay - np.maximum(reach, _NEGLIGIBLE_NATS)) / gain).astype(np.float32)
    near = np.flatnonzero(links.data > np.repeat(least, np.diff(links.indptr)))
    user, group = np.searchsorted(links.indptr, near, "right") - 1, links.indices[near]
    odds = links.data[near] * gain - cost * strength[user] * totals[group] - stay[user]
    odds[group == labels[user]] = -np.inf
    # Each group that the user has no tie to is taken to be of the mean strength.
    unlinked = groups - np.diff(links.indptr) - (inside == 0)
    with np.errstate(over="ignore", divide="ignore"):
        rivals = np.bincount(user, np.exp(odds), len(stay))
        rivals = rivals + np.exp(np.log(unlinked) - cost * strength * totals.mean() - stay)
    return Leads(1 / (1 + rivals), np.bincount(user, odds > -reach[user], len(stay)) > 0)


def resamples(
    network: Network, found: Found, contested: Bools, random: np.random.Generator
) -> Iterator[Ints]:
    """The labels that new searches give on resampled weights.

    In a large network, those whose place is not `contested` stay with the rest of their piece.
    """
    node, labels = np.arange(len(network)), found.labels
    if len(network.weights) > _WEIGHTS_BY_USER:
        first, node = common(labels, found.pieces, contested * (node + 1))
        network, labels = network.contracted(node), labels[first]
    count = min(max(_WEIGHTS_IN_ALL // (len(network.weights) + 1), _FEWEST), _MOST)
    alike = True
    for made in range(count):
        if alike and made == min(count // 2, _ENOUGH_ALIKE):
            return
        resampled = network.resampled(found.dispersion, random)
        if found.given:
            again = moved_from(resampled, labels, random)
        else:
            again = search(resampled, random, like=found)
        alike &= same(again.labels, labels)
        stands = found.given or again.model.best_saving(found.dispersion) > 0
        yield again.evident()[node] if stands else np.full(len(node), NOISE)


def agreement(labels: Ints, others: Ints) -> tuple[Floats, Floats]:
    """How far some labels hold in the rows of `others`.

    Returns for each user the share of rows in which they are in the closest match of their group,
    and for each group the mean Jaccard index with that match (Hennig 2007).

    >>> agreement(np.array([0, 0, 0, 1, 1]), np.array([[5, 5, 5, 3, 3], [0, 0, 1, 1, 1]]))[0]
    array([1. , 1. , 0.5, 1. , 1. ])
    """
    grouped, groups = labels != NOISE, int(labels.max(initial=NOISE)) + 1
    size = np.bincount(labels[grouped], minlength=groups)
    stays, stability = np.zeros(len(labels)), np.zeros(groups)
    for other in others:
        if (both := grouped & (other != NOISE)).any():
            other_size = np.bincount(other[other != NOISE])
            shared = matrix(labels[both], other[both], 1, (groups, len(other_size)))
            either = size[rows_of(shared)] + other_size[shared.indices] - shared.data
            match, jaccard = best_in_rows(shared, shared.data / either)
            stays += both & (match[labels] == other)
            stability += jaccard
    return stays / len(others), stability / len(others)
