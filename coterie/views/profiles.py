"""Why each group is one: when and where it met in the window, and its friendship scores."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import msgspec
import numpy as np
import polars as pl

from coterie.durations import DAY, HOUR
from coterie.groups.records import Group
from coterie.groups.similarity.friendship import friendship, friendship_scores
from coterie.localtime import weekday
from coterie.numerics.arrays import NOISE, Bools, Ints, Matrix, membership
from coterie.views.crowds import Haunt, Whereabouts
from coterie.window.window import Window


class Profile(msgspec.Struct, frozen=True):
    """When and where one group met over the grouping's whole period, and how close it is."""

    hours: list[int]
    """For each hour from Monday 00:00, the most members who were together on any one day."""
    places: dict[str, float]
    """For the areas where its pairs spend most time, the hours with two or more members there."""
    friendship: dict[str, tuple[float, float]]
    """The mean over its pairs, and over all the study's. Meetings are timed to the interval."""
    totals: list[int] = []
    """The same as `hours`, but summed over the days."""
    days: list[int] = []
    """The days on which the study has data in that hour. `totals` over `days` is the mean."""
    by: Literal["scans", "places"] = "scans"
    """Whether "together" is sighting or being sighted by a member, or being in one area."""
    crowds: dict[str, tuple[float, int]] = {}
    """For each of `places`, the mean and the greatest number of members there in those hours."""


@dataclass
class _Week:
    """Counts of each group's members by hour of the week, added up a day at a time."""

    most: Ints
    totals: Ints
    days: Ints

    @classmethod
    def of(cls, groups: int) -> "_Week":
        most, totals = np.zeros((2, groups, 7, 24), np.int64)
        return cls(most, totals, np.zeros((7, 24), np.int64))

    def add(self, day: int, present: Ints, has_data: Bools) -> None:
        at = weekday(day)
        self.most[:, at] = np.maximum(self.most[:, at], present)
        self.totals[:, at] += present
        self.days[at] += has_data


class Profiler:
    """Makes the profiles of any groups of one window."""

    def __init__(self, window: Window) -> None:
        self._window = window

    def profiles(self, groups: list[Group]) -> dict[str, Profile]:
        """A group is timed by its scans, unless it was found by its places or has no sightings."""
        members = self._window.numbers([group.members for group in groups])
        people = membership(members, len(self._window.names))
        # Only groups that were found by places can overlap.
        labels = np.full(people.shape[1], NOISE, np.int32)
        for at, group in enumerate(groups):
            if not group.meetings:
                labels[members[at]] = at
        by_scans = self._scanned(people, labels)
        by_places, haunts = self._placed(people)
        pairs = max(people.shape[1] * (people.shape[1] - 1), 1)
        scores = {
            name: (friendship_scores(measure, people), round(float(measure.sum()) / pairs, 5))
            for name, measure in self._friendship.items()
        }

        def profile(at: int) -> Profile:
            week = by_scans if by_scans.most[at].any() or not by_places.days.any() else by_places
            return Profile(
                week.most[at].ravel().tolist(),
                {one.area: one.hours for one in haunts[at]},
                {name: (round(float(own[at]), 5), usual) for name, (own, usual) in scores.items()},
                week.totals[at].ravel().tolist(),
                week.days.ravel().tolist(),
                "scans" if week is by_scans else "places",
                {one.area: (one.mean, one.most) for one in haunts[at]},
            )

        return {group.id: profile(at) for at, group in enumerate(groups)}

    def _scanned(self, people: Matrix, labels: Ints) -> _Week:
        """In each hour, the members who sighted another of their group, or were sighted by one."""
        week, length = _Week.of(people.shape[0]), self._window.settings.interval
        starts, hours = np.arange(0, DAY, length)[:, None], np.arange(0, DAY, HOUR)
        overlaps = ((starts < hours + HOUR) & (hours < starts + length)).astype(np.float32)
        for number, one in self._window.days.items() if (labels != NOISE).any() else ():
            cells, met = one.encounters(), np.zeros((len(labels), len(starts)), np.float32)
            own = labels[cells.user]
            inside = (own == labels[cells.peer]) & (own != NOISE)
            met[cells.user[inside], cells.interval[inside]] = 1
            met[cells.peer[inside], cells.interval[inside]] = 1
            scans = np.bincount(one.day.counts.interval, minlength=len(starts))
            week.add(number, people @ (met @ overlaps > 0).astype(np.int64), scans @ overlaps > 0)
        return week

    def _placed(self, people: Matrix) -> tuple[_Week, list[list[Haunt]]]:
        """In each hour, the most members in one area at once. Also each group's usual areas."""
        week, (most, haunts) = _Week.of(people.shape[0]), self._whereabouts.crowds(people)
        for at, (day, has_data) in enumerate(self._whereabouts.has_data.items()):
            week.add(day, most[:, at], has_data)
        return week, haunts

    @cached_property
    def _whereabouts(self) -> Whereabouts:
        return Whereabouts(self._window)

    @cached_property
    def _friendship(self) -> dict[str, Matrix]:
        window, length = self._window, self._window.settings.interval
        days = [
            pl.DataFrame(
                {
                    "user": cells.user,
                    "peer": cells.peer,
                    "time": cells.interval * np.int64(length) + number * DAY,
                }
            )
            for number, one in window.days.items()
            if len(cells := one.encounters())
        ]
        return friendship(pl.concat(days, rechunk=False), window.active, length) if days else {}
