"""SocialDBC within each session: one slot of the day at one place, on one weekday or on all days.

Pooled over all their visits, two students who share one class of four are far apart. Within that
class's session they are close. A session of all days is what shows a group in its first week.

No one is in two groups of one session, so groups grow only from, and take in only, those who are
still in none. The keenest are tried first.
"""

from dataclasses import dataclass

import numpy as np

from coterie.groups.socialdbc.attendance import SIZES, Attendance, DaySets, Sizes
from coterie.numerics.arrays import Floats, Ints, ranges
from coterie.numerics.compiled import compiled

_WEEKDAYS = np.array([1, 2, 4, 8, 16, 32, 64, 127])
"""As bits from Monday's, those of each of a booking's sessions."""


@dataclass(frozen=True, eq=False)
class SessionGroups:
    """The groups of single sessions, in order of booking."""

    booking: Ints
    weekdays: Ints
    """As bits from Monday's: those on which it meets at least half as much as on its best."""
    bounds: Ints
    """Where each group's `rows` start, and the last's end."""
    rows: Ints
    """Of the attendance table."""


def session_groups(
    table: Attendance, epsilon: Floats, min_joint_visits: Ints, min_size: int, min_points: int
) -> SessionGroups:
    """Every session's groups. `epsilon` and `min_joint_visits` are given for each place."""
    days, least = table.days_of[_WEEKDAYS], max(min_size, min_points)
    sessions, bounds, rows, came, seen = _regulars(
        table.bounds,
        table.user.take(table.visitor),
        table.visited,
        table.observed,
        table.slot,
        table.slotting.slot[table.place] // 900,
        days,
        SIZES,
        min_joint_visits[table.place],
        # Those who come less often than this are left to their weekdays' sessions.
        len(table.weekdays) // 4,
        least,
    )
    place = table.place[sessions // 8]
    session, edges, members = _grown(
        bounds, came, seen, SIZES, epsilon[place], min_joint_visits[place], min_size, least
    )
    booking, kind = np.divmod(sessions[session], 8)
    weekdays, daily = _WEEKDAYS[kind], np.flatnonzero(kind == 7)
    sizes = np.diff(edges)[daily]
    own = members[ranges(edges[daily], sizes)]
    weekdays[daily] = _usual_weekdays(came[own], seen[own], np.cumsum(sizes) - sizes, days[:7])
    return SessionGroups(booking, weekdays, edges, rows.take(members))


def _usual_weekdays(came: DaySets, seen: DaySets, firsts: Ints, days: DaySets) -> Ints:
    """Of groups whose rows start at `firsts`. A day on which no member was seen does not count."""
    held, rates = np.bitwise_or.reduceat(seen, firsts), np.zeros((7, len(firsts)))
    for weekday, own in enumerate(days):
        visits = np.bitwise_count(came & own).ravel()
        total = np.add.reduceat(visits, firsts * came.shape[1], dtype=np.int64)
        rates[weekday] = total / np.maximum(np.bitwise_count(held & own).sum(axis=1), 1)
    return np.asarray(_WEEKDAYS[:7] @ (2 * rates >= rates.max(axis=0)))


@compiled
def _regulars(
    bounds: Ints,
    user: Ints,
    visited: DaySets,
    observed: DaySets,
    slot: Ints,
    quarters: Ints,
    days: DaySets,
    sizes: Sizes,
    min_visits: Ints,
    min_visits_of_all_days: int,
    least: int,
) -> tuple[Ints, Ints, Ints, DaySets, DaySets]:
    """The sessions with `least` regulars, eight to a booking, and the bounds of their rows.

    For each row: the table's row, and the session's days on which the user came and was observed.
    """
    words, room, count, used = days.shape[1], 8 * len(user), 0, 0
    sessions, edges = np.empty(8 * len(slot), np.int64), np.zeros(8 * len(slot) + 1, np.int64)
    rows, often = np.empty(room, np.int32), np.empty(len(user), np.int64)
    came, seen = np.empty((room, words), np.uint16), np.empty((room, words), np.uint16)
    known = np.empty((len(user), words), np.uint16)
    for booking in range(len(slot)):
        candidates, first = 0, slot[booking] * quarters[booking]
        for row in range(bounds[booking], bounds[booking + 1]):
            visits = 0
            for word in range(words):
                visits += sizes[visited[row, word]]
            often[candidates] = row
            candidates += visits >= min_visits[booking]
        if candidates < least:
            continue
        for at in range(candidates):
            for word in range(words):
                known[at, word] = 0
                for quarter in range(first, first + quarters[booking]):
                    known[at, word] |= observed[user[often[at]], quarter, word]
        for session in range(8):
            wanted = max(min_visits[booking], min_visits_of_all_days * (session == 7))
            for at in range(candidates):
                rows[used], visits = often[at], 0
                for word in range(words):
                    came[used, word] = visited[often[at], word] & days[session, word]
                    seen[used, word] = known[at, word] & days[session, word]
                    visits += sizes[came[used, word]]
                used += visits >= wanted
            if used - edges[count] >= least:
                sessions[count], edges[count + 1], count = 8 * booking + session, used, count + 1
            used = edges[count]
    return sessions[:count], edges[: count + 1], rows[:used], came[:used], seen[:used]


@compiled
def _grown(
    bounds: Ints,
    came: DaySets,
    seen: DaySets,
    sizes: Sizes,
    epsilon: Floats,
    min_joint_visits: Ints,
    min_size: int,
    min_points: int,
) -> tuple[Ints, Ints, Ints]:
    """Each group's session, the bounds of its members, and those members as rows of `came`."""
    sessions, edges = np.empty(len(came), np.int64), np.zeros(len(came) + 1, np.int64)
    members, taken, groups = np.empty(len(came), np.int64), np.zeros(len(came), np.bool_), 0
    near, distinct = np.empty(len(came), np.int64), np.empty(len(came), np.int64)
    visits, distances, words = np.zeros(len(came), np.int32), np.empty(len(came)), came.shape[1]

    def compared(one: int, other: int) -> tuple[float, int]:
        """Their Jaccard distance over the days on which both were observed, and joint visits."""
        joint = either = 0
        for word in range(words):
            joint += sizes[came[one, word] & came[other, word]]
            both_seen = seen[one, word] & seen[other, word]
            either += sizes[(came[one, word] | came[other, word]) & both_seen]
        return (either - joint) / either if joint else 1.0, joint

    def is_repeat(one: int, other: int) -> bool:
        differ = 0
        for word in range(words):
            differ |= came[one, word] ^ came[other, word] | seen[one, word] ^ seen[other, word]
        return differ == 0

    def grow(core: int, session: int) -> int:
        """Write the members after those of the groups so far, and say how many they are."""
        neighbours = linked = 0
        for other in range(bounds[session], bounds[session + 1]):
            if not taken[other]:
                distance, joint = compared(core, other)
                neighbours += distance <= epsilon[session]
                near[linked], distances[linked] = other, distance - (other == core)
                linked += distance <= epsilon[session] and joint >= min_joint_visits[session]
        joined = records = 0
        # Few distances differ, so finding each in turn is sooner done than a sort.
        nearest = -1.0 if neighbours >= min_points and linked >= min_size else 1.0
        while nearest < 1:
            following = 1.0
            for at in range(linked):
                if distances[at] > nearest:
                    following = min(following, distances[at])
                elif distances[at] == nearest:
                    # Members with the same record are checked as one, which keeps a crowd cheap.
                    other, record, fits = near[at], 0, True
                    while fits and record < records and not is_repeat(distinct[record], other):
                        distance, joint = compared(distinct[record], other)
                        fits = distance <= epsilon[session] and joint >= min_joint_visits[session]
                        record += 1
                    members[edges[groups] + joined], distinct[records] = other, other
                    joined, records = joined + fits, records + (fits and record == records)
            nearest = following
        return joined

    for session in range(len(epsilon)):
        left, keenest = bounds[session + 1] - bounds[session], 0
        for row in range(bounds[session], bounds[session + 1]):
            visits[row] = compared(row, row)[1]
            keenest = max(keenest, visits[row])
        for keenness in range(keenest, 0, -1):
            for core in range(bounds[session], bounds[session + 1]):
                if visits[core] == keenness and not taken[core] and left >= min_points:
                    joined = grow(core, session)
                    if joined >= min_size:
                        sessions[groups], edges[groups + 1] = session, edges[groups] + joined
                        for member in range(edges[groups], edges[groups + 1]):
                            taken[members[member]] = True
                        groups, left = groups + 1, left - joined
    return sessions[:groups], edges[: groups + 1], members[: edges[groups]]
