"""Naive Bayes from the time and group-mates' places (Nguyen et al. 2017, section 5.2)."""

import numpy as np

from coterie.methods.arrays import Floats, Ints
from coterie.methods.stays import UNDEFINED


def naive_bayes(places: Ints, features: Ints, query: Ints) -> tuple[Ints, Floats]:
    """The user's known places and the probability of each, given the features in `query`.

    `places` is the user's place in each past slot, and `features` has a row of values for each
    feature. An undefined value is skipped, both in the past and in the query. Smoothing is
    Laplace's, over the values that a feature has had, the query's included.
    """
    known = places != UNDEFINED
    classes, label, prior = np.unique(places[known], return_inverse=True, return_counts=True)
    scores = np.log(prior)
    for values, value in zip(features[:, known], query, strict=True):
        if value != UNDEFINED:
            defined = values != UNDEFINED
            matches = np.bincount(label[values == value], minlength=len(classes))
            totals = np.bincount(label[defined], minlength=len(classes))
            kinds = len(np.unique(values[defined])) + (not matches.any())
            scores += np.log((matches + 1) / (totals + kinds))
    odds = np.exp(scores - scores.max(initial=-np.inf))
    return classes, odds / odds.sum()
