"""How sure the groups are: by the model's own odds, and by searching resampled weights again."""

from collections.abc import Iterator

import numpy as np

from coterie.groups.block_model.network import Network, common
from coterie.groups.block_model.search import Found, moved_from, same, search
from coterie.numerics.arrays import NOISE, Floats, Ints, best_in_rows, matrix, rows_of

_FEWEST, _MOST, _WEIGHTS_IN_ALL = 4, 20, 2_000_000
_WEIGHTS_BY_USER = 200_000
_CERTAIN = 0.9999


def clarity(network: Network, found: Found) -> Floats:
    """The model's probability of each user's group against the others, given everyone else's."""
    labels, strength, groups = found.labels, network.sums.strength, len(found.model)
    links = network.links(labels)
    user, group = rows_of(links), links.indices
    gain, cost = found.model.odds(found.dispersion)
    totals, own = found.model.sums.strength, group == labels[user]
    odds = links.data * gain - cost * strength[user] * (totals[group] - own * strength[user])
    stay = -cost * strength * (totals[labels] - strength)
    stay[user[own]] = odds[own]
    # Each group that the user has no tie to is taken to be of the mean strength.
    unlinked = groups - 1 - np.bincount(user[~own], minlength=len(labels))
    with np.errstate(over="ignore", divide="ignore"):
        rivals = np.bincount(user[~own], np.exp(odds - stay[user])[~own], len(labels))
        rivals = rivals + np.exp(np.log(unlinked) - cost * strength * totals.mean() - stay)
    return np.asarray(1 / (1 + rivals))


def resamples(
    network: Network, found: Found, clear: Floats, random: np.random.Generator
) -> Iterator[Ints]:
    """The labels that new searches give on resampled weights. `clear` is each user's clarity.

    In a large network, those whose place is beyond doubt stay with the rest of their piece.
    """
    node, labels = np.arange(len(network)), found.labels
    if len(network.weights) > _WEIGHTS_BY_USER:
        first, node = common(labels, found.pieces, np.where(clear > _CERTAIN, 0, node + 1))
        network, labels = network.contracted(node), labels[first]
    alike = True
    for made in range(min(max(_WEIGHTS_IN_ALL // (len(network.weights) + 1), _FEWEST), _MOST)):
        if alike and made == 2 * _FEWEST:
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
