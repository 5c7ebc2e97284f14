"""SocialDBC (Eldaw 2019, section 7.5): overlapping groups in which every pair is close.

Unlike DBSCAN, it forms no friend-of-a-friend chains.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from coterie.methods.arrays import Floats, Ints, ranges, run_starts


@dataclass(frozen=True)
class Thresholds:
    epsilon: float
    min_joint_visits: int
    min_group_size: int
    min_points: int


@dataclass(frozen=True)
class Neighbours:
    """Every ordered pair of points within epsilon, each point with itself included."""

    point: Ints
    other: Ints
    distance: Floats
    joint_days: Ints


def socialdbc(neighbours: Neighbours, point_of: Ints, thresholds: Thresholds) -> list[Ints]:
    """Grow a group of users from each core point, nearest first, and drop duplicates and subsets.

    `point_of` has each user's point. Users with the same visits share one, and always end up
    together. That is what keeps a crowd small.
    """
    weights = np.bincount(point_of, minlength=neighbours.point.max(initial=0) + 1)
    sizes = np.bincount(neighbours.point, weights[neighbours.other], len(weights))
    order = np.lexsort((neighbours.other, neighbours.distance, neighbours.point))
    order = order[neighbours.joint_days[order] >= thresholds.min_joint_visits]
    bounds = np.searchsorted(neighbours.point[order], np.arange(len(weights) + 1)).tolist()
    others, weight = neighbours.other[order].tolist(), weights.tolist()
    cores = np.flatnonzero(sizes >= max(thresholds.min_points, thresholds.min_group_size))
    linked = {
        point: frozenset(others[bounds[point] : bounds[point + 1]])
        for point in np.flatnonzero(sizes > 1).tolist()
    }

    grown = set()
    for core in cores.tolist():
        group = linked[core]
        for candidate in others[bounds[core] : bounds[core + 1]]:
            if candidate in group:
                group &= linked[candidate]
        grown.add(group)
    least = thresholds.min_group_size
    groups = _maximal([own for own in grown if sum(map(weight.__getitem__, own)) >= least])
    return _users_of(groups, point_of, weights)


def _users_of(groups: list[list[int]], point_of: Ints, weights: Ints) -> list[Ints]:
    points = np.fromiter(chain.from_iterable(groups), int)
    group = np.repeat(np.repeat(np.arange(len(groups)), list(map(len, groups))), weights[points])
    by_point = np.argsort(point_of)
    users = by_point[ranges((np.cumsum(weights) - weights)[points], weights[points])]
    users = np.sort(group * len(point_of) + users) % max(len(point_of), 1)
    return [
        users[first:stop] for first, stop in pairwise([*run_starts(group).tolist(), len(users)])
    ]


def _maximal(groups: list[frozenset[int]]) -> list[list[int]]:
    holding: dict[int, list[frozenset[int]]] = defaultdict(list)
    kept = []
    for group in sorted(groups, key=len, reverse=True):
        if not any(map(group.issubset, holding[min(group)])):
            kept.append(sorted(group))
            for point in group:
                holding[point].append(group)
    return sorted(kept)
