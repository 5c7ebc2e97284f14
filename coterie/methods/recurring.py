"""Joins sessions that have the same people, and keeps the groups that beat chance.

Chance is a shift of each user's trace by a random number of whole days. That leaves people who
sleep in one building every night together, and scatters a class.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from coterie.methods.arrays import Floats, Ints, Matrix, matrix, membership, overlaps
from coterie.methods.sessions import WEEK, Attendance

_ALIKE_AT_ONE_PLACE, _ALIKE_ANYWHERE = 0.5, 0.75
_WITHIN = 0.75
# Just above 7 ** -3, the chance that three given people keep one timetable.
_SIGNIFICANCE = 0.005
_DAY = WEEK // 7


@dataclass(frozen=True)
class Recurring:
    members: Ints
    """Exactly the group of one session, so every pair meets epsilon and delta there."""
    sessions: list[tuple[int, int]]
    """The place and start of each session with much the same people, that one first."""
    full_meetings: int
    """Days on which every member came."""
    excess: float
    """How many more people keep this timetable than a time shift would leave on it."""


def recurring_groups(table: Attendance, found: list[Ints], users: int) -> list[Recurring]:
    """`found` are the groups of single sessions, as rows of `table`."""
    if not found:
        return []
    codes = table.place.astype(np.int64) * WEEK + table.start
    distinct: dict[tuple[int, bytes], list[Ints]] = {}
    for rows in found:
        distinct.setdefault((table.place[rows[0]], table.user[rows].tobytes()), []).append(rows)
    variants = list(distinct.values())
    people = [table.user[same[0]] for same in variants]
    support = np.array([len(same) for same in variants])
    families = _families(membership(people, users), np.array([key[0] for key in distinct]), support)
    timetables = [
        list(dict.fromkeys(int(codes[rows[0]]) for one in family for rows in variants[one]))
        for family in families
    ]
    coverage = _coverage(timetables, codes, table.user, users)
    groups = []
    for index, (family, timetable) in enumerate(zip(families, timetables, strict=True)):
        members = people[family[0]]
        chance, excess = _against_chance(coverage[7 * index : 7 * index + 7], members)
        if chance <= _SIGNIFICANCE:
            sessions = [divmod(code, WEEK) for code in timetable]
            groups.append(
                Recurring(
                    members, sessions, _full_meetings(table, codes, members, timetable), excess
                )
            )
    return _without_fragments(groups, users)


def _families(variants: Matrix, place: Ints, support: Ints) -> list[list[int]]:
    """Gather variants of one group around the most typical, which comes first."""
    sizes = variants.sum(axis=1)
    rows, columns, _, jaccard = overlaps(variants, variants)
    close = jaccard >= np.where(place[rows] == place[columns], _ALIKE_AT_ONE_PLACE, _ALIKE_ANYWHERE)
    alike = matrix(rows[close], columns[close], jaccard[close], (len(sizes),) * 2)
    taken = np.zeros(len(sizes), bool)
    families = []
    for head in np.argsort(-sizes * (alike @ support), kind="stable").tolist():
        if not taken[head]:
            near = alike.indices[alike.indptr[head] : alike.indptr[head + 1]]
            families.append([head, *near[~taken[near] & (near != head)].tolist()])
            taken[near] = True
    return families


def _coverage(timetables: list[list[int]], codes: Ints, user: Ints, users: int) -> Matrix:
    """Seven rows a timetable: how many of its sessions each user has, shifted by 0 to 6 days."""
    sessions, session = np.unique(codes, return_inverse=True)
    row = np.repeat(np.arange(len(timetables)) * 7, [len(timetable) for timetable in timetables])
    place, start = np.divmod(np.concatenate(timetables)[:, None], WEEK)
    shifted = place * WEEK + (start + np.arange(7) * _DAY) % WEEK
    column = np.minimum(np.searchsorted(sessions, shifted), len(sessions) - 1)
    held = sessions[column] == shifted
    shape = (7 * len(timetables), len(sessions))
    wanted = matrix((row[:, None] + np.arange(7))[held], column[held], 1, shape)
    return (wanted @ matrix(session, user, 1, (len(sessions), users))).tocsr()


def _against_chance(coverage: Matrix, members: Ints) -> tuple[float, float]:
    """The chance that shifted traces keep the timetable as the members do, and the excess."""
    involved = np.unique(coverage.indices)
    kept = coverage[:, involved].toarray()
    own = np.sort(kept[0, np.searchsorted(involved, members)])
    tests = []
    for bar in {own[0], own[len(own) // 4], own[len(own) // 2]}:
        odds, count = (kept >= bar).mean(axis=0), int((own >= bar).sum())
        tests.append((_at_least(count, odds[odds > 0]), round(count - float(odds.sum()), 2)))
    return min(tests)


def _at_least(count: int, odds: Floats) -> float:
    """The upper tail of a sum of coins, each with its own odds."""
    distribution = np.ones(1)
    for value, coins in zip(*np.unique(odds, return_counts=True), strict=True):
        distribution = np.convolve(
            distribution, np.diff(bdtr(np.arange(coins + 1), coins, value), prepend=0)
        )
    return float(distribution[count:].sum())


def _full_meetings(table: Attendance, codes: Ints, members: Ints, timetable: list[int]) -> int:
    days = set()
    for code in timetable:
        first, stop = np.searchsorted(codes, [code, code + 1])
        present = table.visited[first:stop][np.isin(table.user[first:stop], members)].sum(axis=0)
        days |= {(week, code % WEEK // _DAY) for week in np.flatnonzero(present == len(members))}
    return len(days)


def _without_fragments(groups: list[Recurring], users: int) -> list[Recurring]:
    """Drop those who are only the part of a larger group that stays on at its place."""
    people = membership([group.members for group in groups], users)
    places = [{place for place, _ in group.sessions} for group in groups]
    fragments = {
        small
        for small, large, count, _ in zip(*overlaps(people, people), strict=True)
        if _WITHIN * len(groups[small].members) <= count
        and len(groups[small].members) < len(groups[large].members)
        and places[small] <= places[large]
    }
    return [group for index, group in enumerate(groups) if index not in fragments]
