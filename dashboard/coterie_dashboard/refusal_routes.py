"""What a study was sent and refused."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

import msgspec

from coterie.events.reasons import REASONS
from coterie.localtime import instant
from coterie.registry.marks import remembered
from coterie.registry.study import Study
from coterie.registry.tokens import Grant
from coterie.upkeep.refusal_log import REPLAY, TOKENLESS, UNKNOWN, Refused
from coterie_dashboard.parameters import Limit, Offset, StudyResults, TheBackend, TheCaller
from coterie_dashboard.refusals import REQUEST_REASONS, as_sentence
from coterie_dashboard.routing import get
from coterie_dashboard.rules import AGGREGATES

Unit = Literal["events", "requests", "records"]


class ReasonCount(msgspec.Struct, frozen=True):
    reason: str
    unit: Unit
    count: int
    sentence: str


class RefusedSender(msgspec.Struct, frozen=True):
    kind: str
    token: str | None = None
    user: str | None = None
    label: str = ""
    revoked: bool = False


class RefusalRow(ReasonCount, frozen=True):
    first: datetime
    last: datetime
    sender: RefusedSender


class RefusalPage(msgspec.Struct, frozen=True):
    study: str
    reasons: list[ReasonCount]
    total: int = 0
    refusals: list[RefusalRow] = []


@get("/api/refusals", allow=AGGREGATES)
def get_refusals(
    backend: TheBackend,
    caller: TheCaller,
    results: StudyResults,
    offset: Offset = 0,
    limit: Limit = 100,
) -> RefusalPage:
    """What was refused: totals by reason, and a row for each sender and reason, the latest first.

    The unit `records` is of a replay's sightings and associations. Those refused as its file was
    read have no row. An aggregate token gets the totals alone.
    """
    study = results.study
    log, account = backend.refusals.of(study), backend.statuses.status(study).rejected
    reasons = [
        ReasonCount(reason, _unit(reason), count, _meaning(reason))
        for reason, count in log.totals.items()
    ] + [
        ReasonCount(reason, "records", count, _meaning(reason))
        for reason, count in account.items()
        if reason not in log.totals
    ]
    reasons.sort(key=lambda one: (-one.count, one.reason))
    if not caller.sees_individuals:
        return RefusalPage(study.name, reasons)
    grants = backend.studies.tokens.by_id(study, fresh=False)
    rows = [_row(one, study, grants) for one in log.rows[offset : offset + limit]]
    return RefusalPage(study.name, reasons, len(log.rows), rows)


def _unit(reason: str) -> Unit:
    if reason in ("bad_batch", "wrong_secret"):
        return "records"
    return "events" if reason in REASONS else "requests"


def _meaning(reason: str) -> str:
    """Never what a sender was told, which is not for every caller to see."""
    if reason in REASONS:
        return as_sentence(REASONS[reason])
    return REQUEST_REASONS.get(reason, "The request could not be used.")


def _row(one: Refused, study: Study, grants: Mapping[str, Grant]) -> RefusalRow:
    if grant := grants.get(one.sender):
        user = grant.user if grant.user and remembered([grant.user], study.erasures)[0] else None
        sender = RefusedSender(grant.role, one.sender, user, grant.label, grant.revoked)
    else:
        sender = RefusedSender(one.sender if one.sender in TOKENLESS else UNKNOWN)
    sentence = one.sentence or _meaning(one.reason)
    first, last = instant(one.first), instant(one.last)
    unit = "records" if one.sender == REPLAY else _unit(one.reason)
    return RefusalRow(one.reason, unit, one.count, sentence, first, last, sender)


ROUTES = [get_refusals]
