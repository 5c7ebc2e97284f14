"""Groups over time, as the page's alluvial chart draws them."""

from collections.abc import Sequence
from datetime import date
from itertools import pairwise

import msgspec
import polars as pl

from coterie.groups.records import NOISE, Grouping
from coterie.views.flows import Flows

_COLUMNS, _GROUPS_A_DAY, _USERS_NAMED = 12, 14, 100


class Bar(msgspec.Struct, frozen=True):
    """A group, or "noise", on the day that has this position in `days`."""

    column: int
    group: str
    size: int


class Ribbon(msgspec.Struct, frozen=True):
    """Those who are in `source` on one of the days, and in `target` on the next of them."""

    column: int
    source: str
    target: str
    width: float
    """In users. One who leaves or joins several groups at once is shared among their ribbons."""
    moved: int
    users: list[str]
    """The first 100 of those who moved. None are named where the group is the same."""


class Alluvium(msgspec.Struct, frozen=True):
    """The groups on a few days, and who went where between them."""

    days: list[date]
    groups: list[str]
    """From top to bottom."""
    hidden: int
    """Smaller groups that are left out."""
    bars: list[Bar]
    ribbons: list[Ribbon]


def spread(days: Sequence[date]) -> list[date]:
    """As many of these days as there is room for, evenly spaced from the first to the last."""
    steps = min(_COLUMNS, len(days)) - 1
    return [days[at * (len(days) - 1) // max(steps, 1)] for at in range(steps + 1)]


def alluvium(groupings: Sequence[Grouping]) -> Alluvium:
    """Of one grouping for each day to be shown, in order."""
    members = {
        one.last_day: {NOISE: one.noise} | {group.id: group.members for group in one.groups}
        for one in groupings
        if one.last_day
    }
    rows = [(day, group, own) for day in members for group, own in members[day].items() if own]
    if not rows:
        return Alluvium(list(members), [], 0, [], [])
    table = pl.DataFrame(rows, ["day", "group", "user"], orient="row")
    memberships = table.explode("user").with_columns(provisional=False)
    flows = Flows.of(memberships, list(members), _GROUPS_A_DAY)
    steps = list(pairwise(members.values()))

    def ribbon(column: int, source: str, target: str, width: float) -> Ribbon:
        before, after = steps[column]
        left = set(before[source]).difference(after.get(source, ()))
        moved = sorted(left.intersection(after[target]).difference(before.get(target, ())))
        return Ribbon(column, source, target, round(width, 2), len(moved), moved[:_USERS_NAMED])

    return Alluvium(
        flows.days,
        flows.order,
        flows.hidden,
        [Bar(column, group, size) for (column, group), size in flows.sizes.items()],
        [ribbon(*link) for link in flows.links],
    )
