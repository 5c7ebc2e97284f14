"""Naive Bayes from the time and group-mates' places (Nguyen et al. 2017, section 5.2)."""

import numpy as np

from coterie.methods.arrays import Bools, Floats, Ints
from coterie.methods.stays import UNDEFINED


def naive_bayes(visited: Floats, features: Ints, queries: Ints, learned: Bools) -> Floats:
    """The probability of each of a user's places, a row for each query.

    `visited` has a row for each slot, with a 1 in the column of its place. `features` has a row of
    values for each feature, and `queries` the same for the slots asked about. `learned` says, for
    each query, which slots it may learn from: those before it, when online.

    An undefined value is skipped, in learning and in a query. Smoothing is Laplace's, over the
    values that a feature has had, the query's included. A place not yet visited has probability 0.
    """
    prior = learned @ visited
    scores = np.zeros(prior.shape)
    for values, query in zip(features, queries, strict=True):
        if not (asked := query != UNDEFINED).any():
            continue
        defined = learned[asked] & (values != UNDEFINED)
        matches = (defined & (values == query[asked, None])) @ visited
        kinds = _distinct(values, defined) + ~matches.any(axis=1)
        scores[asked] += np.log((matches + 1.0) / (defined @ visited + kinds[:, None]))
    scores[prior == 0] = -np.inf
    odds = prior * np.exp(scores - scores.max(axis=1, initial=-1e300, keepdims=True))
    return np.asarray(odds / np.maximum(odds.sum(axis=1, keepdims=True), 1e-300))


def _distinct(values: Ints, chosen: Bools) -> Ints:
    if not len(values):
        return np.zeros(len(chosen), int)
    order = np.argsort(values, kind="stable")
    starts = np.flatnonzero(np.diff(values[order], prepend=UNDEFINED - 1))
    return np.asarray(np.logical_or.reduceat(chosen[:, order], starts, axis=1).sum(axis=1))
