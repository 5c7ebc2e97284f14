"""Gives groups their ids, and says who went where since the day before."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, product

import numpy as np
from msgspec.structs import replace

from coterie.groups.matching import Lineage, lineage
from coterie.groups.records import NOISE, Change, ChangeKind, Group, Grouping, Move
from coterie.groups.verdict import verdict
from coterie.numerics.arrays import Matrix, matrix
from coterie.state.digest import digest_of

_Route = tuple[str | None, str | None]
"""A move's source and target."""


def memberships(*sides: Sequence[Collection[str]]) -> list[Matrix]:
    """Several lists of groups, over one numbering of all their members."""
    flat = [list(chain.from_iterable(side)) for side in sides]
    numbers = {name: at for at, name in enumerate(dict.fromkeys(chain(*flat)))}
    return [
        matrix(
            np.repeat(np.arange(len(side)), list(map(len, side))),
            np.fromiter(map(numbers.__getitem__, names), np.int32, len(names)),
            1,
            (len(side), len(numbers)),
        )
        for side, names in zip(sides, flat, strict=True)
    ]


def linked(grouping: Grouping, previous: Grouping | None, day: int) -> Grouping:
    """The grouping with ids and changes that follow from the day before's.

    A group takes the id of the one that it continues, or a new one made from its birth.
    """
    before, groups = previous.groups if previous else [], grouping.groups
    found = lineage(*memberships([g.members for g in before], [g.members for g in groups]))
    after = [
        replace(g, id=before[found.continued[at]].id if at in found.continued else _new_id(g, day))
        for at, g in enumerate(groups)
    ]
    moves = _moves(
        _labels(before, previous.noise if previous else []), _labels(after, grouping.noise)
    )
    changes = _changes(found, [g.id for g in before], [g.id for g in after], moves)
    return replace(
        grouping, groups=after, changes=[replace(one, day=grouping.last_day) for one in changes]
    )


def regrouped(grouping: Grouping, groups: list[Group]) -> Grouping:
    """The same users in other groups, not yet linked."""
    users = grouping.users
    noise = sorted(users.difference(*(group.members for group in groups)))
    judged = verdict(grouping.method, groups, len(users))
    return replace(grouping, groups=groups, noise=noise, changes=[], **judged)


def with_ids(grouping: Grouping, ids: Mapping[str, str]) -> Grouping:
    """The same, with these ids replaced in its groups and changes."""

    def new(old: str) -> str:
        return ids.get(old, old)

    changes = [
        replace(
            change,
            before=list(map(new, change.before)),
            after=list(map(new, change.after)),
            moves=[
                Move(move.source and new(move.source), move.target and new(move.target), move.users)
                for move in change.moves
            ],
        )
        for change in grouping.changes
    ]
    groups = [replace(group, id=new(group.id)) for group in grouping.groups]
    return replace(grouping, groups=groups, changes=changes)


def _new_id(group: Group, day: int) -> str:
    return "g" + digest_of([day, group.members, group.meetings and group.meetings.places])[:10]


def _labels(groups: Sequence[Group], noise: list[str]) -> dict[str, list[str]]:
    return {NOISE: noise} | {group.id: group.members for group in groups}


def _moves(before: dict[str, list[str]], after: dict[str, list[str]]) -> dict[_Route, list[str]]:
    """Where groups overlap, one who leaves several or joins several goes by every route between."""
    left, joined = _only_in(before, after), _only_in(after, before)
    moves: dict[_Route, list[str]] = defaultdict(list)
    for name in sorted(left.keys() | joined.keys()):
        for route in product(_or_nowhere(left[name]), _or_nowhere(joined[name])):
            moves[route].append(name)
    return moves


def _only_in(day: dict[str, list[str]], other: dict[str, list[str]]) -> dict[str, set[str]]:
    """For each user, the labels that they have on one day and not on the other."""
    labels = defaultdict(set)
    for label, names in day.items():
        if names != (others := other.get(label, [])):
            for name in set(names).difference(others):
                labels[name].add(label)
    return labels


def _or_nowhere(labels: set[str]) -> Sequence[str | None]:
    return sorted(labels) if labels else [None]


def _changes(
    found: Lineage, before: list[str], after: list[str], moves: dict[_Route, list[str]]
) -> Iterator[Change]:
    """Every move is in at least one. A move between two groups may be in a change of each."""
    out_of, into = defaultdict(set), defaultdict(set)
    for route in moves:
        out_of[route[0]].add(route)
        into[route[1]].add(route)
    told: set[_Route] = set()

    def change(kind: ChangeKind, olds: list[str], news: list[str], routes: set[_Route]) -> Change:
        own = [Move(*route, moves[route]) for route in sorted(routes, key=str)]
        users = sorted({name for move in own for name in move.users})
        return Change(kind, olds, news, users, own)

    def regrouping(kind: ChangeKind, olds: list[str], news: list[str]) -> Change:
        """It has the moves among its groups, and all those of any that begins or ends with it."""
        routes = {
            route for old in olds for route in out_of[old] if old not in now or route[1] in news
        }
        routes |= {route for new in news if new not in then for route in into[new]}
        told.update(route for route in routes if route[0] in olds and route[1] in news)
        return change(kind, olds, news, routes)

    then, now = set(before), set(after)
    for new, olds in found.merges.items():
        yield regrouping("merge", [before[old] for old in olds], [after[new]])
    for old, news in found.splits.items():
        yield regrouping("split", [before[old]], [after[new] for new in news])
    merged = {old for olds in found.merges.values() for old in olds}
    split_off = {new for news in found.splits.values() for new in news}
    for old in sorted(
        set(range(len(before))) - {*found.continued.values(), *merged, *found.splits}
    ):
        yield change("death", [before[old]], [], out_of[before[old]])
    for new in sorted(set(range(len(after))) - {*found.continued, *split_off, *found.merges}):
        yield change("birth", [], [after[new]], into[after[new]])
    for group in (after[new] for new in sorted(found.continued)):
        if joined := into[group] - told:
            yield change("join", [group], [group], joined)
        if left := out_of[group] - told:
            yield change("leave", [group], [group], left)
    if (None, NOISE) in moves:
        yield change("arrive", [], [], {(None, NOISE)})
    if (NOISE, None) in moves:
        yield change("depart", [], [], {(NOISE, None)})
