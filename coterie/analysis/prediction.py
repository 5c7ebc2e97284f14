"""Predicts the slots of a window's last day. The workers and `evaluate` both do it through here.

A prediction depends only on the window's events before its cut-off, and on the groups of the day
before. So there is no model to save: it follows from the stored window, after a restart or a
change of group alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from coterie.analysis.grouping import one_thread
from coterie.analysis.mates import group_mates
from coterie.analysis.results import Forecast, Group, Guess, Prediction
from coterie.analysis.scoring import SCORED
from coterie.analysis.window import Window
from coterie.localtime import instant, unix_second, unix_seconds
from coterie.methods.arrays import Floats, Ints
from coterie.methods.clues import BASELINES
from coterie.methods.predictor import LEADS, Answers, Questions, answer, every_lead, learn
from coterie.methods.stays import UNDEFINED
from coterie.settings import DAY
from coterie.state.digest import day_hashes, digest_of


@dataclass
class Lessons:
    """What has been worked out for one day, kept while the days before it stay as they are."""

    inputs: str = ""
    weights: dict[int, Floats] = field(default_factory=dict)
    scored: dict[str, pl.DataFrame] = field(default_factory=dict)
    """For each closed slot, under a digest of the day up to its end."""


class DayPredictor:
    def __init__(self, window: Window, groups: Sequence[Group], day: int, lessons: Lessons) -> None:
        self._window, self._day, self._lessons = window, day, lessons
        self._line = window.timeline(day, beyond=max(LEADS))
        self._today = int(np.searchsorted(self._line.starts, day * DAY))
        members = [group.members for group in groups]
        self._mates = group_mates(window.names, members)
        earlier = {number: hashes for number, hashes in window.period.days.items() if number < day}
        inputs = digest_of([day, earlier, members, window.names])
        if lessons.inputs != inputs:
            with one_thread():
                weights = learn(self._line.until(self._today), self._mates, window.settings.seed)
            lessons.inputs, lessons.weights, lessons.scored = inputs, weights, {}

    def scored(self, until: int) -> pl.DataFrame:
        """Each prediction for a counted slot that ended by local time `until`, and its outcome."""
        line, held = self._line, self._lessons.scored
        hashes = day_hashes(self._window.visits_of(self._day), line.slot)
        digest, digests = "", {}
        for column in np.flatnonzero(
            (line.day == self._day) & (line.starts + line.slot <= until)
        ).tolist():
            digests[column] = digest = digest_of(
                [digest, hashes.get(line.starts[column] // line.slot)]
            )
        columns = np.array(
            [at for at, own in digests.items() if line.counted[at] and own not in held], int
        )
        user, position = np.nonzero(line.places[:, columns] != UNDEFINED)
        asked = every_lead(user, columns[position])
        # A forecast made before midnight would have had another day's window and groups.
        today = asked.column - asked.lead + 1 >= self._today
        fresh = self._table(Questions(*(values[today] for values in vars(asked).values())))
        held |= {digests[at]: fresh.filter(column=at).drop("column") for at in columns.tolist()}
        self._lessons.scored = {own: held[own] for own in digests.values() if own in held}
        return pl.concat([SCORED.to_frame(), *self._lessons.scored.values()])

    def present(self, now: int) -> list[Prediction]:
        """For the slot that holds local time `now`, and the next few."""
        line, names, places = self._line, self._window.names, self._window.places
        current = int(np.searchsorted(line.starts, now, "right")) - 1
        asked = every_lead(np.arange(len(names)), np.full(len(names), current))
        found = self._answers(Questions(asked.user, asked.column + asked.lead, asked.lead))
        starts = [
            instant(unix_second(int(line.starts[current + lead]), self._window.settings.timezone))
            for lead in LEADS
        ]
        guesses = [
            [
                Guess(places[place], odds)
                for place, odds in zip(*row, strict=True)
                if place != UNDEFINED
            ]
            for row in zip(
                found.places.tolist(), found.probabilities.round(3).tolist(), strict=True
            )
        ]
        return [
            Prediction(
                name,
                guesses[first],
                [Forecast(starts[lead], guesses[first + lead]) for lead in LEADS[1:]],
                {
                    model: [places[place] for place in own if place != UNDEFINED]
                    for model, own in zip(BASELINES, found.baselines[first].tolist(), strict=True)
                },
                [names[mate] for mate in mates],
            )
            for first, name, mates in zip(
                range(0, len(guesses), len(LEADS)), names, self._mates, strict=True
            )
            if any(guesses[first : first + len(LEADS)])
        ]

    def _answers(self, asked: Questions) -> Answers:
        with one_thread():
            return answer(self._line, self._today, self._mates, self._lessons.weights, asked)

    def _table(self, asked: Questions) -> pl.DataFrame:
        found, line, window = self._answers(asked), self._line, self._window
        places = pl.Series([*window.places, None], dtype=pl.String)
        choices: dict[str, Ints] = {"actual": line.places[asked.user, asked.column]}
        for model, own in zip(
            ("auto", *BASELINES), (found.places, *found.baselines.swapaxes(0, 1)), strict=True
        ):
            choices |= {f"{model}/first": own[:, 0], f"{model}/second": own[:, 1]}
        start = unix_seconds(pl.from_epoch("slot_start"), window.settings.timezone)
        return (
            pl.DataFrame(
                {
                    "user": pl.Series(window.names, dtype=pl.String)[asked.user],
                    "slot_start": line.starts[asked.column],
                    "lead": asked.lead,
                    "probability": found.probabilities[:, 0].round(3),
                    **{name: places[own] for name, own in choices.items()},
                    "column": asked.column,
                }
            )
            .with_columns(slot_start=start, cut_off=start + (1 - pl.col("lead")) * line.slot)
            .select(*SCORED.names(), "column")
            .cast(SCORED)
        )
