"""SocialDBC over all of each user's visits at once, as the thesis gives it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from coterie.methods.arrays import Bools, Floats, Ints, Matrix, membership_of
from coterie.methods.socialdbc import Neighbours, Thresholds, socialdbc

_USERS_AT_ONCE, _PAIRS_AT_ONCE = 512, 50_000


@dataclass(frozen=True)
class Pool:
    visits: Matrix
    """Ones, with a row for each user and a column for each (place, slot)."""
    day: Ints
    """The day of each column."""
    places: Matrix | None = None
    """If given, distance is between these sets of places, and not between visits."""
    slot: Ints | None = None
    observed: Bools | None = None
    """If given, two users are compared only in the slots where both were observed."""


def pooled_groups(pool: Pool, thresholds: Thresholds) -> list[Ints]:
    twins = _twins(pool)
    users = np.array([same[0] for same in twins], int)
    if not len(users):
        return []
    blocks = (
        _near(pool, users, first, thresholds.epsilon)
        for first in range(0, len(users), _USERS_AT_ONCE)
    )
    point, other, distance = (np.concatenate(column) for column in zip(*blocks, strict=True))
    neighbours = Neighbours(point, other, distance, _joint_days(pool, users[point], users[other]))
    groups = socialdbc(neighbours, np.array([len(same) for same in twins]), thresholds)
    return [np.array(sorted(user for point in group for user in twins[point])) for group in groups]


def _twins(pool: Pool) -> list[list[int]]:
    alike: dict[tuple[bytes, bytes], list[int]] = {}
    for user, own in enumerate(np.split(pool.visits.indices, pool.visits.indptr[1:-1])):
        if len(own):
            seen = b"" if pool.observed is None else pool.observed[user].tobytes()
            alike.setdefault((own.tobytes(), seen), []).append(user)
    return list(alike.values())


def _near(pool: Pool, users: Ints, first: int, epsilon: float) -> tuple[Ints, Ints, Floats]:
    """One sparse product finds every pair with anything in common."""
    sets, some = (
        pool.visits if pool.places is None else pool.places,
        users[first : first + _USERS_AT_ONCE],
    )
    joint = sparse.coo_array(sets[some] @ sets[users].T)
    if pool.observed is None or pool.slot is None:
        sizes = np.diff(sets.indptr)
        both = sizes[some][joint.row] + sizes[users][joint.col]
    else:
        in_slot = sets @ membership_of(pool.slot).T
        seen = pool.observed[:, : in_slot.shape[1]].astype(np.float32)
        both = (in_slot[some] @ seen[users].T + (in_slot[users] @ seen[some].T).T)[
            joint.row, joint.col
        ]
    distance = (both - 2 * joint.data) / (both - joint.data)
    near = distance <= epsilon
    return joint.row[near] + first, joint.col[near], distance[near]


def _joint_days(pool: Pool, user: Ints, other: Ints) -> Ints:
    by_day = membership_of(pool.day - pool.day.min()).T
    pairs = (slice(at, at + _PAIRS_AT_ONCE) for at in range(0, len(user), _PAIRS_AT_ONCE))
    shared = (pool.visits[user[some]].multiply(pool.visits[other[some]]) for some in pairs)
    return np.concatenate([np.diff(sparse.csr_array(visits @ by_day).indptr) for visits in shared])
