"""Whose places are the features of a user's Naive Bayes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coterie.numerics.arrays import Ints
from coterie.places.timeline import Timeline

MOST_MATES = 20
"""Each mate counts as independent evidence, so a large group would only add false certainty."""


def group_mates(
    names: list[str], groups: Sequence[Sequence[str]], most: int = MOST_MATES
) -> list[Ints]:
    """Each user's group-mates, from the smallest groups first, where they say most."""
    number = {name: index for index, name in enumerate(names)}
    mates: list[dict[int, None]] = [{} for _ in names]
    for group in sorted(groups, key=len):
        members = [number[name] for name in group if name in number]
        for member in members:
            mates[member].update(dict.fromkeys(members[: most + 1]))
    return [
        np.array([mate for mate in own if mate != user][:most], int)
        for user, own in enumerate(mates)
    ]


class Mates(NamedTuple):
    """Everyone's mates, with their pasts in a form that is quick to go through."""

    users: Ints
    """A row for each user, padded with -1."""
    runs: tuple[Ints, Ints, Ints]
    """Stretches of slots at one place: each user's first, where each ends, and its place."""


def mates_in(line: Timeline, mates: list[Ints], stop: int) -> Mates:
    """For questions whose calendar's `past` ends by column `stop`."""
    sizes = np.fromiter(map(len, mates), int, len(mates))
    users = np.full((len(line.places), sizes.max(initial=1)), -1, np.int32)
    users[: len(mates)][np.arange(users.shape[1]) < sizes[:, None]] = np.concatenate(
        [sizes[:0], *mates]
    )
    stop = stop if sizes.any() else 0
    places, last = line.places[:, :stop], np.ones((len(users), stop), bool)
    np.not_equal(places[:, :-1], places[:, 1:], out=last[:, :-1])
    cells = np.flatnonzero(last)
    firsts = np.searchsorted(cells, np.arange(len(users) + 1) * stop)
    user = np.repeat(np.arange(len(users)), np.diff(firsts))
    cells -= user * stop
    return Mates(users, (firsts, (cells + 1).astype(np.int32), places[user, cells]))
