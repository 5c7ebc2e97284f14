"""Forecasts how many people each area will have in the next slots, with 90% intervals.

One weighted regression for each lead serves all areas. It mixes who is there now with what is usual
then: on that weekday, and on recent days of that kind. The intervals come from its own errors on
earlier days, among forecasts of about the same size.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from coterie.numerics.arrays import Bools, Floats, Ints

LEADS, LEVEL = 6, 0.9
DAYS_USED = 56
LEAST_DAYS = 2
"""Of those before the forecast's: one to say what is usual, and one to learn how far that holds."""
_DAYS_LEARNED_FROM, _AREAS_LEARNED_FROM = 14, 200
_WEEKLY_MEMORY, _DAILY_MEMORY = 0.7, 0.8
_SIZES = np.array([0.5, *(1.5 * 2.0 ** np.arange(16))])
_FEWEST_ERRORS = 100


@dataclass(frozen=True, eq=False)
class Series:
    """Head counts by area, day and slot, over days that follow one another."""

    weekdays: Ints
    """Of each day. Monday is 0."""
    people: Floats
    closing: Floats
    """Those who were there at the slot's very end."""
    known: Bools
    """By day and slot: whether it counts, and has data or is yet to come."""

    @property
    def per_day(self) -> int:
        return int(self.known.shape[1])

    def only(self, areas: Ints) -> Self:
        return type(self)(self.weekdays, self.people[areas], self.closing[areas], self.known)

    def features(self, area: Ints, column: Ints, lead: int) -> Floats:
        """A row for each forecast of this area, made when this column has just closed."""
        cell = area * self.known.size + column
        now, closing = self.people.take(cell), self.closing.take(cell)
        columns = [now, closing, self.people.take(cell - 1)]
        for usual, usual_closing in self._usual:
            then, before = usual.take(cell + lead), usual_closing.take(cell)
            staying = np.minimum((then + 0.2) / (before + 0.2), 1)
            columns += [then, before, closing * staying, np.maximum(then - before, 0)]
        return np.stack(columns, axis=1)

    @cached_property
    def _usual(self) -> list[tuple[Floats, Floats]]:
        """Fading means over earlier days: of the same weekday, and of workdays or weekends."""
        days, on = np.arange(len(self.known)), self.weekdays
        earlier = (days[:, None] > days) & self.known.any(axis=1)
        weights, fallback = [], earlier * 1e-6
        for kind, memory in ((on >= 5, _DAILY_MEMORY), (on, _WEEKLY_MEMORY)):
            alike = earlier & (kind[:, None] == kind)
            own = alike * memory ** np.cumsum(alike[:, ::-1], axis=1)[:, ::-1] + fallback
            own /= np.maximum(own.sum(axis=1, keepdims=True), 1e-12)
            weights.append(own.astype(np.float32))
            fallback = own * 1e-6
        return [(own @ self.people, own @ self.closing) for own in weights]


@dataclass(frozen=True, eq=False)
class Forecaster:
    """For each lead from 1: the regression's weights, and the margin for each size of forecast."""

    weights: list[Floats]
    margins: list[Floats]

    @property
    def leads(self) -> range:
        return range(1, len(self.weights) + 1)

    @classmethod
    def fitted(cls, series: Series, day: int) -> Self | None:
        """Learn from the days before this one of the series. None if they are too few."""
        days = np.flatnonzero(series.known[:day].any(axis=1))
        totals = series.people[:, :day].sum(axis=(1, 2))
        busiest = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
        if len(days) < LEAST_DAYS or not len(busiest):
            return None
        series = series.only(busiest[:: -(-len(busiest) // _AREAS_LEARNED_FROM)])
        known, stop = series.known.ravel(), day * series.per_day
        first = days[1:][-_DAYS_LEARNED_FROM:][0] * series.per_day
        weights, margins = [], []
        for lead in range(1, min(LEADS, series.per_day) + 1):
            columns = np.arange(first - lead, stop - lead)
            columns = columns[known[columns + lead] & (columns > 0)]
            area, column = np.divmod(np.arange(len(series.people) * len(columns)), len(columns))
            features = series.features(area, columns[column], lead)
            actual = series.people.take(area * known.size + columns[column] + lead)
            # Most areas are empty for most of the time, which teaches nothing.
            rows = np.flatnonzero(features @ np.ones(features.shape[1], np.float32) >= 0.5)
            features, actual = features[rows].astype(float), actual[rows]
            weights.append(_regression(features, actual))
            margins.append(_margins(np.maximum(features @ weights[-1], 0), actual))
        return cls(weights, margins)

    def forecast(self, series: Series, area: Ints, column: Ints, lead: int) -> Ints:
        """Three rows, for `lead` slots after each column: the people, and the least and most."""
        expected = np.maximum(series.features(area, column, lead) @ self.weights[lead - 1], 0)
        root, margin = _root(expected), self.margins[lead - 1][np.searchsorted(_SIZES, expected)]
        people = np.rint(expected)
        low = np.ceil(np.maximum(root - margin, 0) ** 2 - 3 / 8)
        high = np.floor((root + margin) ** 2 - 3 / 8)
        return np.array([people, np.minimum(low, people), np.maximum(high, people)]).astype(int)


def _regression(features: Floats, actual: Floats) -> Floats:
    """Huber's, by reweighted least squares, so that one cancelled lecture does not sway it."""
    # A count's variance grows with its size.
    spread = np.sqrt(1 + features.max(axis=1))
    errors = np.zeros(len(actual))
    for _ in range(3):
        weighted = features.T / (spread * np.maximum(errors, spread / 4))
        weights = np.linalg.solve(weighted @ features + np.eye(len(weighted)), weighted @ actual)
        errors = np.abs(actual - features @ weights)
    return weights


def _margins(expected: Floats, actual: Floats) -> Floats:
    """For each size, the error in roots that LEVEL of the forecasts nearest that size keep to."""
    errors, size = np.abs(_root(actual) - _root(expected)), np.searchsorted(_SIZES, expected)
    # Forecasts of no one are many and easy, and would make the others look sure.
    errors, size, margins = errors[size > 0], size[size > 0], np.ones(len(_SIZES) + 1)
    for own in range(len(margins) if len(size) else 0):
        steps = np.abs(size - own)
        enough = np.searchsorted(np.cumsum(np.bincount(steps)), _FEWEST_ERRORS)
        margins[own] = np.quantile(errors[steps <= enough], LEVEL, method="higher")
    return margins


def _root(count: Floats) -> Floats:
    """Anscombe's transform, under which counts of all sizes vary about alike."""
    return np.sqrt(count + 3 / 8)
