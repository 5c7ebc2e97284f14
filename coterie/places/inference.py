"""Infers areas from how devices pass between places.

Among the antennas of one building, hand-offs mix: any part has about as many with the rest as
within itself. Between neighbouring buildings they are a small share. People who walk back and
forth do so a few times a day, and a device is handed on several times an hour.

Places 0 and 1 trade a device all day, as do 2 and 3, and it sometimes strays between the pairs:

>>> moves = sparse.csr_array([[0, 90, 4, 3], [90, 0, 2, 4], [4, 2, 0, 80], [3, 4, 80, 0]])
>>> traffic = Traffic(moves, moves, 0 * moves, np.full(4, 20.0), np.full(4, 9.0), np.zeros(4, bool))
>>> infer_areas(traffic, np.full(4, UNMAPPED)).tolist()
[0, 0, 2, 2]
"""

import numpy as np
from scipy import sparse

from coterie.numerics.arrays import Bools, Floats, Ints, Matrix, matrix, rows_of
from coterie.places.joining import joined
from coterie.places.traffic import FAST, MUCH, PASSING, SLOW, Traffic

UNMAPPED = -1

# A set with less than this share of its time in passing must mix this evenly.
_HOLDING, _EVEN = 0.2, 0.85
# Hours at a set that are enough to judge it by.
_LONG = 48
_MINOR, _AT_HOME = 0.25, 0.6


def infer_areas(traffic: Traffic, mapped: Ints) -> Ints:
    """For each place, the first place of its area.

    Places with the same number in `mapped` are one area, and those with different numbers never
    are. UNMAPPED ones may join them.
    """
    moves, hours, is_mapped = traffic.moves, traffic.hours, mapped != UNMAPPED
    own = np.arange(len(hours))
    given = _first_of(np.where(is_mapped, len(own) + mapped, own))
    if not moves.nnz:
        return given
    # A place with far fewer hand-offs than is usual holds its devices, as a whole building does.
    rates = moves.sum(axis=1) / np.maximum(hours, 1e-9)
    usual = np.quantile(rates, 0.5, weights=hours, method="inverted_cdf")
    labels = joined(moves, hours * max(usual / 2, 2 * SLOW), given, is_mapped)

    def only(kept: Bools) -> Ints:
        return _first_of(np.where(kept, labels, len(own) + given))

    labels = only(is_mapped | ~_are_outsiders(traffic, labels))
    time, passing = (np.bincount(labels, own) for own in (hours, traffic.passing))
    bounces = _surely(_within_sets(traffic.undone, labels))
    flaps = (bounces >= FAST * time) | (bounces >= SLOW * time) & (passing >= PASSING * time)
    # Buildings with one antenna each hold their devices, and lend them only to those next door.
    is_street = (time >= _LONG) & (passing < _HOLDING * time) & (_evenness(moves, labels) < _EVEN)
    flaps &= ~is_street
    if time[flaps].sum() <= MUCH * time.sum():
        # The places are buildings, so only those that are plainly antennas are joined.
        plainly = (bounces >= FAST * time) & (passing >= 2 * PASSING * time) & (time >= _LONG)
        return only(plainly[labels])
    # Where stays are short or few, moves of any kind will do.
    mixes = (time < _LONG) | (2 * passing >= PASSING * time) & ~is_street
    labels = only((flaps | mixes & (_surely(_within_sets(moves, labels)) >= SLOW * time))[labels])
    return _first_of(_joined_by_swaps(traffic, labels, is_mapped))


def _are_outsiders(traffic: Traffic, labels: Ints) -> Bools:
    """A cafe has joined an office, but others come too, or its visitors keep to a timetable."""
    within = _within(traffic.moves, labels)
    is_minor = within < _MINOR * np.bincount(labels, within)[labels] / np.bincount(labels)[labels]
    is_shared = within < _AT_HOME * traffic.moves.sum(axis=1)
    return np.asarray(is_minor & (is_shared | traffic.habitual))


def _joined_by_swaps(traffic: Traffic, labels: Ints, is_mapped: Bools) -> Ints:
    """Where visits are too short for hand-offs, regulars get now one antenna and now another."""
    moves = traffic.moves
    loose = (4 * _within_sets(moves, labels) < np.bincount(labels, moves.sum(axis=1)))[labels]
    # Sets that have hand-offs to go by are left alone: an office and its meeting room swap too.
    one, other = rows_of(moves), moves.indices
    inner = matrix(one, other, moves.data * (labels[one] == labels[other]), moves.shape)
    links = sparse.csr_array(traffic.swaps + inner)
    one, other = rows_of(links), links.indices
    kept = loose[one] & loose[other]
    links = matrix(one[kept], other[kept], links.data[kept], links.shape)
    return joined(links, np.zeros(len(labels)), labels, is_mapped)


def _evenness(moves: Matrix, labels: Ints) -> Floats:
    """How much of each set's inner moves lie where they would if all its places mixed freely."""
    within, one, other = _within(moves, labels), rows_of(moves), moves.indices
    total, own = np.bincount(labels, within), labels[one]
    pairs = total**2 - np.bincount(labels, within**2)
    expected = within[one] * within[other] / np.maximum(pairs, 1)[own]
    shared = np.minimum(moves.data / np.maximum(total, 1)[own], expected) * (own == labels[other])
    return np.bincount(own, shared, len(total))


def _surely(counts: Floats) -> Floats:
    """One standard error less."""
    return np.asarray(counts - np.sqrt(counts))


def _within(moves: Matrix, labels: Ints) -> Floats:
    """Each place's moves within its own set."""
    one = rows_of(moves)
    return np.bincount(one, moves.data * (labels[one] == labels[moves.indices]), len(labels))


def _within_sets(moves: Matrix, labels: Ints) -> Floats:
    return np.bincount(labels, _within(moves, labels)) / 2


def _first_of(labels: Ints) -> Ints:
    _, first, own = np.unique(labels, return_index=True, return_inverse=True)
    return first[own]
