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
from coterie.prediction.features import FEATURES, Features

_HIDDEN, _CONSTANT = 16, FEATURES.index("constant")
_PRIOR = {"here": 0.5, "just_heard_here": 1.5, "ever": 1, "at_slot": 1, "at_weekly_slot": 1}
_QUESTIONS_A_STEP, _MOST_STEPS, _MOST_ROUNDS = 128, 800, 8
_RATE, _DECAY, _SPREAD = 0.015, 0.4, 2.5
# A product of matrices may round a row by its position, unless all have one size that tiles well.
_ROWS_AT_ONCE = 192


class Network(NamedTuple):
    direct: Floats
    """By feature."""
    inner: Floats
    """By feature and hidden unit."""
    outer: Floats
    """By hidden unit."""


def untrained() -> Network:
    """With no past to fit, a user is taken to stay put or keep to habit."""
    network = _network(np.zeros((len(FEATURES) + 1) * (_HIDDEN + 1) - 1, np.float32))
    network.direct[[FEATURES.index(name) for name in _PRIOR]] = list(_PRIOR.values())
    return network


def probabilities(found: Features, network: Network) -> Floats:
    """Each candidate's. They depend on its own question alone, not on those asked with it."""
    count = len(found.values)
    whole, scores = count - count % _ROWS_AT_ONCE, []
    rest = np.zeros((_ROWS_AT_ONCE, len(FEATURES)), np.float32)
    rest[: count - whole] = found.values[whole:]
    for values in (found.values[:whole], rest):
        blocks = values.reshape(-1, _ROWS_AT_ONCE, len(FEATURES))
        scores.append(_forward(blocks, network)[1].ravel())
    return _softmax(np.concatenate(scores)[:count], found.bounds)


def fit(found: Features, actual: Ints, seed: int) -> Network:
    """The network that best explains each question's `actual` place, by Adam with weight decay.

    It starts from `untrained`, and moves little from there while questions are few.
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

    direct = untrained().direct / np.float32(_SPREAD)
    direct[_CONSTANT] += centre @ direct
    inner = random.normal(0, 0.5 / len(FEATURES) ** 0.5, len(FEATURES) * _HIDDEN)
    weights = np.concatenate([direct, inner, random.normal(0, 0.05, _HIDDEN)], dtype=np.float32)
    _descend(weights, values, right, bounds)

    network = _network(weights)
    for own in (network.direct, network.inner):
        own[_CONSTANT] -= centre @ own
        own *= _SPREAD
    return network


def _descend(weights: Floats, values: Floats, right: Floats, bounds: Ints) -> None:
    slopes, mean, square = np.zeros((3, len(weights)), np.float32)
    network, slope = _network(weights), _network(slopes)
    firsts = range(0, len(bounds) - 1, _QUESTIONS_A_STEP)
    steps = min(_MOST_ROUNDS * len(firsts), _MOST_STEPS)
    for step in range(1, steps + 1):
        own = bounds[firsts[step % len(firsts)] :][: _QUESTIONS_A_STEP + 1]
        some = values[own[0] : own[-1]]
        hidden, scores = _forward(some, network)
        errors = _softmax(scores, own - own[0]) - right[own[0] : own[-1]]
        slope.direct[:], slope.outer[:] = errors @ some, errors @ hidden
        slope.inner[:] = some.T @ ((hidden > 0) * errors[:, None]) * network.outer
        mean += 0.1 * (slopes - mean)
        square += 0.01 * (slopes * slopes - square)
        rate = _RATE * min(step / 20, 1) * (1 - step / (steps + 1))
        weights[len(FEATURES) :] *= 1 - rate * _DECAY
        weights -= rate / (1 - 0.9**step) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-4)


def _network(weights: Floats) -> Network:
    """Views of one array."""
    direct, inner, outer = np.split(weights, [len(FEATURES), len(weights) - _HIDDEN])
    return Network(direct, inner.reshape(-1, _HIDDEN), outer)


def _forward(values: Floats, network: Network) -> tuple[Floats, Floats]:
    hidden = values @ network.inner
    np.maximum(hidden, 0, out=hidden)
    return hidden, hidden @ network.outer + values @ network.direct


@compiled
def _softmax(scores: Floats, bounds: Ints) -> Floats:
    """In place."""
    for question in range(len(bounds) - 1):
        total = np.float32(1)
        for row in range(bounds[question], bounds[question + 1]):
            # The limits keep clear of overflow, and of subnormal numbers, which multiply slowly.
            scores[row] = np.exp(min(max(scores[row], np.float32(-20)), np.float32(30)))
            total += scores[row]
        for row in range(bounds[question], bounds[question + 1]):
            scores[row] /= total
    return scores
