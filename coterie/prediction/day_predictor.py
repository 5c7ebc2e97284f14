"""Predicts the slots of a window's last day. The workers and `evaluate` both do it through here.

A prediction depends only on the window's events before its cut-off, and on the groups of the day
before. So there is no model to save: it follows from the stored window, after a restart or a
change of group alike.
"""

from collections.abc import Sequence

import numpy as np

from coterie.groups.records import Group
from coterie.localtime import unix_second
from coterie.prediction.mates import group_mates
from coterie.prediction.predictor import Predictor
from coterie.prediction.present import predictions_at
from coterie.prediction.questions import FARTHEST, every_lead
from coterie.prediction.records import Prediction
from coterie.prediction.scored_day import NOTHING_SCORED, Outcomes, ScoredDay
from coterie.window.window import Window


class DayPredictor:
    """Predicts and scores one day, given the window that ends on it and the day before's groups."""

    def __init__(self, window: Window, groups: Sequence[Group], day: int) -> None:
        self._names, self._settings, self._day = window.names, window.settings, day
        mates, seed = group_mates(window.names, [g.members for g in groups]), window.settings.seed
        dawn = window.at_dawn
        self._levels = [
            Predictor(level.timeline(day, beyond=FARTHEST), level.places, mates, day, seed)
            for level in dict.fromkeys((dawn, dawn.by_area))
        ]

    def scored(self, until: int, users: slice = slice(None)) -> ScoredDay:
        """Each prediction for a counted slot that ended by local time `until`, and its outcome.

        Slices of the users add up to the whole.
        """
        line, zone = self._levels[0].line, self._settings.timezone
        closed = (line.day == self._day) & (line.starts + line.slot <= until)
        columns, chosen = np.flatnonzero(closed & line.counted), np.arange(len(self._names))[users]
        if not (len(columns) and len(chosen)):
            return NOTHING_SCORED
        asked = every_lead(columns)
        starts = [unix_second(start, zone) for start in line.starts[asked.column].tolist()]
        levels = [Outcomes(one.names, one.outcomes(chosen, asked)) for one in self._levels]
        return ScoredDay(self._names[users], np.array(starts), asked.lead, line.slot, levels)

    def present(self, now: int) -> list[Prediction]:
        """Each user's prediction for the slot that holds local time `now`, and the next few."""
        everyone = np.arange(len(self._names))
        return predictions_at(self._levels, now, everyone, self._names, self._settings.timezone)
