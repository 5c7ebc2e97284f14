"""Joins sessions that have the same people, and keeps the groups that beat chance."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from coterie.coding import order_of
from coterie.groups.socialdbc.attendance import Attendance, DaySets
from coterie.groups.socialdbc.chance import Candidates, beyond_chance
from coterie.groups.socialdbc.families import heads
from coterie.groups.socialdbc.sessions import SessionGroups
from coterie.numerics.arrays import Bools, Floats, Ints, Matrix, matrix, rows_of, run_starts
from coterie.numerics.compiled import compiled

_ALIKE_AT_ONE_PLACE, _ALIKE_ANYWHERE = 0.5, 0.75
_WITHIN = 0.75


@dataclass(frozen=True, eq=False)
class Recurring:
    """Groups that meet on a timetable, a row each."""

    members: Matrix
    """By user. Exactly the group of one session, so every pair meets epsilon and delta there."""
    booking: Ints
    """That session's."""
    timetable: Matrix
    """For each booking at which much the same people meet, the weekdays as bits."""
    all_met: Ints
    """Days on which every member came to that session's place."""
    excess: Floats
    """How many more people keep the timetable than chance would put on it."""


def recurring_groups(table: Attendance, found: SessionGroups) -> Recurring:
    """Join the groups of single sessions at each place, test them, and join them across places.

    A group of several places is described by the one at which they most often all met.
    """
    cells = (
        np.ones(len(found.rows), bool),
        table.visitor.take(found.rows),
        found.bounds.astype(np.int32),
    )
    variants: Matrix = sparse.csr_array(cells, (len(found.booking), len(table.user)))
    head, family = np.unique(heads(variants, _ALIKE_AT_ONE_PLACE), return_inverse=True)
    shape = len(head), len(table.place)
    timetable = _united(family, found.booking, found.weekdays, shape)
    groups = Candidates(found.booking[head], variants[head], timetable)
    real, excess = beyond_chance(table, groups)

    kept = np.flatnonzero(real)
    own, timetable = groups.members[kept], timetable[kept]
    members = matrix(rows_of(own), table.user[own.indices], 1, (len(kept), len(table.observed)))
    _, family = np.unique(heads(members, _ALIKE_ANYWHERE), return_inverse=True)
    all_met = _all_met(
        table.bounds,
        table.visitor,
        table.visited,
        table.days_of,
        (own.indptr, own.indices),
        (timetable.indptr, timetable.indices, timetable.data),
        len(table.user),
    )
    all_met = np.bitwise_count(all_met).sum(axis=1, dtype=np.int64)
    order = np.lexsort((-all_met * np.diff(members.indptr), family))
    best = order[run_starts(family[order])]
    shape = len(best), len(table.place)
    timetable = _united(family[rows_of(timetable)], timetable.indices, timetable.data, shape)

    shape = len(best), len(table.slotting.slot)
    places = matrix(rows_of(timetable), table.place[timetable.indices], True, shape)
    whole = np.flatnonzero(~_fragments(members[best], places))
    chosen = kept[best[whole]]
    return Recurring(
        members[best[whole]],
        groups.booking[chosen],
        timetable[whole],
        all_met[best[whole]],
        excess[chosen],
    )


@compiled
def _all_met(
    bounds: Ints,
    visitor: Ints,
    visited: DaySets,
    days_of: DaySets,
    members: tuple[Ints, Ints],
    timetable: tuple[Ints, Ints, Ints],
    visitors: int,
) -> DaySets:
    """For each group, the days on which all its members came to one slot of its timetable."""
    met = np.zeros((len(members[0]) - 1, visited.shape[1]), np.uint16)
    group_of = np.full(visitors, -1)
    for group in range(len(met)):
        first, stop = members[0][group], members[0][group + 1]
        for who in members[1][first:stop]:
            group_of[who] = group
        for cell in range(timetable[0][group], timetable[0][group + 1]):
            booking = timetable[1][cell]
            for word in range(met.shape[1]):
                days, present = days_of[timetable[2][cell], word], 0
                for row in range(bounds[booking], bounds[booking + 1]):
                    if group_of[visitor[row]] == group:
                        days, present = days & visited[row, word], present + 1
                met[group, word] |= days * (present == stop - first)
    return met


def _united(group: Ints, booking: Ints, weekdays: Ints, shape: tuple[int, int]) -> Matrix:
    """Groups by bookings, with all the weekdays that any of these rows gives."""
    order = order_of(cell := group.astype(np.int64) * shape[1] + booking)
    first = run_starts(cell[order])
    bits = np.bitwise_or.reduceat(weekdays[order], first)
    return matrix(group[order[first]], booking[order[first]], bits, shape)


def _fragments(members: Matrix, places: Matrix) -> Bools:
    """Whether each group is only the part of a larger one that stays on at its places."""
    sizes, shared = np.diff(members.indptr), (members @ members.T).tocoo()
    within = (shared.data >= _WITHIN * sizes[shared.row]) & (sizes[shared.row] < sizes[shared.col])
    small, large = shared.row[within], shared.col[within]
    elsewhere = np.diff((places[small] > places[large]).indptr) > 0
    return np.isin(np.arange(len(sizes)), small[~elsewhere])
