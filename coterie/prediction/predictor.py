"""Everything that answers questions about one day, at one level: by place, or by area."""

from collections.abc import Sequence

import numpy as np

from coterie.durations import DAY
from coterie.numerics.arrays import Bools, Ints
from coterie.places.stays import UNDEFINED
from coterie.places.timeline import Timeline
from coterie.prediction.baselines import BASELINES
from coterie.prediction.mates import mates_in
from coterie.prediction.model import Answers, learn, predict
from coterie.prediction.questions import Questions, past_of

_USERS_AT_ONCE = 200


class Predictor:
    """`auto` and the baselines. The day's own slots may be changed in `line` afterwards.

    `names` are of the timeline's places, and `mates` each user's group-mates of the day before.
    """

    def __init__(
        self, line: Timeline, names: Sequence[str], mates: list[Ints], day: int, seed: int
    ) -> None:
        self.line, self.names, first = line, names, int(np.searchsorted(line.starts, day * DAY))
        self.model, self.mates = learn(line, first, seed), mates_in(line, mates, past_of(first))

    def answers(self, users: Ints, asked: Questions, wanted: Bools | None = None) -> Answers:
        """`wanted` marks which questions are put to each user, if not all."""
        wanted = np.ones((len(users), len(asked.column)), bool) if wanted is None else wanted
        return predict(self.line, self.model, self.mates, users, asked, wanted)

    def outcomes(self, users: Ints, asked: Questions) -> Ints:
        """The table of a `ScoredDay`: each slot's true place, if it has one, and every guess."""
        kind = np.min_scalar_type(len(self.names) + 1000)
        table = np.empty((2 + 2 + 2 * len(BASELINES), len(users), len(asked.column)), kind)
        for first in range(0, len(users), _USERS_AT_ONCE):
            rows = slice(first, first + _USERS_AT_ONCE)
            actual = self.line.places[users[rows, None], asked.column]
            found = self.answers(users[rows], asked, actual != UNDEFINED)
            table[0, rows], table[1, rows] = actual + 1, found.thousandths[0]
            table[2:4, rows] = found.places[:2] + 1
            table[4:, rows] = found.baselines.reshape(-1, *actual.shape) + 1
        return table
