"""SocialDBC within each session: one place, at one time of the week.

Pooled over all their visits, two students who share one class of four are far apart. Within that
class's session they are close.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from coterie.methods.arrays import Bools, Ints
from coterie.methods.socialdbc import Neighbours, Thresholds, socialdbc
from coterie.methods.stays import in_slots

WEEK = 7 * 86_400


@dataclass(frozen=True)
class Attendance:
    """A row for each regular of each session, in order of place, start and user."""

    place: Ints
    start: Ints
    """Seconds into the week, which like the epoch begins on a Thursday."""
    user: Ints
    visited: Bools
    """A column for each week that has data."""
    observed: Bools
    """Whether anything is known of where the user was at that time."""


def attendance(
    stays: pl.DataFrame, places: Ints, slot: int, min_stay: float, min_visits: int
) -> Attendance:
    """A visit is a stay of over `min_stay` seconds in a slot; a regular has `min_visits`."""
    slots, per_week = in_slots(stays, slot), WEEK // slot
    week = (pl.col("slot") // per_week).rank("dense") - 1
    slots = slots.with_columns(start=pl.col("slot") % per_week, week=week)
    width = slots["week"].n_unique()
    regulars = (
        slots.filter(
            pl.col("amount") > min_stay, pl.col("place").is_in(pl.Series(places).implode())
        )
        .group_by("place", "start", "user")
        .agg("week")
        .filter(pl.col("week").list.len() >= min_visits)
        .sort("place", "start", "user")
        .with_row_index("row")
    )

    def weeks(rows: pl.DataFrame) -> Bools:
        table = np.zeros((regulars.height, width), bool)
        table[rows["row"].to_numpy(), rows["week"].to_numpy()] = True
        return table

    place, start, user = (regulars[name].to_numpy() for name in ("place", "start", "user"))
    anywhere = regulars.drop("week").join(
        slots.select("start", "user", "week"), on=["start", "user"]
    )
    return Attendance(place, start * slot, user, weeks(regulars.explode("week")), weeks(anywhere))


def session_groups(table: Attendance, thresholds: Thresholds) -> list[Ints]:
    """The groups of every session, each as rows of `table`."""
    changes = (np.diff(table.place) != 0) | (np.diff(table.start) != 0)
    edges = [0, *(np.flatnonzero(changes) + 1).tolist(), len(table.user)]
    records = np.hstack([table.visited, table.observed])
    # Neighbouring slots often have the very same attendance.
    solved: dict[bytes, list[Ints]] = {}
    groups = []
    for first, stop in pairwise(edges):
        if stop - first >= thresholds.min_group_size:
            key = records[first:stop].tobytes()
            if key not in solved:
                solved[key] = _one_session(records[first:stop], thresholds)
            groups += [first + rows for rows in solved[key]]
    return groups


def _one_session(records: Bools, thresholds: Thresholds) -> list[Ints]:
    alike: dict[bytes, list[int]] = {}
    for row, record in enumerate(records):
        alike.setdefault(record.tobytes(), []).append(row)
    points = list(alike.values())
    visited, observed = np.hsplit(records[[rows[0] for rows in points]].astype(np.int32), 2)
    joint = visited @ visited.T
    # Two users are compared only over the weeks in which both were observed.
    either = visited @ observed.T + observed @ visited.T - joint
    distance = (np.maximum(either, 1) - joint) / np.maximum(either, 1)
    near = distance <= thresholds.epsilon
    if near.all() and joint.min() >= thresholds.min_joint_visits:
        return [np.arange(len(records))] if len(records) >= thresholds.min_points else []
    point, other = np.nonzero(near)
    neighbours = Neighbours(point, other, distance[near], joint[near])
    groups = socialdbc(neighbours, np.array([len(rows) for rows in points]), thresholds)
    return [np.array(sorted(row for point in group for row in points[point])) for group in groups]
