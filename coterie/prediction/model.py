"""The `auto` predictor, fitted on the days before the one it predicts.

See `features` for what it knows, and `network` for the model. One user is at place 0 each morning
and at place 1 each afternoon. After two weeks, where are they on the next afternoon?

>>> from coterie.prediction.mates import mates_in
>>> starts, places = np.arange(30) * 43_200, np.int32([[0, 1] * 15])
>>> line = Timeline(43_200, starts, np.ones(30, bool), places, places)
>>> model, mates = learn(line, first=28, seed=0), mates_in(line, [], stop=28)
>>> asked, wanted = every_lead(np.array([29])), np.ones((1, 4), bool)
>>> predict(line, model, mates, np.array([0]), asked, wanted).places[0].tolist()
[[1, 1, 1, 1]]
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from coterie.durations import DAY
from coterie.numerics.arrays import Bools, Floats, Ints
from coterie.numerics.compiled import compiled
from coterie.numerics.threads import one_thread
from coterie.places.stays import UNDEFINED
from coterie.places.timeline import Timeline
from coterie.prediction import network
from coterie.prediction.baselines import BASELINES, baseline_guesses
from coterie.prediction.crowds import usual_crowds
from coterie.prediction.features import Features, features
from coterie.prediction.history import NOWHERE, Histories, histories
from coterie.prediction.mates import Mates
from coterie.prediction.questions import (
    Calendar,
    Questions,
    Records,
    calendar_of,
    every_lead,
    past_of,
)
from coterie.prediction.social import Companions, companions

GUESSES = 3
_COMPANIONS_DAYS = 7
_TRAINING_DAYS, _TRAINING_USER_DAYS, _TRAINING_QUESTIONS = 28, 1200, 60_000
# Few real cases follow a long silence, so some of the sample is asked again with its past hidden.
_SILENCED_SHARE, _SILENCED_DAYS = 0.15, 2
_ROUTINE_SILENCE, _DOUBTS_HALF_LIFE = 2 * DAY, 3 * DAY
# Enough users to make NumPy's calls few, while their arrays stay in the processor's cache.
_QUESTIONS_AT_ONCE, _SLOTS_AT_ONCE = 8000, 200_000


@dataclass(frozen=True)
class Model:
    """What `learn` fits, and `predict` uses."""

    companions: Companions
    network: network.Network
    crowds: dict[int, Floats] = field(default_factory=dict)
    """The `usual_crowds` of each day that has been asked about, by its first column."""


@dataclass(frozen=True)
class Answers:
    """Each array's last two axes are of users and questions."""

    places: Ints
    """The likeliest, in order, padded with UNDEFINED."""
    thousandths: Ints
    """Their probabilities."""
    baselines: Ints
    """By baseline, its first and second guess."""
    heard_in: Ints
    """The last column in which the user was known to have a place, or -1."""


