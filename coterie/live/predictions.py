"""Predictions for the present, made again only for the users whom a change of place concerns."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from coterie.durations import DAY
from coterie.groups.records import Group
from coterie.live.people import People
from coterie.live.summaries import Slots
from coterie.numerics.arrays import Ints, matrix, ranges
from coterie.places.stays import UNDEFINED
from coterie.places.timeline import Timeline
from coterie.prediction.mates import group_mates
from coterie.prediction.predictor import Predictor
from coterie.prediction.present import predictions_at
from coterie.prediction.questions import FARTHEST
from coterie.prediction.records import Prediction
from coterie.settings import Settings
from coterie.window.day import ABSENT, within_hours

# Each move concerns some twenty others, and they must not hold up those who moved themselves.
_FOLLOWERS_A_STEP = 50


class Places:
    """Numbers places: the first in order of name, as in a window, and later ones as they come."""

    def __init__(self, names: set[str]) -> None:
        self.names = sorted(names)
        self._numbers = {name: number for number, name in enumerate(self.names)}

    def numbers(self, names: Sequence[str]) -> Ints:
        """With a last for UNDEFINED."""
        for name in names:
            if name not in self._numbers:
                self._numbers[name] = len(self.names)
                self.names.append(name)
        return np.array([*map(self._numbers.__getitem__, names), UNDEFINED], np.int32)


class _Level:
    """A timeline by place or by area, whose last day is kept up, with its predictor."""

    def __init__(
        self,
        people: People,
        places: Places,
        days: dict[int, Slots],
        mates: list[Ints],
        settings: Settings,
    ) -> None:
        self._people, self._places, per_day = people, places, DAY // settings.slot
        columns = (np.array(list(days))[:, None] * per_day + np.arange(per_day)).ravel()
        starts = np.append(columns, columns[-1] + 1 + np.arange(FARTHEST)) * settings.slot
        empty = np.full((2, people.room, len(starts)), UNDEFINED, np.int32)
        line = Timeline(settings.slot, starts, within_hours(starts, settings), *empty)
        for at, slots in enumerate(days.values()):
            users, tables = self._numbered(slots)
            for table, own in zip((line.places, line.closing), tables, strict=True):
                table[users, at * per_day : (at + 1) * per_day] = own
        self.today = (len(days) - 1) * per_day
        self.predictor = own_predictor = Predictor(
            line, places.names, mates, max(days), settings.seed
        )
        others = np.hstack([own_predictor.mates.users, own_predictor.model.companions.users])
        follower, rank = np.nonzero(others >= 0)
        self._followers = matrix(others[follower, rank], follower, 1, (people.room,) * 2)

    def set_slots(self, users: Ints, span: slice, slots: Slots, current: int) -> tuple[Ints, Ints]:
        """Returns those whose slots changed up to the `current` one, and those who follow them."""
        line, columns = self.predictor.line, slice(self.today + span.start, self.today + span.stop)
        former = np.array([line.places[users, columns], line.closing[users, columns]])
        visitors, tables = self._numbered(slots)
        for table, own in zip((line.places, line.closing), tables, strict=True):
            table[users, columns] = UNDEFINED
            table[visitors, columns] = own[:, span]
        if max(own.max(initial=0) for own in tables) >= line.place_count:
            self.predictor.line = replace(line)
        latest = np.array([line.places[users, columns], line.closing[users, columns]])
        # Later slots hold only the stays that are taken to go on, and no prediction knows them.
        times = np.arange(span.start, span.stop)
        changed = (former != latest) & (times <= current)
        followed = users[(changed[0] | (changed[1] & (times == current - 1))).any(axis=1)]
        bounds, followers = self._followers.indptr, self._followers.indices
        cells = ranges(bounds[followed], bounds[followed + 1] - bounds[followed])
        return users[changed.any(axis=(0, 2))], followers[cells]

    def _numbered(self, slots: Slots) -> tuple[Ints, list[Ints]]:
        users, places = self._people.numbers(slots.visitors), self._places.numbers(slots.places)
        known = users != ABSENT
        return users[known], [places[table[known]] for table in slots.tables]


class LivePredictions:
    """For the last of `days`. The model is fitted once, and the day's slots count as they close.

    `area_days` are the same days by area, if any places are merged.
    """

    def __init__(
        self,
        people: People,
        places: Places,
        days: dict[int, Slots],
        groups: Sequence[Group],
        settings: Settings,
        area_days: dict[int, Slots] | None = None,
    ) -> None:
        self._people, self._settings = people, settings
        mates = group_mates(people.names, [group.members for group in groups])
        self._levels = [_Level(people, places, days, mates, settings)]
        if area_days is not None:
            self._levels.append(_Level(people, Places(set()), area_days, mates, settings))
        self._current = -1
        self._moved: set[int] = set()
        self._waiting: dict[int, None] = {}
        """Those whose mates or companions have moved, the longest waiting first."""

    @property
    def pending(self) -> bool:
        """Whether `changes` has more to give, with no further event."""
        return bool(self._waiting)

    def set_slots(
        self, users: Ints, first: int, stop: int, slots: Slots, area_slots: Slots | None = None
    ) -> None:
        """Give these users their places in today's slots from local time `first` up to `stop`."""
        slot = self._settings.slot
        span = slice(first % DAY // slot, (stop - 1) % DAY // slot + 1)
        for level, own in zip(self._levels, (slots, area_slots or slots), strict=False):
            moved, followers = level.set_slots(users, span, own, self._current)
            self._moved.update(moved.tolist())
            self._waiting.update(dict.fromkeys(followers.tolist()))

    def changes(self, now: int) -> dict[str, Prediction | None]:
        """The predictions that may have changed, for the slot of today that holds local `now`."""
        names, current = self._people.names, now % DAY // self._settings.slot
        if current != self._current:
            self._current, self._moved = current, set(range(len(names)))
        followers = (user for user in self._waiting if user not in self._moved)
        users, self._moved = sorted({*self._moved, *islice(followers, _FOLLOWERS_A_STEP)}), set()
        for user in users:
            self._waiting.pop(user, None)
        found: dict[str, Prediction | None] = {names[user]: None for user in users}
        levels = [level.predictor for level in self._levels]
        if users and levels[0].names:
            made = predictions_at(levels, now, np.array(users), names, self._settings.timezone)
            found.update((one.user, one) for one in made)
        return found
