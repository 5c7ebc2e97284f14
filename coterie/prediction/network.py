"""A small neural network that chooses among a user's candidate places and "somewhere else".

Each candidate's score is a weighted sum of its features, as in a conditional logit (McFadden 1974),
plus one hidden layer's. Somewhere else scores 0, and a softmax makes the scores probabilities.
Fitting by maximum likelihood is what calibrates those.

Of two candidates, the user was last heard of at the first. They go to the second 9 times in 10:

>>> values = np.zeros((4000, len(FEATURES)), np.float32)
>>> values[:, FEATURES.index("constant")] = values[::2, FEATURES.index("here")] = 1
>>> found = Features(values, np.tile([7, 8], 2000), np.arange(0, 4001, 2))
>>> network = fit(found, np.where(np.arange(2000) % 10, 8, 7), seed=0)
>>> probabilities(found, network)[:2].astype(float).round(1).tolist()
[0.1, 0.9]
"""

from typing import NamedTuple

import numpy as np

from coterie.numerics.arrays import Floats, Ints, ranges
from coterie.numerics.compiled import compiled
from coterie.prediction.features import FEATURES, GRAIN, LARGEST, Features

_UNITS, _CONSTANT = 16, FEATURES.index("constant")
_PRIOR = {"here": 0.5, "just_heard_here": 1.5, "ever": 1, "at_slot": 1, "at_weekly_slot": 1}
_LESS_SURE_AHEAD = {"two_ahead": -0.75, "three_ahead": -1.25}
_QUESTIONS_A_STEP, _MOST_STEPS, _MOST_ROUNDS = 128, 800, 8
_RATE, _DECAY, _SPREAD = 0.015, 0.4, 2.5


class Network(NamedTuple):
    """The first unit is the plain weighted sum. The others are rectified."""

    inner: Floats
    """By feature and unit."""
    outer: Floats
    """By unit."""


def untrained() -> Network:
    """With no past to fit, a user is taken to stay put or keep to habit."""
    network = _network(np.zeros((len(FEATURES) + 1) * _UNITS, np.float32))
    network.inner[:, 0], network.outer[0] = _by_feature(_PRIOR | _LESS_SURE_AHEAD), 1
    return network


def _by_feature(weights: dict[str, float]) -> Floats:
    return np.array([weights.get(name, 0) for name in FEATURES], np.float32)


def probabilities(found: Features, network: Network) -> Floats:
    """Each candidate's. They depend on its own question alone, not on those asked with it."""
    odds = np.empty(len(found.values), np.float32)
    _softmax(found.values @ network.inner, network.outer, found.bounds, odds)
    return odds


def fit(found: Features, actual: Ints, seed: int) -> Network:
    """The network that best explains each question's `actual` place, by Adam with weight decay.

    It starts from staying put and habit, and moves little from there while questions are few.
    """
    random, sizes = np.random.default_rng(seed), np.diff(found.bounds)
    order = random.permutation(np.flatnonzero(sizes))
    if not len(order):
        return untrained()
    rows, bounds = ranges(found.bounds[order], sizes[order]), np.append(0, sizes[order].cumsum())
    values = found.values.take(rows, 0)
    right = (found.places[rows] == np.repeat(actual[order], sizes[order])).astype(np.float32)
    # Centred features are learned in far fewer steps.
    centre = values[:: len(values) // 4096 + 1].mean(axis=0)
    centre[_CONSTANT] = 0
    values -= centre
    values *= _SPREAD

    prior, size = _by_feature(_PRIOR) / np.float32(_SPREAD), len(FEATURES) * _UNITS
    spreads = np.repeat([0.5 / len(FEATURES) ** 0.5, 0.05], [size, _UNITS])
    inner, outer = _network(weights := random.normal(0, spreads).astype(np.float32))
    inner[:, 0], outer[0] = prior, 1
    inner[_CONSTANT, 0] += centre @ prior
    _descend(weights, values, right, bounds)
    inner[_CONSTANT] -= centre @ inner
    return Network(_exact(inner * _SPREAD), outer)


def _exact(inner: Floats) -> Floats:
    """Rounded so that no sum of features times weights has more digits than a float holds.

    A product of matrices adds up a row in an order that depends on its position among the others.
    """
    grain = 2 ** np.ceil(np.log2(np.abs(inner).sum(axis=0, dtype=float) * LARGEST / GRAIN) - 23)
    return np.asarray(np.rint(inner / grain) * grain, np.float32)


def _descend(weights: Floats, values: Floats, right: Floats, bounds: Ints) -> None:
    slopes, mean, square = np.zeros((3, len(weights)), np.float32)
    network, slope = _network(weights), _network(slopes)
    firsts = range(0, len(bounds) - 1, _QUESTIONS_A_STEP)
    steps = min(_MOST_ROUNDS * len(firsts), _MOST_STEPS)
    for step in range(1, steps + 1):
        own = bounds[firsts[step % len(firsts)] :][: _QUESTIONS_A_STEP + 1]
        some = values[own[0] : own[-1]]
        units, errors = some @ network.inner, np.empty(len(some), np.float32)
        _softmax(units, network.outer, own - own[0], errors)
        errors -= right[own[0] : own[-1]]
        active = units > 0
        active[:, 0] = True
        slope.outer[1:] = (errors @ units)[1:]
        slope.inner[:] = some.T @ (active * errors[:, None]) * network.outer
        mean += 0.1 * (slopes - mean)
        square += 0.01 * (slopes * slopes - square)
        rate = _RATE * min(step / 20, 1) * (1 - step / (steps + 1))
        weights.reshape(-1, _UNITS)[:, 1:] *= 1 - rate * _DECAY
        weights -= rate / (1 - 0.9**step) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-4)


def _network(weights: Floats) -> Network:
    """Views of one array."""
    return Network(weights[:-_UNITS].reshape(-1, _UNITS), weights[-_UNITS:])


@compiled
def _softmax(units: Floats, outer: Floats, bounds: Ints, odds: Floats) -> None:
    """Rectify the `units` in place, and fill in each row's probability within its question."""
    for row in range(len(units)):
        score, first = np.float32(0), units[row, 0]
        for unit in range(_UNITS):
            units[row, unit] = max(units[row, unit], np.float32(0))
            score += units[row, unit] * outer[unit]
        score += min(first, np.float32(0))
        # The limits keep clear of overflow, and of subnormal numbers, which multiply slowly.
        odds[row] = np.exp(min(max(score, np.float32(-20)), np.float32(30)))
    for question in range(len(bounds) - 1):
        total = np.float32(1)
        for row in range(bounds[question], bounds[question + 1]):
            total += odds[row]
        for row in range(bounds[question], bounds[question + 1]):
            odds[row] /= total
