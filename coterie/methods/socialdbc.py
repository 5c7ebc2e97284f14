"""SocialDBC (Eldaw 2019, section 7.5): overlapping groups in which every pair is close.

Unlike DBSCAN, it forms no friend-of-a-friend chains.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from coterie.methods.arrays import Floats, Ints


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


def socialdbc(neighbours: Neighbours, weights: Ints, thresholds: Thresholds) -> list[list[int]]:
    """Grow a group from each core point, nearest first, and drop duplicates and subsets.

    A point stands for `weights` users with the same visits, who always end up together. That is
    what keeps a crowd small.
    """
    sizes = np.bincount(neighbours.point, weights[neighbours.other], len(weights))
    order = np.lexsort((neighbours.other, neighbours.distance, neighbours.point))
    order = order[neighbours.joint_days[order] >= thresholds.min_joint_visits]
    bounds = np.searchsorted(neighbours.point[order], np.arange(len(weights) + 1)).tolist()
    others = neighbours.other[order].tolist()
    nearest = [others[bounds[point] : bounds[point + 1]] for point in range(len(weights))]
    linked = [set(near) for near in nearest]

    grown = set()
    for core in np.flatnonzero(sizes >= thresholds.min_points).tolist():
        group = linked[core]
        for candidate in nearest[core]:
            if candidate in group:
                group = group & linked[candidate]
        grown.add(frozenset(group))
    weight = weights.tolist()
    return _maximal(
        [group for group in grown if sum(weight[p] for p in group) >= thresholds.min_group_size]
    )


def _maximal(groups: list[frozenset[int]]) -> list[list[int]]:
    holding: dict[int, list[frozenset[int]]] = defaultdict(list)
    kept = []
    for group in sorted(groups, key=len, reverse=True):
        if not any(group < larger for larger in holding[min(group)]):
            kept.append(sorted(group))
            for point in group:
                holding[point].append(group)
    return sorted(kept)
