"""Everything that answers questions about one day, at one level: by place, or by area."""

from collections.abc import Sequence

import numpy as np

from coterie.durations import DAY
from coterie.numerics.arrays import Bools, Ints
from coterie.places.stays import UNDEFINED
from coterie.places.timeline import Timeline
from coterie.prediction.mates import mates_in
from coterie.prediction.model import Answers, learn, predict
from coterie.prediction.questions import Questions, past_of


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
        actual = self.line.places[users[:, None], asked.column]
        found = self.answers(users, asked, actual != UNDEFINED)
        guesses = [*found.places[:2], *found.baselines.reshape(-1, *actual.shape)]
        table = np.empty(
            (2 + len(guesses), *actual.shape), np.min_scalar_type(len(self.names) + 1000)
        )
        np.add(actual, 1, out=table[0], casting="unsafe")
        table[1] = found.thousandths[0]
        for row, own in enumerate(guesses, 2):
            np.add(own, 1, out=table[row], casting="unsafe")
        return table
