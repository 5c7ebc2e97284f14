"""A study's health: who is silent, and each user's coverage."""

from typing import Annotated

from litestar.params import QueryParameter
from msgspec.structs import replace

from coterie.upkeep.health_records import CoveragePage, StudyHealth
from coterie.upkeep.off_roster import explained
from coterie_dashboard.parameters import Limit, Offset, StudyResults, TheBackend, TheCaller
from coterie_dashboard.routing import get
from coterie_dashboard.rules import AGGREGATES, READERS

_Search = Annotated[
    str, QueryParameter(description="Only users whose id, or whose device's, holds this text.")
]
_Days = Annotated[int, QueryParameter(ge=1, le=366, description="How many of the last days.")]
_MOST_OFF_ROSTER = 100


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
    health, strangers = findings.health, findings.off_roster
    if not caller.sees_individuals:
        return replace(health.counts(), off_roster_total=strangers.height)
    return replace(
        health.summary(health.found(search, backend.studies.secret), slice(offset, offset + limit)),
        off_roster_total=strangers.height,
        off_roster=explained(results.study, strangers[:_MOST_OFF_ROSTER]),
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
