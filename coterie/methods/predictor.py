"""The `auto` predictor: learns its weights from the days before, and predicts one day's slots."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from coterie.methods import choice
from coterie.methods.arrays import Floats, Ints
from coterie.methods.clues import BASELINES, Clues, Enquiry
from coterie.methods.society import Crowds, followed
from coterie.methods.stays import UNDEFINED
from coterie.methods.timeline import Timeline

LEADS = (0, 1, 2, 3)
"""How many slots ahead of what is known. 0 is now, given where the others are."""
GUESSES = 3
_TRAINING_USERS, _TRAINING_CASES = 200, 2500
_QUESTIONS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Questions:
    """In order of user."""

    user: Ints
    column: Ints
    lead: Ints


@dataclass(frozen=True)
class Answers:
    places: Ints
    """The likeliest, in order, padded with UNDEFINED."""
    probabilities: Floats
    baselines: Ints


def learn(past: Timeline, mates: list[Ints], seed: int) -> dict[int, Floats]:
    """Weights for each lead, from a sample of past slots, each asked as it stood at the time."""
    random = np.random.default_rng(seed)
    cases = (past.places != UNDEFINED) & past.counted
    users = np.sort(random.permutation(np.flatnonzero(cases.any(axis=1)))[:_TRAINING_USERS])
    row, column = np.nonzero(cases[users])
    if not len(row):
        return {}
    sample = np.sort(random.permutation(len(row))[:_TRAINING_CASES])
    asked = every_lead(users[row[sample]], column[sample])
    clues = Clues.joined(list(_clues(past, mates, followed(past), asked)))
    actual = past.places[asked.user, asked.column]
    return {
        lead: choice.fit(clues[asked.lead == lead], actual[asked.lead == lead]) for lead in LEADS
    }


def every_lead(user: Ints, column: Ints) -> Questions:
    return Questions(
        np.repeat(user, len(LEADS)), np.repeat(column, len(LEADS)), np.tile(LEADS, len(user))
    )


def answer(
    line: Timeline, today: int, mates: list[Ints], weights: dict[int, Floats], asked: Questions
) -> Answers:
    """`today` is the first column of the day that is asked about."""
    places = np.full((len(asked.user), GUESSES), UNDEFINED)
    odds, baselines, first = (
        np.zeros(places.shape),
        np.zeros((len(places), len(BASELINES), 2), int),
        0,
    )
    for clues in _clues(line, mates, followed(line.until(today)), asked):
        rows = np.arange(first, first := first + len(clues.places))
        baselines[rows] = clues.baselines
        for lead in np.unique(asked.lead[rows]).tolist():
            own = asked.lead[rows] == lead
            found = choice.probabilities(clues[own], weights.get(lead))
            best = np.argsort(-found, axis=1, kind="stable")[:, :GUESSES]
            places[rows[own]] = np.take_along_axis(clues.places[own], best, 1)
            odds[rows[own]] = np.take_along_axis(found, best, 1)
    return Answers(places, odds, baselines)


def _clues(
    line: Timeline, mates: list[Ints], follows: list[Ints], asked: Questions
) -> Iterator[Clues]:
    crowds, waiting, done = Crowds(line, np.unique(asked.column)), [], 0
    users, firsts, counts = np.unique(asked.user, return_index=True, return_counts=True)
    for user, first, stop in zip(users, firsts, firsts + counts, strict=True):
        enquiry = Enquiry(
            line, user, follows[user], asked.column[first:stop], asked.lead[first:stop]
        )
        waiting.append(enquiry.clues(mates[user], crowds))
        if stop - done >= _QUESTIONS_AT_ONCE or user == users[-1]:
            yield Clues.joined(waiting)
            waiting, done = [], stop
