"""Whether a group that keeps a timetable at one place is more than a coincidence.

Moving each user's visits on by random whole days scatters a class. A week has only seven such
shifts, so the chance that as many would keep the timetable is worked out and not sampled.

Shifts say nothing of people who meet on most days, nor much of a few who have a room to themselves.
They could explain such a group only as the lucky part of a crowd with the same habit on other days.
Where there are no such rivals, it is enough that the same people come back too often to have been
drawn anew each day from the place's visitors.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc, betainc, chdtrc, gammaln

from coterie.groups.socialdbc.attendance import SIZES, Attendance, DaySets, Sizes
from coterie.numerics.arrays import Bools, Floats, Ints, Matrix
from coterie.numerics.compiled import compiled

# Just above 7 ** -3, the chance that three given people keep one timetable.
_ALONE, _WITH_OTHERS = 0.005, 0.001
# Even one who visits no other place could have stayed away.
_MOST_CHANCE_TO_COME = 0.5
# Percent: half a day in seven. In a room of their own, a member's odd absence makes no rival.
_SLIGHT_GAIN = 7


@dataclass(frozen=True, eq=False)
class Candidates:
    """Groups at one place each. The tables have a row for each."""

    booking: Ints
    """Of the session whose group the members are."""
    members: Matrix
    """Its columns are the attendance table's visitors."""
    timetable: Matrix
    """For each booking, the weekdays as bits."""


def beyond_chance(table: Attendance, groups: Candidates) -> tuple[Bools, Floats]:
    """For each group: whether it is, and by how many members."""
    place, members, timetable = table.place[groups.booking], groups.members, groups.timetable
    shifted = _shifted(np.unique(table.weekdays))
    tallies = _fits(
        table.bounds,
        table.visitor,
        _habits(table),
        np.bitwise_count(shifted[:, None] & np.arange(128)[:, None]),
        table.first_visitor[place],
        table.first_visitor[place + 1],
        (members.indptr, members.indices),
        (timetable.indptr, timetable.indices, timetable.data),
        len(table.user),
    )
    (count, gain, spread), by_shift, shifts = tallies.T[:3], tallies[:, 3:], shifted.shape[1]
    expected, variance = by_shift.mean(axis=1), spread / shifts**2
    by_days = _at_least(count, expected, variance) <= _ALONE
    # Two clubs that book one room on different days each make the other look like chance.
    # Together they do not.
    unevenness = by_shift.var(axis=1) / np.maximum(variance, 1e-9) * (shifts - 1)
    by_days |= (count >= 2 * expected) & (chdtrc(shifts - 1, unevenness) <= _WITH_OTHERS)

    sizes, visitors = np.diff(members.indptr), np.diff(table.first_visitor)[place]
    meetings, came, crowd, visits = _meetings(
        table.bounds,
        table.visitor,
        table.visited,
        groups.booking,
        (members.indptr, members.indices),
        len(table.user),
    )
    chance = np.minimum(crowd / np.maximum(meetings, 1) / visitors, _MOST_CHANCE_TO_COME)
    choices = gammaln(visitors + 1) - gammaln(sizes + 1) - gammaln(visitors - sizes + 1)
    with np.errstate(divide="ignore"):
        drawn = choices + np.log(bdtrc(came - 1, sizes * meetings, chance))
    daily, alone = 2 * meetings >= len(table.weekdays), 4 * came >= 3 * visits
    unrivalled = daily & (gain == 0) | alone & (gain <= _SLIGHT_GAIN)
    recurs = unrivalled & (drawn <= np.log(_ALONE))
    return by_days | recurs, np.where(by_days, count - expected, sizes * (1 - chance)).round(2)


def _shifted(weekdays: Ints) -> Ints:
    """Each of the 128 sets of weekdays, moved on by 0, 1 and so on among these that have data."""
    held = np.arange(128)[:, None] >> weekdays & 1
    return np.stack([held @ (1 << np.roll(weekdays, -by)) for by in range(len(weekdays))], axis=1)


