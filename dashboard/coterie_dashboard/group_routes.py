"""Groups, their history and gatherings."""

from datetime import date
from typing import Annotated

import msgspec
from litestar.params import FromPath, QueryParameter
from msgspec.structs import asdict, replace

from coterie.groups.records import Change, Gathering, Gatherings, Group, Grouping
from coterie.live.queries import Present
from coterie.live.records import Lane
from coterie.settings import Method
from coterie.views.alluvium import Alluvium, alluvium, spread
from coterie.views.pictures import Picture
from coterie.views.profiles import Profile
from coterie_dashboard.parameters import (
    EVERYTHING,
    KeptMethod,
    Limit,
    NotYet,
    Offset,
    PastDay,
    StudyResults,
)
from coterie_dashboard.past_views import PastViews
from coterie_dashboard.refusals import StatusError
from coterie_dashboard.routing import get
from coterie_dashboard.rules import READERS

_FirstDay = Annotated[date | None, QueryParameter(name="from", description="The first day.")]
_LastDay = Annotated[date | None, QueryParameter(description="The last day.")]
_PAST = PastViews()


class GroupPage(Grouping, frozen=True, kw_only=True):
    total: int
    lane: Lane


class NoGroupsYet(NotYet, frozen=True, kw_only=True):
    groups: list[Group]
    noise: list[str]
    changes: list[Change]


class _ByDay(msgspec.Struct, frozen=True):
    study: str
    method: Method
    digest: Annotated[
        str | None,
        msgspec.Meta(description="Of the state that all days are of. Null while workers catch up."),
    ]
    provisional: Annotated[date | None, msgspec.Meta(description="The day that has not closed.")]


class History(_ByDay, frozen=True):
    days: dict[date, str]
    counts: dict[date, dict[str, int]]


class ChangesByDay(_ByDay, frozen=True):
    days: dict[date, list[Change]]


class GatheringPage(Gatherings, frozen=True, kw_only=True):
    total: int
    lane: Lane


class NoGatheringsYet(NotYet, frozen=True, kw_only=True):
    gatherings: list[Gathering]


@get("/api/groups", allow=READERS)
def get_groups(
    results: StudyResults,
    method: KeptMethod,
    day: PastDay = None,
    offset: Offset = 0,
    limit: Limit = EVERYTHING,
    settled: Annotated[bool, QueryParameter(description="Without the live lane's moves.")] = False,
) -> GroupPage | NoGroupsYet:
    """The groups at present or on a past day, largest first. `total` counts them all.

    The `digest` is null for a day that has no data, or that the workers have yet to make.
    Where the `lane` is live, users have been moved among the last settled groups.
    """
    found: Grouping | None
    lane: Lane
    if settled:
        found, lane = results.grouping(method, day), "settled"
    else:
        found, lane = Present(results).grouping(method, day)
    if found:
        shown = replace(found, groups=found.groups[offset : offset + limit])
        return GroupPage(**asdict(shown), total=len(found.groups), lane=lane)
    name = results.study.name
    return NoGroupsYet(study=name, digest=None, total=0, groups=[], noise=[], changes=[])


@get("/api/groups/picture", allow=READERS)
def get_picture(results: StudyResults, method: KeptMethod, day: PastDay = None) -> Picture | None:
    """The network and similarity matrix, summarised in a large study.

    A past day's are made from its events when first asked for, which takes as long as reading them.
    """
    past = _PAST.of(results, method, day)
    return past.picture if past else results.picture(method)


@get("/api/groups/{id:str}/profile", allow=READERS)
def get_group_profile(
    results: StudyResults, method: KeptMethod, id: FromPath[str], day: PastDay = None
) -> Profile:
    """When and where a group met over its grouping's period, and its friendship scores."""
    past = _PAST.of(results, method, day)
    if profile := past.profiles.get(id) if past else results.profile(method, id):
        return profile
    raise StatusError(404, f"There is no such group {f'on {day}' if day else 'at present'}.")


@get("/api/history", allow=READERS)
def get_history(results: StudyResults, method: KeptMethod) -> History:
    """For each day, a digest of its groups, and how many groups and changes it had."""
    history = results.history(method)
    return History(
        results.study.name,
        method,
        history.digest,
        history.provisional,
        {day: entry.outcome for day, entry in history.days.items()},
        {day: entry.counts for day, entry in history.days.items()},
    )


@get("/api/history/flows", allow=READERS)
def get_flows(
    results: StudyResults, method: KeptMethod, from_: _FirstDay = None, to: _LastDay = None
) -> Alluvium:
    """The largest groups on up to 12 evenly spaced days, and who went where between them."""
    days = [day for day in results.history(method).days if (from_ or day) <= day <= (to or day)]
    return alluvium([one for day in spread(days) if (one := results.grouping(method, day))])


@get("/api/changes", allow=READERS)
def get_changes(
    results: StudyResults,
    method: KeptMethod,
    from_: _FirstDay = None,
    to: _LastDay = None,
) -> ChangesByDay:
    """Births, deaths, merges, splits, joins and leaves by day, each with who went where."""
    found = results.changes(method, from_, to)
    return ChangesByDay(results.study.name, method, found.digest, found.provisional, found.days)


@get("/api/gatherings", allow=READERS)
def get_gatherings(
    results: StudyResults, offset: Offset = 0, limit: Limit = EVERYTHING
) -> GatheringPage | NoGatheringsYet:
    """Who is together at `time`, largest first. In a live study that is the wall clock's."""
    found, lane = Present(results).gatherings()
    if found:
        shown = replace(found, gatherings=found.gatherings[offset : offset + limit])
        return GatheringPage(**asdict(shown), total=len(found.gatherings), lane=lane)
    return NoGatheringsYet(study=results.study.name, digest=None, total=0, gatherings=[])


ROUTES = [
    get_groups,
    get_picture,
    get_group_profile,
    get_history,
    get_flows,
    get_changes,
    get_gatherings,
]
