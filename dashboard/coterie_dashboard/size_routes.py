"""The groups as figures alone, which is all that an aggregate token is told of them."""

from datetime import date

import msgspec

from coterie.settings import Method
from coterie_dashboard.parameters import KeptMethod, PastDay, StudyResults, TheCaller
from coterie_dashboard.routing import get
from coterie_dashboard.rules import AGGREGATES

# The other kinds of change are of single people.
_OF_GROUPS = ("birth", "death", "merge", "split")


class DayCounts(msgspec.Struct, frozen=True):
    day: date
    groups: int
    changes: dict[str, int]


class GroupSizes(msgspec.Struct, frozen=True):
    study: str
    method: Method
    days: list[DayCounts]
    day: date | None = None
    sizes: list[int] = []
    smaller_groups: int = 0
    users: int = 0
    ungrouped: int | None = None


@get("/api/groups/sizes", allow=AGGREGATES)
def get_group_sizes(
    caller: TheCaller, results: StudyResults, method: KeptMethod, day: PastDay = None
) -> GroupSizes:
    """The sizes of the settled groups, and how many groups and changes each day had.

    `day` is null while there are none. For an aggregate token, groups of fewer than 5 are only
    counted, as `smaller_groups`, and `ungrouped` is null if it is under 5.
    """
    days = [
        DayCounts(
            own,
            entry.counts["groups"],
            {kind: entry.counts[kind] for kind in _OF_GROUPS if kind in entry.counts},
        )
        for own, entry in results.history(method).days.items()
    ]
    if not (found := results.grouping(method, day)):
        return GroupSizes(results.study.name, method, days)
    least = caller.smallest_crowd
    sizes = [len(group.members) for group in found.groups if len(group.members) >= least]
    return GroupSizes(
        results.study.name,
        method,
        days,
        found.last_day,
        sizes,
        len(found.groups) - len(sizes),
        len(found.users),
        len(found.noise) if caller.sees_individuals or len(found.noise) >= least else None,
    )


ROUTES = [get_group_sizes]
