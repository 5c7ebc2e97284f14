"""A simulated town whose phones choose among masts by signal strength.

It shares nothing with the campus: people sit at points in a plane, signals fade slowly, and a phone
changes mast only for one that is clearly stronger. Overlap between sites comes from the geometry.
"""

import numpy as np
import polars as pl

from samples import MONDAY

MINUTES = 1440
_APART, _ACROSS = 100, 40
_FADING_DB, _MEMORY, _MARGIN_DB = 7, 0.85, 3


class Town:
    """Teams have a site each, and live mixed in others. The first team also visits a depot.

    It walks there and back four times a day, as nurses do between two wards.
    """

    def __init__(self, masts, days, seed=0, teams=5, size=6, homes=6):
        self.random = random = np.random.default_rng(seed)
        self.names = np.array([f"p{number:02}" for number in range(teams * size)])
        self.teams = self.names.reshape(teams, size).tolist()
        self.sites = [f"work{n}" for n in range(teams)] + [f"home{n}" for n in range(homes)]
        self.sites.append("depot")
        plots = random.permutation(len(self.sites))
        self._centres = np.stack(np.divmod(plots, 4), axis=1) * _APART
        self._masts = np.repeat(self._centres, masts, axis=0) + self._spread(masts * len(plots))
        self.masts = np.array([f"{site}:{n}" for site in self.sites for n in range(masts)])
        team, minute = np.arange(teams * size) // size, np.arange(MINUTES)[:, None]
        home, where = teams + np.arange(teams * size) % homes, []
        for _ in range(days):
            start, end = random.normal([[510], [1020]], 25, (2, len(team)))
            site = np.where((minute >= start) & (minute < end), team, home)
            leaves = np.arange(570, 960, 110)[:, None, None] + random.integers(
                0, 60, (4, 1, len(team))
            )
            away = ((minute >= leaves) & (minute < leaves + 20)).any(axis=0) & (team == 0)
            where.append(np.where(away, len(self.sites) - 1, site))
        self.where = np.concatenate(where)

    def log(self, every=None, where=None, suffix=""):
        """Each change of mast, and the mast `every` so many minutes."""
        where = self.where if where is None else where
        people = np.arange(len(self.names))
        seats = self._centres[:, None] + self._spread(len(self.sites), len(people))
        distance = np.linalg.norm(seats[:, :, None] - self._masts, axis=-1)
        strength = -35 * np.log10(np.hypot(distance, 15))
        fading, mast = np.zeros(strength.shape[1:]), np.zeros(len(people), int)
        held = np.empty(where.shape, int)
        for minute, sites in enumerate(where):
            gust = self.random.normal(0, _FADING_DB * np.sqrt(1 - _MEMORY**2), fading.shape)
            fading = _MEMORY * fading + gust
            signal = strength[sites, people] + fading
            better = signal.max(axis=1) > signal[people, mast] + _MARGIN_DB
            held[minute] = mast = np.where(better, signal.argmax(axis=1), mast)
        logged = np.diff(held, axis=0, prepend=-1) != 0
        logged[:: every or len(held)] = True
        minute, person = np.nonzero(logged)
        return pl.DataFrame(
            {
                "time": MONDAY + 60 * minute + person,
                "user": np.char.add(self.names, suffix)[person],
                "place": self.masts[held[minute, person]],
            }
        )

    def _spread(self, *shape):
        return self.random.uniform(-_ACROSS / 2, _ACROSS / 2, (*shape, 2))
