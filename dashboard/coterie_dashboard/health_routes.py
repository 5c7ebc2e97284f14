"""A study's health: who is silent, and each user's coverage."""

from datetime import datetime
from typing import Annotated

import msgspec
from litestar.params import QueryParameter
from msgspec.structs import replace

from coterie.localtime import instant
from coterie.upkeep.health import (
    SILENT_AFTER,
    CoveragePage,
    StreamHealth,
    UserHealth,
    user_rows,
)
from coterie.upkeep.off_roster import OffRoster, explained
from coterie_dashboard.parameters import Limit, Offset, StudyResults, TheBackend, TheCaller
from coterie_dashboard.routing import get
from coterie_dashboard.rules import AGGREGATES, READERS

_Search = Annotated[
    str, QueryParameter(description="Only users whose id, or whose device's, holds this text.")
]
_Days = Annotated[int, QueryParameter(ge=1, le=366, description="How many of the last days.")]
_MOST_OFF_ROSTER = 100


class StudyHealth(msgspec.Struct, frozen=True):
    study: str
    live: bool
    judged_at: datetime | None
    silent_after: int
    last_heard: datetime | None
    users: int
    silent: int
    never_heard: int
    streams: list[StreamHealth]
    off_roster_total: int
    total: int = 0
    people: list[UserHealth] = []
    off_roster: list[OffRoster] = []


@get("/api/health", allow=AGGREGATES)
def get_study_health(
    backend: TheBackend,
    caller: TheCaller,
    results: StudyResults,
    search: _Search = "",
    offset: Offset = 0,
    limit: Limit = 100,
) -> StudyHealth:
    """Who is silent or was never heard in each stream, and who sends from off the roster.

    Silence is `silent_after` seconds up to `judged_at`, which in a `live` study is the wall clock's
    time. An aggregate token gets the counts alone.
    """
    findings = backend.health.findings(results.study)
    health, streams = findings.health, findings.health.streams
    if not caller.sees_individuals:
        # To the second, it would be when one person last reported.
        streams = [
            replace(one, last_heard=one.last_heard.replace(minute=0, second=0)) for one in streams
        ]
    counts = StudyHealth(
        results.study.name,
        health.live,
        None if health.judged_at is None else instant(health.judged_at),
        SILENT_AFTER,
        max((one.last_heard for one in streams), default=None),
        health.people.height,
        len(health.silent),
        health.never_heard,
        streams,
        findings.off_roster.height,
    )
    if not caller.sees_individuals:
        return counts
    found = health.found(search, backend.studies.secret)
    return replace(
        counts,
        total=found.height,
        people=user_rows(found[offset : offset + limit]),
        off_roster=explained(results.study, findings.off_roster[:_MOST_OFF_ROSTER]),
    )


@get("/api/coverage", allow=READERS)
def get_coverage(
    backend: TheBackend,
    results: StudyResults,
    days: _Days = 60,
    search: _Search = "",
    offset: Offset = 0,
    limit: Limit = 100,
) -> CoveragePage:
    """The hours in which each user reported, by day and stream, in the order of /api/health."""
    health = backend.health.findings(results.study).health
    found = health.found(search, backend.studies.secret)
    return health.coverage(found, slice(offset, offset + limit), days)


ROUTES = [get_study_health, get_coverage]
