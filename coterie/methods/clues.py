"""What speaks for each candidate place of one user, in each of some slots.

With a lead of 0 the question is where the user is now: their own past is known, and the others'
present. With a lead of n it is where they will be, knowing everyone up to n slots before.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coterie.methods.arrays import Bools, Floats, Ints
from coterie.methods.naive_bayes import naive_bayes
from coterie.methods.society import Crowds
from coterie.methods.stays import UNDEFINED
from coterie.methods.timeline import Timeline

CANDIDATES = 8
BASELINES = ("naive-bayes", "last-place", "usual-place")
_HOUR, _DAY = 3600, 86_400
_PADDING = -2


@dataclass(frozen=True)
class Clues:
    """A row for each slot asked about."""

    places: Ints
    """The candidates, padded with UNDEFINED."""
    evidence: Floats
    """Each clue for each candidate. The first is whether the user was last heard of there."""
    context: Floats
    """What is the same for all candidates, such as how long ago that was."""
    baselines: Ints
    """The first and second choice of each of BASELINES."""

    @classmethod
    def joined(cls, parts: Sequence["Clues"]) -> "Clues":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __getitem__(self, rows: Bools) -> "Clues":
        return Clues(*(values[rows] for values in vars(self).values()))


class Enquiry:
    """Each kind of clue is a weighted count of past slots: one product with the user's visits."""

    def __init__(self, line: Timeline, user: int, followed: Ints, asked: Ints, leads: Ints) -> None:
        self._line, self._user, self._asked, self._now = line, user, asked, leads == 0
        own, closing = line.places[user], line.closing[user]
        self._known = np.maximum(asked - np.maximum(leads, 1), -1)
        self._lessons = np.flatnonzero((own != UNDEFINED) & line.counted)
        self._past: Bools = self._lessons.astype(np.int32) <= self._known[:, None].astype(np.int32)
        self._theirs = line.places[followed]
        self._told = np.where(self._now, self._theirs[:, asked], UNDEFINED)

        # The end of a slot is later word of the user than its main place.
        word = np.where(closing != UNDEFINED, closing, own)
        self._heard = _latest(word != UNDEFINED)
        self._whereabouts = np.append(word, UNDEFINED)[self._heard]
        self._here = self._whereabouts[self._known]
        self._last = np.append(own, UNDEFINED)[_latest(own != UNDEFINED)[self._known]]

        named = np.concatenate([own[self._lessons], self._here, self._last, self._told.ravel()])
        options = np.unique(named[named != UNDEFINED])
        self._options = np.append(options, np.full(max(CANDIDATES - len(options), 0), _PADDING))
        self._visited = (own[self._lessons, None] == self._options).astype(np.float32)
        hour, weekday = line.time_of_day.astype(np.float32), (line.day % 7).astype(np.int8)
        self._apart = np.abs(hour[self._lessons] - hour[asked, None])
        self._at_slot = self._apart == 0
        self._same_weekday = weekday[self._lessons] == weekday[asked, None]

    def clues(self, mates: Ints, crowds: Crowds) -> Clues:
        is_here, is_last = (place[:, None] == self._options for place in (self._here, self._last))
        visits, habits, company = self._past @ self._visited, self._habits(), self._company()
        # The options have places of later slots too, which an earlier one must know nothing of.
        possible = (visits > 0) | is_here | is_last | (company[0] > 0)
        promise = 2.0 * (is_here | is_last) + sum(habits[:5]) + company[0] + 1e-3
        places, chosen = self._best(promise * possible, CANDIDATES)
        bayes, usual = self._naive_bayes(mates), self._usual(visits)
        shaped = np.log1p(30 * np.array([bayes, *habits]))
        evidence = np.stack([is_here, is_last, visits > 0, *habits, *shaped, *company], axis=-1)
        around = (
            crowds.clues(self._user, self._asked, self._here, places) * self._now[:, None, None]
        )
        evidence = np.concatenate([np.take_along_axis(evidence, chosen[:, :, None], 1), around], -1)
        baselines = [self._best(scores, 2)[0] for scores in (bayes, usual + 1e14 * is_last, usual)]
        return Clues(places, evidence.astype(np.float32), self._context(), np.stack(baselines, 1))

    def _best(self, scores: Floats, count: int) -> tuple[Ints, Ints]:
        chosen = np.argsort(-scores, axis=1, kind="stable")[:, :count]
        likely = np.take_along_axis(scores, chosen, 1) > 0
        return np.where(likely, self._options[chosen], UNDEFINED), chosen

    def _usual(self, visits: Floats) -> Floats:
        """By visits at this weekday and slot; then at this slot; then at any."""
        at_slot = self._past & self._at_slot
        weekly, daily = (
            (slots @ self._visited).astype(float)
            for slots in (at_slot & self._same_weekday, at_slot)
        )
        return np.asarray(1e9 * weekly + 1e5 * daily + visits)

    def _habits(self) -> list[Floats]:
        """The share of each place among past slots that are like this one, in several ways."""
        starts, lead = self._line.starts, self._asked - self._known
        days = ((starts - starts[0]) / _DAY).astype(np.float32)
        ago = np.abs(days[self._asked, None] - days[self._lessons])
        fresh = np.exp(ago * np.float32(-1 / 14)) * self._past
        before = self._whereabouts[
            np.maximum(self._lessons - np.arange(lead.max() + 1)[:, None], -1)
        ]
        from_here = fresh * (before[lead] == self._here[:, None])
        weights = (
            fresh,
            at_slot := fresh * self._at_slot,
            at_slot * self._same_weekday,
            from_here,
            from_here * np.exp(self._apart * np.float32(-1 / _HOUR)),
            from_here_at_slot := from_here * self._at_slot,
            from_here_at_slot * self._same_weekday,
            fresh * (self._same_weekday & (self._apart <= _HOUR)),
            np.exp(np.maximum(ago * np.float32(-6), -30)) * self._past,
            np.exp(np.maximum(ago * np.float32(-0.5), -30)) * self._past,
        )
        counts = (weight @ self._visited for weight in weights)
        return [count / (count.sum(axis=1, keepdims=True) + 0.5) for count in counts]

    def _company(self) -> list[Floats]:
        """When someone whom the user follows was where they are now, how often was the user too?"""
        theirs, told = self._theirs[:, self._lessons], self._told[:, :, None]
        together = theirs == self._line.places[self._user, self._lessons]
        alike = (theirs[:, None] == told[:, self._now]) & self._past[self._now]
        both = alike.astype(np.float32) @ np.stack(
            [together, theirs != UNDEFINED], -1, dtype=np.float32
        )
        trust = np.zeros(told.shape, np.float32)
        trust[:, self._now] = (both[:, :, :1] + 0.02) / (both[:, :, 1:] + 2)
        votes = (told == self._options) * trust
        arrived = self._theirs[:, np.maximum(self._asked - 1, 0), None] != told
        return [
            votes.max(axis=0, initial=0),
            *np.log1p([votes.sum(axis=0), (votes * arrived).sum(axis=0)]),
        ]

    def _naive_bayes(self, mates: Ints) -> Floats:
        features = self._line.features(mates)
        queries = features[:, self._asked]
        queries[len(features) - len(mates) :, ~self._now] = UNDEFINED
        return naive_bayes(
            self._visited,
            features[:, self._lessons],
            queries,
            np.searchsorted(self._lessons, self._known, "right"),
        )

    def _context(self) -> Floats:
        line, known, heard = self._line, self._known, self._heard[self._known]
        silence = (
            np.where(heard < 0, _DAY, line.starts[self._asked] - line.starts[heard]) / line.slot
        )
        settled = known - _latest(np.diff(self._whereabouts[:-1], prepend=_PADDING) != 0)[known]
        columns = (
            np.log(np.clip(silence, 1, 64)) / 2,
            (line.closing[self._user, known] != UNDEFINED) & (known >= 0),
            self._here != self._last,
            np.log1p(np.minimum(settled, 24)) / 2,
        )
        return np.stack(columns, axis=-1).astype(np.float32)


def _latest(marked: Bools) -> Ints:
    """For each column the last marked one up to it, or -1; and one more -1, for column -1."""
    return np.append(np.maximum.accumulate(np.where(marked, np.arange(len(marked)), -1)), -1)
