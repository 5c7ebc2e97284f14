"""Finds out who is calling, and holds them to the route's rule."""

from collections.abc import Sequence

from litestar.concurrency import sync_to_thread
from litestar.handlers import BaseRouteHandler

from coterie import limits
from coterie.registry.tokens import Grant, Tokens, id_of, role_of
from coterie_dashboard.gathering import Gatherer
from coterie_dashboard.guard import expect_owner, offered
from coterie_dashboard.refusals import StatusError
from coterie_dashboard.rules import NOBODY, OPEN, OWNER, SENDING_ROLES, Caller, Connection, Rule

_OWNER = Caller("owner")
_LIMITS = {
    "device": "A device's token only posts its user's events.",
    "gateway": "A gateway's token only posts events, to the routes for gateways.",
    "reader": "A reader's token only reads its study.",
    "aggregate": "An aggregate token only reads figures that are of no one person.",
}


class Access:
    """The app's guard. With no `tokens`, as in a service that has no API, it admits the owner."""

    def __init__(self, tokens: Tokens | None = None) -> None:
        self._tokens = tokens
        self._senders: Gatherer[str, Grant | None] = Gatherer(
            lambda waiting: sync_to_thread(self._look_up, waiting)
        )

    async def check(self, request: Connection, handler: BaseRouteHandler) -> None:
        rule = rule_of(handler)
        if rule == OPEN:
            return
        in_path = rule.token_in == "path"
        token = request.path_params["token"] if in_path else offered(request.headers)
        if in_path or role_of(token):
            await self._admit(request, token, rule)
        else:
            expect_owner(request.scope, request.headers)
            request.scope["user"] = _OWNER
            if "owner" not in rule.roles:
                wanted = " or ".join(sorted(rule.roles))
                raise StatusError(403, f"This takes a {wanted} token, from `coterie token create`.")

    async def identify(self, token: str) -> Caller:
        """The holder of a token, which may have been revoked, or NOBODY."""
        return _caller(token, await self._grant(token))

    def _last_seen(self, request: Connection, token: str) -> Caller | None:
        """The sender of a small post. To look up each token first would double a post's time."""
        size = request.headers.get("content-length", "")
        is_small = size.isdecimal() and int(size) <= limits.SMALL_POST_BYTES
        # With either of these, the stated length is not the body's.
        is_plain = not any(
            f"{kind}-encoding" in request.headers for kind in ("content", "transfer")
        )
        if self._tokens and is_small and is_plain:
            grant = self._tokens.last_seen(token)
            if grant and grant.role in SENDING_ROLES and not grant.revoked:
                return _caller(token, grant, confirmed=False)
        return None

    async def _admit(self, request: Connection, token: str, rule: Rule) -> None:
        confirms = request.route_handler.opt.get("confirms_token")
        caller = (confirms and self._last_seen(request, token)) or await self.identify(token)
        if caller is NOBODY:
            raise token_refusal(None)
        # Before any refusal, which is then filed under this study and sender.
        request.scope["user"] = caller
        if caller.revoked and not rule.takes_revoked:
            raise token_refusal(caller)
        if caller.role not in rule.roles:
            raise StatusError(403, _LIMITS[caller.role])
        if caller.role not in SENDING_ROLES and _named_studies(request) - {caller.study}:
            raise StatusError(403, f"This token is only for the study {caller.study!r}.")

    async def _grant(self, token: str) -> Grant | None:
        if not (role := role_of(token)):
            return None
        if role in SENDING_ROLES:
            return await self._senders.result(token)
        # The last known tokens serve, so that a page stays open while Kafka is down.
        [known] = await sync_to_thread(self._look_up, [token], fresh=False)
        return known or await self._senders.result(token)

    def _look_up(self, tokens: Sequence[str], *, fresh: bool = True) -> list[Grant | None]:
        return self._tokens.look_up(tokens, fresh=fresh) if self._tokens else [None] * len(tokens)


def token_refusal(known: Caller | Grant | None) -> StatusError:
    """For a token that is revoked, or else not `known` at all."""
    if known:
        return StatusError(401, "This token has been revoked.", reason="revoked_token")
    return StatusError(401, "This token is unknown or revoked.", reason="unknown_token")


def _caller(token: str, grant: Grant | None, *, confirmed: bool = True) -> Caller:
    if not grant:
        return NOBODY
    own = grant.role, grant.study, grant.user, id_of(token), grant.label
    return Caller(*own, token, grant.revoked, confirmed)


def rule_of(handler: BaseRouteHandler) -> Rule:
    rule: Rule = handler.opt.get("allow", OWNER)
    return rule


def _named_studies(request: Connection) -> set[str]:
    """In the query's `study` and the path's `name`."""
    in_path = [request.path_params["name"]] if "name" in request.path_params else []
    return {*request.query_params.getall("study", []), *in_path}