def learn(line: Timeline, first: int, seed: int) -> Model:
    """For the day that starts at column `first`.

    It is fitted on a sample of the counted slots that all of that day's questions know, each
    predicted from only what was known at its own time.
    """
    random, stop = np.random.default_rng(seed), past_of(first)
    span = min(_COMPANIONS_DAYS * (DAY // line.slot), stop // 2)
    close, former = (companions(line, end - span, end) for end in (stop, stop - span))
    parts = []
    for calendar, users, own, asked, wanted, actual in _sample(line, stop, random):
        # Companions would seem to foretell the very arrivals that they were chosen by.
        others = former if asked.column[-1] >= stop - span else close
        found = features(
            line, calendar, others, usual_crowds(line, calendar), users, own, asked, wanted
        )
        parts.append((found, actual.ravel()))
    if not parts:
        return Model(close, network.untrained())
    days, outcomes = zip(*parts, strict=True)
    values, places, bounds = zip(*days, strict=True)
    sizes = np.concatenate([[0], *map(np.diff, bounds)])
    joined = Features(np.concatenate(values), np.concatenate(places), sizes.cumsum())
    with one_thread():
        return Model(close, network.fit(joined, np.concatenate(outcomes), seed))


def predict(
    line: Timeline, model: Model, mates: Mates, users: Ints, asked: Questions, wanted: Bools
) -> Answers:
    """`wanted` marks which questions are put to each user. No answer depends on the others."""
    calendar, stop = calendar_of(line, int(asked.column[0])), int(asked.known[-1]) + 1
    if (crowds := model.crowds.get(calendar.first)) is None:
        crowds = model.crowds[calendar.first] = usual_crowds(line, calendar)
    answers = Answers(
        np.empty((GUESSES, *wanted.shape), np.int32),
        np.empty((GUESSES, *wanted.shape), np.int16),
        np.empty((len(BASELINES), 2, *wanted.shape), np.int32),
        np.empty(wanted.shape, np.int32),
    )
    at_once = max(min(_QUESTIONS_AT_ONCE // len(asked.column), _SLOTS_AT_ONCE // (stop + 1)), 1)
    for at in range(0, len(users), at_once):
        rows = slice(at, at + at_once)
        some, marks = users[rows], np.ascontiguousarray(wanted[rows])
        own = histories(line.places[some, :stop], line.closing[some, :stop], line.counted, calendar)
        found = features(line, calendar, model.companions, crowds, some, own, asked, marks)
        places = np.full((marks.size, GUESSES), UNDEFINED, np.int32)
        odds, shape = np.zeros(places.shape, np.float32), (GUESSES, *marks.shape)
        with one_thread():
            _rank(network.probabilities(found, model.network), *found[1:], places, odds)
        lately, known = own.lately, asked.known + 1 - calendar.past
        heard_in = np.where(lately["here"] == NOWHERE, -1, lately["heard_in"])[:, known]
        trust = _trust(lately)[:, known]
        answers.places[:, rows], answers.heard_in[rows] = places.T.reshape(shape), heard_in
        answers.thousandths[:, rows] = np.rint(odds.T.reshape(shape) * (1000 * trust))
        answers.baselines[:, :, rows] = baseline_guesses(
            line, calendar, mates, some, own, asked, marks
        )
    return answers


def _trust(lately: Records) -> Floats:
    """How likely it is that each user still keeps to any habit.

    A phone that is silent for longer than ever before may have left, and no slot that is learned
    from can show that. So this is assumed and not fitted.
    """
    excess = lately["silence"] - np.maximum(lately["longest_silence"], _ROUTINE_SILENCE)
    return np.asarray(0.5 ** (np.maximum(excess, 0) / _DOUBTS_HALF_LIFE), np.float32)


def _sample(
    line: Timeline, stop: int, random: np.random.Generator
) -> Iterator[tuple[Calendar, Ints, Histories, Questions, Bools, Ints]]:
    """For each day before column `stop`: some users, their questions and their true places."""
    per_day = DAY // line.slot
    firsts = np.arange(0, stop, per_day)[-_TRAINING_DAYS:]
    if not len(firsts):
        return
    cases = (line.places[:, firsts[0] : stop] != UNDEFINED) & line.counted[firsts[0] : stop]
    counts = np.add.reduceat(cases.view(np.uint8), firsts - firsts[0], axis=1, dtype=np.uint16)
    cells = np.flatnonzero(counts)
    cells = np.sort(random.choice(cells, min(len(cells), _TRAINING_USER_DAYS), replace=False))
    share = _TRAINING_QUESTIONS / max(4 * counts.ravel()[cells].sum(dtype=int), 1)
    chosen, days = np.divmod(cells, len(firsts))
    for day in np.unique(days).tolist():
        first, users = int(firsts[day]), chosen[days == day]
        columns = np.arange(first, min(first + per_day, stop))
        calendar, asked = calendar_of(line, first), every_lead(columns[line.counted[columns]])
        silenced = users[random.random(len(users)) < _SILENCED_SHARE]
        users, end = np.append(users, silenced), asked.known[-1] + 1
        places, closing = line.places[users, :end], line.closing[users, :end]
        for row in range(len(users) - len(silenced), len(users)):
            since = max(first + random.integers(-_SILENCED_DAYS * per_day, per_day // 2 + 1), 0)
            places[row, since:] = closing[row, since:] = UNDEFINED
        actual = line.places[users[:, None], asked.column]
        wanted = (actual != UNDEFINED) & (random.random(actual.shape) < share)
        own = histories(places, closing, line.counted, calendar)
        yield calendar, users, own, asked, wanted, actual


@compiled
def _rank(probabilities: Floats, places: Ints, bounds: Ints, best: Ints, odds: Floats) -> None:
    """Fill in each question's likeliest places. Ties go to the earlier candidate."""
    for question in range(len(bounds) - 1):
        for row in range(bounds[question], bounds[question + 1]):
            place, probability = places[row], probabilities[row]
            for rank in range(GUESSES):
                if probability > odds[question, rank]:
                    place, best[question, rank] = best[question, rank], place
                    probability, odds[question, rank] = odds[question, rank], probability
