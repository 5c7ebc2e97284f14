"""Notes each refused post in the log of the study that it was meant for."""

from contextlib import suppress

from litestar.connection import ASGIConnection
from litestar.types import Scope

from coterie.errors import CoterieError
from coterie.registry.tokens import role_of
from coterie_dashboard.access import Access, rule_of
from coterie_dashboard.backend import Backend
from coterie_dashboard.guard import offered
from coterie_dashboard.refusals import explanation
from coterie_dashboard.rules import NOBODY, SENDING_ROLES, Connection, caller_of


async def note_refusal(backend: Backend, access: Access, error: Exception, scope: Scope) -> None:
    """For a route that takes events, and for a sender's token at any address, even a wrong one.

    Nothing of the path is kept, since it may hold a token.
    """
    request: Connection = ASGIConnection(scope)
    caller, handler = caller_of(request), scope.get("route_handler")
    if caller == NOBODY and not handler:
        candidates = (offered(request.headers), *scope["path"].split("/"))
        if token := next(filter(role_of, candidates), None):
            with suppress(CoterieError):
                caller = await access.identify(token)
    if caller.role in SENDING_ROLES or (handler and rule_of(handler).roles & SENDING_ROLES):
        reason, sentence = explanation(error)
        study = caller.study or request.query_params.get("study")
        backend.refusals.note(study, caller.sender, reason, sentence=sentence)
