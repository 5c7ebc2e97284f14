"""Why each group is one: when and where it met in the last week, and its friendship scores."""

from functools import cached_property

import msgspec
import numpy as np
import polars as pl

from coterie.analysis.results import Group
from coterie.analysis.window import Window
from coterie.localtime import weekday
from coterie.methods.arrays import Matrix, membership
from coterie.methods.friendship import friendship, friendship_scores
from coterie.settings import DAY

_HOURS_A_WEEK, _PLACES_NAMED = 168, 5


class Profile(msgspec.Struct, frozen=True):
    hours: list[int]
    """From Monday 00:00: how many members were with another of the group."""
    places: dict[str, float]
    """Hours in which most of the group was there."""
    friendship: dict[str, tuple[float, float]]
    """The mean over its pairs, and over all the study's. Meetings are timed to the interval."""


class Profiler:
    def __init__(self, window: Window) -> None:
        self._window = window.last_week()

    def profiles(self, groups: list[Group]) -> dict[str, Profile]:
        window, time = self._window, pl.col("time")
        people = membership(window.numbers([group.members for group in groups]), len(window.names))
        cells, sizes = people.tocoo(), people.sum(axis=1)
        members = pl.DataFrame(
            {"group": cells.row, "user": cells.col, "size": sizes[cells.row]}
        ).cast(pl.Int32)
        crowds = (
            window.stays.filter(pl.col("closes") > 0)
            .join(members, on="user")
            .group_by("group", "size", "place", "time")
            .agg(present=pl.len().cast(pl.Int32))
            .filter(2 * pl.col("present") > pl.col("size"))
        )
        together = crowds.select("group", "time", "present")
        if not window.counts.is_empty():
            inside = window.counts.join(members, on="user").join(
                members, left_on=["group", "peer"], right_on=["group", "user"]
            )
            together = inside.group_by("group", "time").agg(present=pl.col("user").n_unique())
        hour = ((time // DAY + weekday(0)) % 7 * 24 + time % DAY // 3600).alias("hour")
        by_hour = together.group_by("group", hour).agg(pl.max("present"))
        hours = np.zeros((len(groups), _HOURS_A_WEEK), int)
        hours[by_hour["group"], by_hour["hour"]] = by_hour["present"]
        places: list[dict[str, float]] = [{} for _ in groups]
        stays = (
            crowds.group_by("group", "place").len().sort("len", "place", descending=[True, False])
        )
        for group, place, slots in stays.iter_rows():
            if len(places[group]) < _PLACES_NAMED:
                places[group][window.places[place]] = slots * window.grain / 3600
        pairs = max(len(window.names) * (len(window.names) - 1), 1)
        scores = {
            name: (friendship_scores(measure, people), float(measure.sum()) / pairs)
            for name, measure in self._friendship.items()
        }
        return {
            group.id: Profile(
                hours[at].tolist(),
                places[at],
                {
                    name: (round(float(own[at]), 5), round(usual, 5))
                    for name, (own, usual) in scores.items()
                },
            )
            for at, group in enumerate(groups)
        }

    @cached_property
    def _friendship(self) -> dict[str, Matrix]:
        window = self._window
        if window.counts.is_empty():
            return {}
        return friendship(window.counts, window.active, window.settings.interval)
