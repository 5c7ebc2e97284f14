"""The methods, slowly, straight from their definitions."""

import math
from collections import Counter, defaultdict
from itertools import pairwise, permutations
from statistics import mean, pvariance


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

    def weight(own):
        runs_of_several = sum(one - 1 not in own and one + 1 in own for one in own)
        return len(own) - runs_of_several

    return [[weight(met[frozenset((a, b))]) for b in range(users)] for a in range(users)]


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


def min_max(values):
    low, high = min(values.values()), max(values.values())
    return {
        pair: (v - low) / (high - low) if high > low else float(high > 0)
        for pair, v in values.items()
    }


def ers(cells, active):
    """`active` is each user's set of days."""
    rates = {
        (a, b): sum(n for key, n in cells.items() if key[:2] == (a, b))
        / max(len(active[a] & active[b]), 1)
        for a, b in permutations(range(len(active)), 2)
    }
    scaled, users = min_max(rates), range(len(active))
    return [[(scaled[a, b] + scaled[b, a]) / 2 if a != b else 0 for b in users] for a in users]


def friendship(sightings, active, period):
    """`sightings` is a set of (time, user, peer)."""
    measures = {"frequency": {}, "regularity": {}, "longevity": {}}
    for pair in permutations(range(len(active)), 2):
        meetings = []
        for time in sorted(time for time, *who in sightings if tuple(who) == pair):
            if meetings and time - meetings[-1][-1] <= 1.5 * period:
                meetings[-1].append(time)
            else:
                meetings.append([time])
        gaps = [later[0] - earlier[-1] for earlier, later in pairwise(meetings)]
        count = sum(map(len, meetings))
        measures["frequency"][pair] = count / max(len(active[pair[0]] & active[pair[1]]), 1)
        measures["regularity"][pair] = (
            mean(gaps) / max(pvariance(gaps), period**2 / 12) if len(gaps) > 1 else 0
        )
        measures["longevity"][pair] = count * period / 2 / len(meetings) if meetings else 0
    return {
        name: min_max({(a, b): (values[a, b] + values[b, a]) / 2 for a, b in values})
        for name, values in measures.items()
    }


def som(rows, neurons, samples, rates, widths):
    def nearest(row):
        return min(range(len(neurons)), key=lambda at: math.dist(neurons[at], row))

    for sample, rate, width in zip(samples, rates, widths, strict=True):
        winner = nearest(rows[sample])
        for at, neuron in enumerate(neurons):
            pull = rate * math.exp(-((at - winner) ** 2) / (2 * width**2))
            neuron[:] = [w + pull * (x - w) for w, x in zip(neuron, rows[sample], strict=True)]
    return [nearest(row) for row in rows]


def description_saving(weights, labels, dispersion):
    """The block model's gain in Poisson log-likelihood over no groups, less its costs."""
    strength, pairs = [sum(row) for row in weights], list(permutations(range(len(labels)), 2))
    total = sum(strength)
    scale = total / sum(strength[a] * strength[b] for a, b in pairs)

    def gain(block_of):
        sums = defaultdict(lambda: [0, 0])
        for a, b in pairs:
            sums[block_of(a, b)][0] += weights[a][b]
            sums[block_of(a, b)][1] += strength[a] * strength[b] * scale
        return (
            sum(seen * math.log(seen / expected) for seen, expected in sums.values())
            / 2
            / dispersion
        )

    naming, cost = (
        sum(n * math.log(len(labels) / n) for n in Counter(labels).values()),
        math.log(1 + sum(weights[a][b] > 0 for a, b in pairs) / 2) / 2,
    )
    shared = gain(lambda a, b: labels[a] == labels[b]) - cost
    own = gain(lambda a, b: labels[a] if labels[a] == labels[b] else None) - cost * len(set(labels))
    return max(shared, own) - naming
