"""The methods, slowly, straight from their definitions."""

import math
from collections import Counter, defaultdict
from itertools import permutations


def etcs(cells, users):
    """`cells` maps (user, peer, interval) to a count."""
    rows = [{key[1:]: n for key, n in cells.items() if key[0] == user} for user in range(users)]
    cosines = [[0.0] * users for _ in range(users)]
    for a, b in permutations(range(users), 2):
        if dot := sum(n * rows[b].get(column, 0) for column, n in rows[a].items()):
            cosines[a][b] = dot / math.hypot(*rows[a].values()) / math.hypot(*rows[b].values())
    return cosines


def persistence(cells, users):
    met = defaultdict(set)
    for user, peer, interval in cells:
        met[frozenset((user, peer))].add(interval)
    return [[len(met[frozenset((a, b))]) for b in range(users)] for a in range(users)]


def jaccard_distance(a, b):
    return len(a ^ b) / len(a | b) if a | b else 1


def socialdbc(users, distance, joint_days, thresholds):
    groups = set()
    for core in users:
        near = [other for other in users if distance(core, other) <= thresholds.epsilon]
        if len(near) >= thresholds.min_points:
            group = [core]
            for other in sorted(near, key=lambda other: (distance(core, other), other)):
                if other != core and all(
                    distance(other, member) <= thresholds.epsilon
                    and joint_days(other, member) >= thresholds.min_joint_visits
                    for member in group
                ):
                    group.append(other)
            if len(group) >= thresholds.min_group_size:
                groups.add(frozenset(group))
    return {group for group in groups if not any(group < other for other in groups)}


def naive_bayes(cases, query):
    """`cases` are (place, features) and None is undefined."""
    prior = Counter(place for place, _ in cases if place is not None)
    odds = {}
    for place in prior:
        odds[place] = prior[place]
        for at, value in enumerate(query):
            if value is not None:
                known = [(y, x[at]) for y, x in cases if y is not None and x[at] is not None]
                own = [x for y, x in known if y == place]
                odds[place] *= (own.count(value) + 1) / (
                    len(own) + len({value, *(x for _, x in known)})
                )
    return {place: one / sum(odds.values()) for place, one in odds.items()}
