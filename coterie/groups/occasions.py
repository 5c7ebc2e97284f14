"""What a thin window holds beyond how often each pair met: when they did, and in what company.

A meeting in class says more about a group than one at lunch, and a tête-à-tête more than a crowd.
Given first groups, each kind of occasion is weighed by how much more often its meetings fall within
a group than chance would have it. Shared visits are weighed apart from sightings, so a tower
that covers everyone counts for nothing, and a team's room for much.
"""

from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import logit

from coterie.durations import DAY
from coterie.numerics.arrays import NOISE, Bools, Encounters, Floats, Ints, Matrix, matrix
from coterie.window.day import WindowDay
from coterie.window.persistence import meetings
from coterie.window.window import Window

_MOST_MEETINGS_A_USER, _MOST_MEETINGS, _MOST_USER_DAYS = 400, 1_000_000, 20_000
_PRIOR_MEETINGS = 8
_LEAST_WEIGHT, _LEAST_ODDS_OF_A_VISIT = 0.05, 2
_TIMES_CHANCE, _STANDARD_ERRORS = 1.25, 4


def is_thin(window: Window) -> bool:
    """Whether there are so few meetings that their occasions can matter, and are quick to weigh."""
    users, met = len(window.names), window.persistence().data.sum()
    few = met <= min(_MOST_MEETINGS_A_USER * users, _MOST_MEETINGS)
    return bool(few and 0 < users * len(window.days) <= _MOST_USER_DAYS)


def _without_scanners(one: WindowDay) -> WindowDay:
    """The day as if no one were known to scan, so that everyone's shared visits count."""
    day = copy(one.day)
    day.scanned = np.zeros_like(day.scanned)
    return replace(one, day=day)


@lru_cache(maxsize=1)
def thin_occasions(window: Window) -> "Occasions | None":
    """The window's meetings, if it is thin and has any."""
    return own if is_thin(window) and len((own := Occasions.of(window)).low) else None


@dataclass(frozen=True)
class Occasions:
    """A window's meetings as parallel arrays. Intervals are numbered through all its days."""

    users: int
    low: Ints
    high: Ints
    day: Ints
    interval: Ints
    sighted: Bools
    """False for a shared visit of two who did not sight each other."""

    @classmethod
    def of(cls, window: Window) -> Self:
        users, per_day = len(window.names), DAY // window.settings.interval + 1

        def codes(days: list[Encounters]) -> Ints:
            met = (meetings(cells, users) for cells in days)
            return np.concatenate(
                [
                    ((day * per_day + interval) * users + low) * users + high
                    for day, (low, high, interval) in enumerate(met)
                ]
            )

        days = window.days.values()
        scans = codes([one.encounters() for one in days])
        visits = (
            codes([_without_scanners(one).company() for one in days])
            if window.places
            else scans[:0]
        )
        every = np.append(scans, visits[~np.isin(visits, scans)])
        interval, pair = np.divmod(every, users**2)
        sighted = np.arange(len(every)) < len(scans)
        return cls(users, *np.divmod(pair, users), interval // per_day, interval, sighted)

    def sightings(self) -> Matrix:
        """Each pair's meetings by scans alone."""
        return self._ties(self.sighted.astype(float))

    def weighed(self, labels: Ints) -> Matrix:
        """Each pair's meetings by what they say of these groups. Sightings average 1."""
        weight = np.zeros(len(self.low))
        if (own := self.sighted).any():
            weight[own] = np.maximum(self._log_odds(own, labels), _LEAST_WEIGHT)
        if (own := ~self.sighted).any():
            # Visits are so many that faint ones would add up to noise.
            odds = self._log_odds(own, labels)
            weight[own] = np.where(odds > np.log(_LEAST_ODDS_OF_A_VISIT), odds, 0)
        usual = weight[self.sighted if self.sighted.any() else weight > 0]
        return self._ties(weight / usual.mean() if len(usual) else weight)

    def recur(self) -> bool:
        """Whether pairs meet again on other days far more than people who mix at random would."""
        pair = np.unique((self.low * self.users + self.high) * (self.day.max() + 1) + self.day)
        pair, days = np.unique(pair // (self.day.max() + 1), return_counts=True)
        strength = np.bincount(np.concatenate(np.divmod(pair, self.users)), np.tile(days, 2))
        by_chance = ((strength**2).sum() / strength.sum()) ** 2 / 4
        most = _TIMES_CHANCE * by_chance + _STANDARD_ERRORS * np.sqrt(by_chance + 1)
        return bool((days * (days - 1)).sum() / 2 > most)

    def _log_odds(self, own: Bools, labels: Ints) -> Floats:
        """Of these meetings being within a group, over chance, by their interval and company."""
        interval, ends = self.interval[own], np.array([self.low[own], self.high[own]])
        placed = (labels[ends] != NOISE).all(axis=0)
        within = placed & np.equal(*labels[ends])
        strength = np.bincount(ends[:, placed].ravel(), minlength=self.users).astype(float)
        alone = (strength**2).sum()
        same = (np.bincount(labels + 1, strength) ** 2).sum() - alone
        by_chance = (same + 1) / (strength.sum() ** 2 - alone + 2)
        _, present, met = np.unique(interval * self.users + ends, False, True, True)
        company = np.log2(met[present.reshape(ends.shape)].prod(axis=0)).astype(int)
        usual = (within.sum() + 1) / (placed.sum() + 2)

        def of_kind(kind: Ints) -> Floats:
            inside = np.bincount(kind, within) + _PRIOR_MEETINGS * usual
            return np.asarray(logit(inside / (np.bincount(kind, placed) + _PRIOR_MEETINGS))[kind])

        return np.asarray(of_kind(interval) + of_kind(company) - logit(usual) - logit(by_chance))

    def _ties(self, weight: Floats) -> Matrix:
        own = weight > 0
        upper = matrix(self.low[own], self.high[own], weight[own], (self.users, self.users))
        return sparse.csr_array(upper + upper.T)
