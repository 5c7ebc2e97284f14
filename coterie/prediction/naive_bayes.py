"""Naive Bayes from the time and group-mates' places (Nguyen et al. 2017, section 5.2).

A user is at place 0 whenever their mate is at 7, and at place 1 whenever the mate is at 8. Given
four such slots, and the mate at 8 in the fifth:

>>> places, mate = np.int32([0, 1, 0, 1, UNDEFINED]), np.int32([[7, 8, 7, 8, 8]])
>>> naive_bayes(places, 2, mate, np.array([4]), np.array([3]), np.array([1])).round(2).tolist()
[[0.25, 0.75]]
"""

from typing import NamedTuple

import numpy as np

from coterie.numerics.arrays import Floats, Ints
from coterie.numerics.fused import allocating_step, fused, step
from coterie.places.stays import UNDEFINED

_FEATURES_BETWEEN_SCALINGS = 16


class JointCounts(NamedTuple):
    """One user's online learner: how often each feature had each value, with them at each place."""

    row_of: Ints
    """By feature and value, its row. Row 0 stays empty, and stands for a value not yet seen."""
    rows: Floats
    """By row and place."""
    keys: Ints
    """The feature and value of each row, as one number. The first says how many rows there are."""
    totals: Floats
    """By feature and place."""
    kinds: Ints
    """How many values each feature has had."""


@allocating_step
def new_counts(row_of: Ints, places: int, slots: int) -> JointCounts:
    """`row_of` is all zeros. It is large, so users take turns with one: see `release_rows`."""
    features, values = row_of.shape
    most = features * min(values, slots) + 1
    rows, keys = np.empty((most, places), np.float32), np.empty(most, np.int32)
    for place in range(places):
        rows[0, place] = 0
    keys[0] = 1
    totals = np.zeros((features, places), np.float32)
    return JointCounts(row_of, rows, keys, totals, np.zeros(features, np.int32))


@step
def release_rows(counts: JointCounts) -> None:
    """Make `row_of` all zeros again."""
    for row in range(1, counts.keys[0]):
        value, feature = divmod(counts.keys[row], len(counts.kinds))
        counts.row_of[feature, value] = 0


@step
def add_count(counts: JointCounts, feature: int, value: int, place: int, amount: int) -> None:
    """Count so many slots in which the feature had this value, and the user was at this place."""
    row = counts.row_of[feature, value]
    if not row:
        row = counts.row_of[feature, value] = counts.keys[0]
        counts.keys[row] = value * len(counts.kinds) + feature
        counts.keys[0] += 1
        counts.kinds[feature] += 1
        for other in range(counts.rows.shape[1]):
            counts.rows[row, other] = 0
    counts.rows[row, place] += np.float32(amount)
    counts.totals[feature, place] += np.float32(amount)


@step
def learn_feature(
    counts: JointCounts, feature: int, values: Ints, actual: Ints, first: int, stop: int
) -> None:
    """Count the slots from `first` up to `stop`, given each one's value and place."""
    while first < stop:
        value, place, end = values[first], actual[first], first + 1
        while end < stop and values[end] == value and actual[end] == place:
            end += 1
        if value != UNDEFINED and place != UNDEFINED:
            add_count(counts, feature, value, place, end - first)
        first = end


@step
def weigh(counts: JointCounts, feature: int, value: int, odds: Floats) -> None:
    """Multiply each place's odds by the likelihood of this value there."""
    if value != UNDEFINED:
        row = counts.row_of[feature, value]
        seen, totals = counts.rows[row], counts.totals[feature]
        smoothing = float(counts.kinds[feature] + (row == 0))
        for place in range(len(odds)):
            odds[place] *= (seen[place] + 1.0) / (totals[place] + smoothing)
    if (feature + 1) % _FEATURES_BETWEEN_SCALINGS == 0:
        normalise(odds)


@step
def normalise(odds: Floats) -> None:
    """Scale the odds so that they add up to 1, unless all are 0."""
    total = 1e-300
    for place in range(len(odds)):
        total += odds[place]
    scale = 1 / total
    for place in range(len(odds)):
        odds[place] *= scale


def naive_bayes(
    actual: Ints, places: int, features: Ints, asked: Ints, known: Ints, given: Ints
) -> Floats:
    """The probability of each of a user's `places`, a row for each slot that is `asked` about.

    `actual` has the place of each slot, and `features` a row of values for each feature. A query
    is `given` the first so many features, and learns from the slots up to `known`, which never
    falls. So one call answers as an online learner would have at every step.

    An undefined place or value is skipped. Smoothing is Laplace's, over the values that a feature
    has had, the query's included. A place not yet visited has probability 0.
    """
    row_of = np.zeros((len(features), features.max(initial=0) + 1), np.int32)
    return _online(actual, places, features, asked, known, given, row_of)


@fused
def _online(
    actual: Ints, places: int, features: Ints, asked: Ints, known: Ints, given: Ints, row_of: Ints
) -> Floats:
    counts, learned = new_counts(row_of, places, len(actual)), 0
    odds, visits = np.empty((len(asked), places)), np.zeros(places)
    for query in range(len(asked)):
        stop = known[query] + 1
        for slot in range(learned, stop):
            if actual[slot] != UNDEFINED:
                visits[actual[slot]] += 1
        own = odds[query]
        for place in range(places):
            own[place] = visits[place]
        for feature in range(len(features)):
            learn_feature(counts, feature, features[feature], actual, learned, stop)
            if feature < given[query]:
                weigh(counts, feature, features[feature, asked[query]], own)
        normalise(own)
        learned = stop
    return odds
