"""SocialDBC within each session: one place, at one time of the week.

Pooled over all their visits, two students who share one class of four are far apart. Within that
class's session they are close.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from coterie.methods.arrays import Bools, Ints, run_starts
from coterie.methods.durations import DAY
from coterie.methods.socialdbc import Neighbours, Thresholds, socialdbc
from coterie.methods.stays import Stays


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
    stays: Sequence[Stays], users: int, places: Bools, slot: int, min_stay: float, min_visits: int
) -> Attendance:
    """A visit is a stay of over `min_stay` seconds in a slot; a regular has `min_visits`."""
    weeks, per_day = sorted({one.day // 7 for one in stays}), DAY // slot
    shape = (len(places), 7, per_day, users, len(weeks))
    codes = []
    for one in stays:
        visits = one.where(places[one.place]).in_slots(slot)
        visits = visits.where(visits.amount > min_stay)
        cell = (
            visits.place,
            one.day % 7,
            visits.time // slot,
            visits.user,
            weeks.index(one.day // 7),
        )
        codes.append(np.ravel_multi_index(cell, shape))
    regular, week = np.divmod(np.sort(np.concatenate(codes)), len(weeks))
    first = run_starts(regular)
    visited = np.zeros((len(first), len(weeks)), bool)
    visited[np.repeat(np.arange(len(first)), np.diff(first, append=len(week))), week] = True
    enough = visited.sum(axis=1) >= min_visits
    place, weekday, time, user = np.unravel_index(regular[first[enough]], shape[:-1])

    observed = np.zeros((len(user), len(weeks)), bool)
    on_weekday = [np.flatnonzero(weekday == day) for day in range(7)]
    for one in stays:
        if len(rows := on_weekday[one.day % 7]):
            seen = np.zeros(users * per_day, bool)
            seen[one.user * np.int64(per_day) + one.time // slot] = True
            observed[rows, weeks.index(one.day // 7)] = seen[user[rows] * per_day + time[rows]]
    return Attendance(place, weekday * DAY + time * slot, user, visited[enough], observed)


def session_groups(table: Attendance, thresholds: Thresholds) -> list[Ints]:
    """The groups of every session, each as rows of `table`."""
    edges = [*run_starts(table.place, table.start).tolist(), len(table.user)]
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
