"""Provisional memberships: the settled groups, with those whose ties have changed moved among them.

Only those users are looked at, and the neighbours of any who move (Sahu's dynamic frontier, arXiv
2405.11658). Each takes the group that the block model finds likeliest, with the density that the
settled groups have, once its lead would make the settled lane move them too. Groups are born,
merge, split and die in the settled lane only.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from coterie.groups.block_model.model import Model, damped
from coterie.groups.block_model.network import Network, common
from coterie.groups.records import Grouping
from coterie.live.records import Placement
from coterie.numerics.arrays import (
    NOISE,
    Bools,
    Encounters,
    Floats,
    Ints,
    Matrix,
    best_in_rows,
    matrix,
    rows_of,
)
from coterie.numerics.compiled import compiled

_MOST_VISITS = 8
"""For each user of the study in one update, so that it ends whatever the ties."""
_ERRORS_TO_MOVE = 0.84
"""A lead of so many standard errors holds in 80% of resamples, as the settled lane asks."""


class _Model(NamedTuple):
    """The block model, as fitted to the settled groups.

    A user's log odds for a group are their ties to it times `gain`, less the product of their
    strength, its other members' share of all strength, and `cost`.
    """

    groups: int
    gain: float
    cost: float
    dispersion: float
    handicap: Floats
    """How far each user's best group led their own when the groups were settled.

    The search had its reasons to leave them there, so only a wider lead is news.
    """


class LiveMemberships:
    """`past` has the ties of the window's closed days, and `names` grows as users join."""

    def __init__(self, past: Matrix, names: Sequence[str]) -> None:
        self._past, self._names, self._room = past, names, past.shape[0]
        self._met: dict[int, Ints] = {}
        """For each of today's intervals, the pairs who met, each as one number, in order."""
        self._counted: dict[int, list[Ints]] = {}
        """The pairs whose persistence each interval raised, once for each step."""
        self._model: _Model | None = None
        self._ids: list[str] = []
        self._listed, self._confidence = np.ones(self._room, bool), np.zeros(self._room)
        self._settled = self._labels = np.full(self._room, NOISE, np.int32)

    def start_from(self, grouping: Grouping, interval: int) -> None:
        """Take up settled groups that knew of today's meetings before this interval."""
        number = {name: at for at, name in enumerate(self._names)}
        self._ids, labels = (
            [one.id for one in grouping.groups],
            np.full(self._room, NOISE, np.int32),
        )
        for label, group in enumerate(grouping.groups):
            labels[[number[name] for name in group.members if name in number]] = label
        self._listed = labels != NOISE
        self._listed[[number[name] for name in grouping.noise if name in number]] = True
        self._settled, self._labels, self._leaning = labels, labels.copy(), labels.copy()
        earlier, later = (
            [pairs for at, own in self._counted.items() if (at < interval) == old for pairs in own]
            for old in (True, False)
        )
        self._counts, self._newer_counts = self._past + self._as_ties(earlier), self._as_ties([])
        self._usual = float(self._counts.data.mean()) if self._counts.nnz else 1.0
        self._ties = self._weights(self._counts, damped(self._counts.data, self._usual))
        self._newer = self._newer_counts.astype(np.float32)
        self._strength, self._confidence = self._ties.sum(axis=1, dtype=float), np.zeros(self._room)
        self._model = _fitted(self._ties, self._strength, labels, len(self._ids))
        self._strengthen(later)

    def meet(self, cells: Encounters) -> None:
        """Count today's meetings, any of which may have been counted before."""
        low = np.minimum(cells.user, cells.peer).astype(np.int64)
        codes, new = low * self._room + np.maximum(cells.user, cells.peer), []
        for interval in np.unique(cells.interval).tolist():
            own = np.unique(codes[cells.interval == interval])
            if not len(own := own[~self._have_met(own, interval)]):
                continue
            held = self._met.get(interval, own[:0])
            self._met[interval] = np.insert(held, np.searchsorted(held, own), own)
            first, before, after, last = (self._have_met(own, interval + n) for n in (-2, -1, 1, 2))
            # A run of intervals counts one less than its length, and this one may join two runs.
            steps = 1 - (before | after) + (first & before) + (after & last)
            if steps.any():
                new.append(np.repeat(own, steps))
                self._counted.setdefault(interval, []).append(new[-1])
        self._strengthen(new)

    def placements(self) -> list[Placement]:
        """Those who are not where the settled lane left them, in order of number."""
        others = (self._labels != self._settled) | ~self._listed
        users = np.flatnonzero(others[: len(self._names)])
        ids, labels = [*self._ids, None], self._labels[users].tolist()
        confidence = self._confidence[users].round(3).tolist()
        return [
            Placement(self._names[user], ids[label], None if label == NOISE else sure)
            for user, label, sure in zip(users.tolist(), labels, confidence, strict=True)
        ]

    def _have_met(self, pairs: Ints, interval: int) -> Bools:
        if (held := self._met.get(interval)) is None:
            return np.zeros(len(pairs), bool)
        return np.asarray(held.take(np.searchsorted(held, pairs), mode="clip") == pairs)

    @staticmethod
    def _weights(counts: Matrix, values: Floats) -> Matrix:
        return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)

    def _as_ties(self, pairs: list[Ints]) -> Matrix:
        low, high = np.divmod(np.concatenate([np.empty(0, np.int64), *pairs]), self._room)
        return matrix(np.append(low, high), np.append(high, low), np.int32(1), self._past.shape)

    def _strengthen(self, pairs: list[Ints]) -> None:
        if not (pairs and self._model):
            return
        counts = self._as_ties(pairs)
        cells = rows_of(counts), counts.indices
        former = self._counts[cells] + self._newer_counts[cells]
        gained = damped(former + counts.data, self._usual) - damped(former, self._usual)
        ties = self._weights(counts, gained)
        self._newer_counts, self._newer = self._newer_counts + counts, self._newer + ties
        np.add.at(self._strength, ties.indices, ties.data.astype(float))
        both = tuple(
            (one.indptr.astype(np.int64), one.indices, one.data)
            for one in (self._ties, self._newer)
        )
        frontier = np.unique(ties.indices)
        _move(
            frontier,
            both,
            self._strength,
            self._model,
            (self._labels, self._leaning),
            self._confidence,
        )


