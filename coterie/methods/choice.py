"""Weighs the clues: a conditional logit over a user's candidate places, and "somewhere else".

It is fitted by maximum likelihood, which is what calibrates its probabilities.
"""

import numpy as np

from coterie.methods.arrays import Floats, Ints
from coterie.methods.clues import Clues
from coterie.methods.stays import UNDEFINED

# The clues whose worth depends most on the context: here, last place, and three of the habits.
_IN_CONTEXT = [0, 1, 5, 6, 7, 14]
_PULL_TO_PRIOR, _LONGEST_STEP, _MOST_STEPS = 2.0, 3.0, 15


def probabilities(clues: Clues, weights: Floats | None) -> Floats:
    """Of each candidate. With no weights yet, a user is taken to stay put or keep to habit."""
    design = _design(clues)
    return _softmax(design, clues.places, _prior(design) if weights is None else weights)


def fit(clues: Clues, actual: Ints) -> Floats:
    """Newton's method, with a ridge towards the prior that matters only while cases are few."""
    design, chosen = _design(clues), clues.places == actual[:, None]
    flat, prior = design.reshape(-1, design.shape[2]), _prior(design)

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = _softmax(design, clues.places, weights)
        right = np.where(chosen.any(axis=1), (odds * chosen).sum(axis=1), 1 - odds.sum(axis=1))
        penalty = _PULL_TO_PRIOR * ((weights - prior) ** 2).sum() / 2
        return float(penalty - np.log(np.maximum(right, 1e-7)).sum()), odds

    weights = prior
    value, odds = loss(weights)
    for _ in range(_MOST_STEPS):
        slope = flat.T @ (odds - chosen).ravel() + _PULL_TO_PRIOR * (weights - prior)
        means, scaled = np.einsum("nk,nkf->nf", odds, design), flat * np.sqrt(odds).reshape(-1, 1)
        curvature = scaled.T @ scaled - means.T @ means + _PULL_TO_PRIOR * np.eye(len(prior))
        step = np.linalg.solve(curvature, slope).astype(np.float32)
        if step @ slope < 0.5:
            break
        step *= min(1, _LONGEST_STEP / float(np.linalg.norm(step)))
        while (trial := loss(weights - step))[0] > value and np.abs(step).max() > 1e-3:
            step /= 2
        weights, (value, odds) = weights - step, trial
    return weights


def _design(clues: Clues) -> Floats:
    """Each clue counts once for any place, and once more for the place where the user last was."""
    evidence, (cases, candidates) = clues.evidence, clues.places.shape
    here = evidence[:, :, :1]
    in_context = evidence[:, :, _IN_CONTEXT, None] * clues.context[:, None, None, :]
    parts = evidence, evidence[:, :, 1:] * here, in_context.reshape(cases, candidates, -1)
    return np.concatenate([*parts, np.ones_like(here)], axis=-1)


def _prior(design: Floats) -> Floats:
    weights = np.zeros(design.shape[2], np.float32)
    weights[0], weights[3:6] = 2, 1
    return weights


def _softmax(design: Floats, places: Ints, weights: Floats) -> Floats:
    scores = np.where(
        places == UNDEFINED,
        -np.inf,
        (design.reshape(-1, len(weights)) @ weights).reshape(places.shape),
    )
    top = np.maximum(scores.max(axis=1, keepdims=True), 0)
    # The floor keeps clear of subnormal numbers, which are many times slower to multiply.
    odds = np.exp(np.maximum(scores - top, -30)) * (places != UNDEFINED)
    return np.asarray(odds / (odds.sum(axis=1, keepdims=True) + np.exp(-top)))
