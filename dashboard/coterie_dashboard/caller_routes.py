"""Tells a caller who they are, and the owner what has been done to a study."""

from typing import Literal

import msgspec
from litestar.params import FromPath

from coterie.errors import UnknownStudyError
from coterie.registry.audit import AuditEntry
from coterie_dashboard.parameters import Limit, Offset, TheBackend, TheCaller
from coterie_dashboard.routing import get
from coterie_dashboard.rules import AGGREGATES, OWNER, CallerRole

Right = Literal["aggregates", "individuals", "export", "manage"]
_RIGHTS: dict[CallerRole, list[Right]] = {
    "owner": ["aggregates", "individuals", "export", "manage"],
    "reader": ["aggregates", "individuals", "export"],
    "aggregate": ["aggregates"],
}


class Me(msgspec.Struct, frozen=True):
    role: CallerRole
    study: str | None
    label: str
    may: list[Right]
    smallest_crowd: int


class AuditPage(msgspec.Struct, frozen=True):
    total: int
    entries: list[AuditEntry]


@get("/api/me", allow=AGGREGATES)
def get_me(caller: TheCaller) -> Me:
    """The caller's role, their one `study` unless they are the owner, and what they `may` do.

    Counts of fewer people than `smallest_crowd` are withheld from them.
    """
    return Me(caller.role, caller.study, caller.label, _RIGHTS[caller.role], caller.smallest_crowd)


@get("/api/studies/{name:str}/audit", allow=OWNER)
def get_audit(
    backend: TheBackend, name: FromPath[str], offset: Offset = 0, limit: Limit = 100
) -> AuditPage:
    """Exports, erasures and changes, the latest first. A deleted study's stay."""
    if name not in backend.studies.ever(fresh=False):
        raise UnknownStudyError(name)
    entries = backend.studies.audit.entries(name)
    return AuditPage(len(entries), entries[offset : offset + limit])


ROUTES = [get_me, get_audit]