def _habits(table: Attendance) -> Ints:
    """For each row, the weekdays on which the visitor comes: in two weeks, once there are three."""
    days = table.days_of[1 << np.arange(7)]
    least = 1 + (np.median(SIZES[days].sum(axis=1)) >= 3)
    habits = np.zeros(len(table.visited), np.int8)
    for weekday, own in enumerate(days):
        visits = sum(
            np.bitwise_count(table.visited[:, at] & own[at]).astype(np.int16)
            for at in range(len(own))
        )
        habits |= (visits >= least).astype(np.int8) << weekday
    return habits


def _at_least(count: Ints, mean: Floats, variance: Floats) -> Floats:
    """The upper tail of a sum of coins, by the binomial with its mean and variance.

    That is exact where the coins are alike.

    >>> float(_at_least(np.array(3), np.array(3 / 7), np.array(18 / 49)).round(4))
    0.0029
    """
    chance = 1 - variance / np.maximum(mean, 1e-9)
    return np.where(count > 0, betainc(count, np.maximum(mean / chance - count, 0) + 1, chance), 1)


@compiled
def _fits(
    bounds: Ints,
    visitor: Ints,
    habits: Ints,
    shared: Sizes,
    firsts: Ints,
    stops: Ints,
    members: tuple[Ints, Ints],
    timetable: tuple[Ints, Ints, Ints],
    visitors: int,
) -> Ints:
    """Which shifts of each timetable best fit those visitors who have over half of it under one.

    The columns are: the members whom it fits as it is; the most that a shift gains any visitor, as
    a percentage of the timetable; the sum over visitors of the shifts that fit times those that do
    not; and the visitors of each shift.
    `shared` is the number of weekdays in common, by timetable's, visitor's and shift.
    """
    shifts = shared.shape[2]
    tallies, kept = (
        np.zeros((len(firsts), 3 + shifts), np.int64),
        np.zeros((visitors, shifts), np.int32),
    )
    group_of = np.full(visitors, -1)
    for group in range(len(firsts)):
        for who in members[1][members[0][group] : members[0][group + 1]]:
            group_of[who] = group
        kept[firsts[group] : stops[group]] = sessions = 0
        for cell in range(timetable[0][group], timetable[0][group + 1]):
            booking, weekdays = timetable[1][cell], timetable[2][cell]
            sessions += shared[weekdays, weekdays, 0]
            for row in range(bounds[booking], bounds[booking + 1]):
                if habits[row]:
                    for shift in range(shifts):
                        kept[visitor[row], shift] += shared[weekdays, habits[row], shift]
        for who in range(firsts[group], stops[group]):
            best = fitting = 0
            for shift in range(shifts):
                best = max(best, kept[who, shift])
            if 2 * best > sessions:
                for shift in range(shifts):
                    tallies[group, 3 + shift] += kept[who, shift] == best
                    fitting += kept[who, shift] == best
                tallies[group, 0] += (group_of[who] == group) & (kept[who, 0] == best)
                gain = -(100 * (kept[who, 0] - best) // sessions)
                tallies[group, 1] = max(tallies[group, 1], gain)
                tallies[group, 2] += fitting * (shifts - fitting)
    return tallies


@compiled
def _meetings(
    bounds: Ints,
    visitor: Ints,
    visited: DaySets,
    bookings: Ints,
    members: tuple[Ints, Ints],
    visitors: int,
) -> Ints:
    """In each group's booking: days when most came, its and everyone's visits then, all visits."""
    found, group_of = np.zeros((4, len(bookings)), np.int64), np.full(visitors, -1)
    came = np.empty((2, 16 * visited.shape[1]), np.int32)
    for group, booking in enumerate(bookings):
        first, stop = members[0][group], members[0][group + 1]
        for who in members[1][first:stop]:
            group_of[who] = group
        came[:] = 0
        for row in range(bounds[booking], bounds[booking + 1]):
            theirs = came[int(group_of[visitor[row]] != group)]
            for word in range(visited.shape[1]):
                for day in range(16):
                    theirs[16 * word + day] += visited[row, word] >> day & 1
        for day in range(came.shape[1]):
            found[3, group] += came[0, day] + came[1, day]
            if 2 * came[0, day] > stop - first:
                found[0, group] += 1
                found[1, group] += came[0, day]
                found[2, group] += came[0, day] + came[1, day]
    return found