def _fitted(ties: Matrix, strength: Floats, labels: Ints, groups: int) -> _Model | None:
    """None if there is no group that anyone could move to."""
    users = np.flatnonzero(strength)
    own = labels[users]
    if len(users) < 3 or (own == NOISE).all():
        return None
    # Those in no group are each alone, and come after the groups.
    own = np.where(own == NOISE, groups + np.arange(len(own)), own)
    network, own = Network.of(sparse.csr_array(ties[users][:, users])), common(own)[1]
    model, links = Model.of(network, own), network.links(own)
    gain, cost = model.odds(model.dispersion)
    user, group = rows_of(links), links.indices
    mine, is_own = strength[users][user], group == own[user]
    odds = links.data * gain - cost * mine * (model.sums.strength[group] - is_own * mine)
    stay = np.zeros(len(own))
    stay[user[is_own]] = odds[is_own]
    # To leave no group for one, a user must pay for saying which.
    handicap = np.where(labels == NOISE, np.log(groups + 1), 0)
    handicap[users] += np.maximum(best_in_rows(links, odds)[1] - stay, 0)
    return _Model(groups, gain, cost * network.totals.weight, model.dispersion, handicap)


@compiled
def _move(
    frontier: Ints,
    ties: tuple[tuple[Ints, Ints, Floats], ...],
    strength: Floats,
    model: _Model,
    placed: tuple[Ints, Ints],
    confidence: Floats,
) -> None:
    """Move users one at a time. `ties` are sparse matrices that add up to the whole."""
    labels, leaning = placed
    users, groups = len(labels), model.groups
    # The last cell of these two is for those in no group.
    totals, links = np.zeros(groups + 1), np.zeros(groups + 1)
    # A user's strength counts where they lean. Two who trade places then make room for each other.
    for user in range(users):
        totals[leaning[user]] += strength[user]
    whole = totals.sum()
    linked, odds = np.empty(groups + 1, np.int32), np.empty(groups + 1)
    queue, queued = np.empty(users, np.int32), np.zeros(users, np.bool_)
    head, tail = 0, len(frontier)
    for at in range(tail):
        queue[at], queued[frontier[at]] = frontier[at], True
    while head < min(tail, _MOST_VISITS * users):
        user, size = queue[head % users], 0
        head, queued[user], own = head + 1, False, labels[user]
        for bounds, others, weights in ties:
            for cell in range(bounds[user], bounds[user + 1]):
                group = labels[others[cell]]
                if links[group] == 0 and group >= 0:
                    linked[size], size = group, size + 1
                links[group] += weights[cell]
        best, top, stay = own, 0.0, 0.0
        to_best = to_own = 0.0
        for at in range(size):
            group = linked[at]
            rest = (totals[group] - (group == leaning[user]) * strength[user]) / whole
            odds[at] = links[group] * model.gain - strength[user] * rest * model.cost
            if group == own:
                stay, to_own = odds[at], links[group]
            if odds[at] > top:
                best, top, to_best = group, odds[at], links[group]
            links[group] = 0
        margin = _ERRORS_TO_MOVE * model.gain * np.sqrt(model.dispersion * (to_best + to_own))
        handicap = model.handicap[user]
        # A small handicap is the settled lane's own margin, and must not count twice.
        near = handicap < 2 * margin
        needed = max(margin, handicap) if near else handicap + margin
        moves = best != own and top - stay > needed + 1e-9
        lean = best if moves or (near and own >= 0) else own
        if moves:
            labels[user], stay, model.handicap[user] = best, top, 0
        if moves or lean != leaning[user]:
            totals[leaning[user]] -= strength[user]
            totals[lean] += strength[user]
            leaning[user] = lean
            for bounds, others, _ in ties:
                for other in others[bounds[user] : bounds[user + 1]]:
                    if not queued[other]:
                        queue[tail % users], queued[other] = other, True
                        tail += 1
        total, rival = np.exp(-top), 0.0
        for at in range(size):
            if odds[at] > top - 20:
                total += np.exp(odds[at] - top)
            if linked[at] != labels[user]:
                rival = max(rival, odds[at])
        # The logistic curve stands in for the normal: the chance that the lead survives resampling.
        error = model.gain * np.sqrt(model.dispersion * strength[user])
        confidence[user] = np.exp(stay - top) / total / (1 + np.exp(1.7 * (rival - stay) / error))
