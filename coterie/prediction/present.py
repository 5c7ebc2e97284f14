"""Predictions for the slot in progress and the next few."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from itertools import pairwise
from typing import TypeVar

import numpy as np

from coterie.collector import collector_paused
from coterie.localtime import instant, unix_second
from coterie.numerics.arrays import Ints
from coterie.places.stays import UNDEFINED
from coterie.prediction.baselines import BASELINES
from coterie.prediction.model import Answers
from coterie.prediction.predictor import Predictor
from coterie.prediction.questions import LEADS, questions
from coterie.prediction.records import AreaGuess, Forecast, Guess, Prediction

T = TypeVar("T")


@collector_paused()
def predictions_at(
    levels: Sequence[Predictor], now: int, users: Ints, names: Sequence[str], timezone: str
) -> list[Prediction]:
    """For the slot that holds local time `now`. Those of `users` who have none are left out.

    `levels` are by place and by area, or just one where each place is an area.
    """
    line = levels[0].line
    current = int(np.searchsorted(line.starts, now, "right")) - 1
    found = [_answers(level, users, current) for level in levels]

    @cache
    def start(local: int) -> datetime:
        return instant(unix_second(local, timezone))

    starts = [start(int(line.starts[current + lead])) for lead in LEADS[1:]]
    places = _guesses(Guess, found[0], levels[0].names)
    areas = _guesses(AreaGuess, found[-1], levels[-1].names)
    simple = (own.T for own in found[0][0].baselines[..., 0])
    baselines = zip(*(_by_row(_named(own, levels[0].names), own) for own in simple), strict=True)
    mates = levels[0].mates.users[users]
    heard = np.max([own[0].heard_in[:, 0] for own in found], axis=0)
    ends = np.where(heard < 0, -1, line.starts[heard] + line.slot).tolist()
    rows = users.tolist(), places, areas, baselines, _by_row(_named(mates, names), mates), ends
    return [
        Prediction(
            names[user],
            by_place[0],
            list(map(Forecast, starts, by_place[1:], by_area[1:])),
            dict(zip(BASELINES, others, strict=True)),
            own_mates,
            by_area[0],
            None if end < 0 else start(end),
        )
        for user, by_place, by_area, others, own_mates, end in zip(*rows, strict=True)
        if any(by_place) or any(by_area)
    ]


def _answers(level: Predictor, users: Ints, current: int) -> list[Answers]:
    """For each day that the next slots fall on. Their questions are in order of lead."""
    leads = np.array(LEADS)
    days = level.line.day[current + leads]
    parts = (leads[days == day] for day in np.unique(days))
    return [level.answers(users, questions(current + own, own)) for own in parts]


def _guesses(
    kind: Callable[[str, float], T], found: list[Answers], names: Sequence[str]
) -> list[list[list[T]]]:
    """By user and lead."""
    places, odds = (
        np.moveaxis(np.concatenate(parts, axis=2), 0, 2).reshape(-1, len(parts[0]))
        for parts in zip(*((own.places, own.thousandths) for own in found), strict=True)
    )
    guesses = map(kind, _named(places, names), (odds[places != UNDEFINED] / 1000).tolist())
    rows = _by_row(list(guesses), places)
    return [rows[first : first + len(LEADS)] for first in range(0, len(rows), len(LEADS))]


def _named(table: Ints, names: Sequence[str]) -> list[str]:
    return list(map(names.__getitem__, table[table != UNDEFINED].tolist()))


def _by_row(values: list[T], table: Ints) -> list[list[T]]:
    """Cut up a value for each of the table's defined cells."""
    bounds = [0, *(table != UNDEFINED).sum(axis=1).cumsum().tolist()]
    return [values[first:stop] for first, stop in pairwise(bounds)]
