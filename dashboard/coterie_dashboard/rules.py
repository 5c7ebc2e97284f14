"""Who may call a route, and who is calling.

Each route declares its rule, as in `@get("/api/groups", allow=READERS)`. One with no rule is the
owner's alone. A handler gets its caller as `caller: TheCaller`, or from `caller_of(request)`.
"""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from litestar.connection import ASGIConnection

from coterie.registry.tokens import Role
from coterie.upkeep import refusal_log

CallerRole = Literal["owner", "nobody"] | Role
Connection = ASGIConnection[Any, Any, Any, Any]
SENDING_ROLES: frozenset[CallerRole] = frozenset({"device", "gateway"})


@dataclass(frozen=True)
class Rule:
    """The roles that may call a route. `|` joins two rules."""

    roles: frozenset[CallerRole]
    token_in: Literal["header", "path"] = "header"
    takes_revoked: bool = False

    def __or__(self, other: "Rule") -> Self:
        return replace(self, roles=self.roles | other.roles)

    @property
    def in_path(self) -> Self:
        """The token is the path parameter `token`. The owner's is not taken there."""
        return replace(self, roles=self.roles - {"owner"}, token_in="path")

    @property
    def or_revoked(self) -> Self:
        """A revoked token reaches the handler too, which must look at `caller.revoked`."""
        return replace(self, takes_revoked=True)


OWNER = Rule(frozenset({"owner"}))
READERS = OWNER | Rule(frozenset({"reader"}))
AGGREGATES = READERS | Rule(frozenset({"aggregate"}))
"""Unless `caller.sees_individuals`, the answer must hold nothing of any one person."""
DEVICES = OWNER | Rule(frozenset({"device"}))
GATEWAYS = OWNER | Rule(frozenset({"gateway"}))
OPEN = Rule(frozenset({"nobody"}))
"""No token is asked for or looked at, so the answer must say nothing of any study."""

SMALLEST_CROWD = 5
"""An aggregate token is told of no group, gathering, place or flow of fewer people."""


@dataclass(frozen=True)
class Caller:
    """Who made a request."""

    role: CallerRole
    study: str | None = None
    """The one study that the token is for. The owner has them all."""
    user: str = ""
    """Whose events a device posts."""
    token_id: str = ""
    label: str = ""
    token: str = field(default="", repr=False)
    revoked: bool = False
    confirmed: bool = True
    """False if the token was only good when last seen. The `Poster` then looks it up."""

    @property
    def sees_individuals(self) -> bool:
        return self.role in READERS.roles

    @property
    def smallest_crowd(self) -> int:
        """Counts of fewer people are withheld from this caller."""
        return 1 if self.sees_individuals else SMALLEST_CROWD

    @property
    def sender(self) -> str:
        """How the log of refusals names the caller."""
        return self.token_id or (refusal_log.OWNER if self.role == "owner" else refusal_log.UNKNOWN)

    @property
    def who(self) -> str:
        """How the audit log names the caller."""
        label = self.label and f"({self.label})"
        return " ".join(filter(None, (self.role, self.token_id, label)))


NOBODY = Caller("nobody")


def caller_of(request: Connection) -> Caller:
    caller: Caller = request.scope.get("user", NOBODY)
    return caller
