"""Naive Bayes from the time and group-mates' places (Nguyen et al. 2017, section 5.2)."""

import numpy as np

from coterie.methods.arrays import Floats, Ints
from coterie.methods.stays import UNDEFINED


def naive_bayes(visited: Floats, features: Ints, queries: Ints, learned: Ints) -> Floats:
    """The probability of each of a user's places, a row for each query.

    `visited` has a row for each slot, with a 1 in the column of its place. `features` has a row of
    values for each feature, and `queries` the same for the slots asked about. Each query learns
    from the first `learned` slots. The counts are running sums, so one call answers as an online
    learner would have at every step.

    An undefined value is skipped, in learning and in a query. Smoothing is Laplace's, over the
    values that a feature has had, the query's included. A place not yet visited has probability 0.
    """
    slots = len(visited)
    prior = _running(visited)[learned]
    scores = np.zeros(prior.shape)
    for values, query in zip(features.astype(np.int64), queries.astype(np.int64), strict=True):
        if not len(asked := np.flatnonzero(query != UNDEFINED)):
            continue
        # In order of value, the slots that match a query are one stretch.
        order, known = np.argsort(values, kind="stable"), learned[asked]
        keys, counts = values[order] * slots + order, _running(visited[order])
        starts = np.stack([query[asked], np.full(len(asked), UNDEFINED)]) * slots
        matches, undefined = (
            counts[np.searchsorted(keys, starts + known)] - counts[np.searchsorted(keys, starts)]
        )
        firsts = np.sort(order[np.diff(values[order], prepend=UNDEFINED) > 0])
        kinds = np.searchsorted(firsts, known) + ~matches.any(axis=1)
        scores[asked] += np.log((matches + 1) / (prior[asked] - undefined + kinds[:, None]))
    scores[prior == 0] = -np.inf
    odds = prior * np.exp(scores - scores.max(axis=1, initial=-1e300, keepdims=True))
    return np.asarray(odds / np.maximum(odds.sum(axis=1, keepdims=True), 1e-300))


def _running(rows: Floats) -> Floats:
    sums = np.zeros((len(rows) + 1, rows.shape[1]), np.float32)
    np.cumsum(rows, axis=0, out=sums[1:])
    return sums
