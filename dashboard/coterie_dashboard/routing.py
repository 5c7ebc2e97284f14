"""Litestar as Coterie sets it up: the decorators for handlers, and the app that routes to them."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any, cast
from urllib.parse import quote, unquote

import litestar
from litestar.di import Provide
from litestar.handlers import HTTPRouteHandler
from litestar.types import (
    ASGIApp,
    ControllerRouterHandler,
    Receive,
    Scope,
    Send,
)

from coterie_dashboard.access import Access
from coterie_dashboard.bodies import BoundedRequest
from coterie_dashboard.refusals import EXCEPTION_HANDLERS, declared
from coterie_dashboard.threads import in_a_thread

REFUSALS = declared(400, 401, 403, 404, 500, 503)
BODY_REFUSALS = REFUSALS | declared(408, 413, 415)
_CHANGE_REFUSALS = BODY_REFUSALS | declared(409)


def _decorator(
    verb: Callable[..., HTTPRouteHandler],
    path: str,
    **options: Any,
) -> Callable[[Callable[..., object]], HTTPRouteHandler]:
    return lambda handler: verb(path, **options)(in_a_thread(handler))


# For handlers that block, and so run in a thread. A handler's docstring describes its route,
# and `allow` is its rule.
get = partial(_decorator, litestar.get, responses=REFUSALS)
post = partial(_decorator, litestar.post, responses=_CHANGE_REFUSALS, status_code=200)
put = partial(_decorator, litestar.put, responses=_CHANGE_REFUSALS)
patch = partial(_decorator, litestar.patch, responses=_CHANGE_REFUSALS)
delete = partial(_decorator, litestar.delete, responses=REFUSALS | declared(409))

_OF_A_USER = re.compile(r"(?s)(/api/users/)(.+)(/[^/]+)")


def application(
    handlers: Sequence[ControllerRouterHandler],
    dependencies: Mapping[str, Provide] | None = None,
    access: Access | None = None,
    after_exception: Sequence[Callable[[Exception, Scope], Awaitable[None]]] = (),
) -> ASGIApp:
    """The app for these handlers. A path parameter may hold any text, escaped slashes too."""
    app = litestar.Litestar(
        # An app binds a handler to itself and to its dependencies.
        deepcopy(handlers),
        dependencies=dependencies,
        exception_handlers=EXCEPTION_HANDLERS,
        guards=[(access or Access()).check],
        after_exception=after_exception,
        request_class=BoundedRequest,
        request_max_body_size=None,
        middleware=[_unescaping],
        openapi_config=None,
        logging_config=None,
        # Otherwise a variable named LITESTAR_DEBUG or LITESTAR_PDB would decide.
        debug=False,
        pdb_on_exception=False,
    )

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        routed = {**scope, "path": _escaped(scope["raw_path"].decode("latin-1"))}
        # The server leaves out the body of the answer to a HEAD.
        if routed.get("method") == "HEAD":
            routed["method"] = "GET"
        await app(cast(Scope, routed), receive, send)

    return route


def _escaped(raw_path: str) -> str:
    """Litestar routes on the decoded path, where a slash in an id would start a new segment."""
    if found := _OF_A_USER.fullmatch(raw_path):
        raw_path = found[1] + found[2].replace("/", "%2F") + found[3]
    if "%" not in raw_path:
        return raw_path
    return "/".join(quote(unquote(segment), safe="") for segment in raw_path.split("/"))


def _unescaping(app: ASGIApp) -> ASGIApp:
    async def unescape(scope: Scope, receive: Receive, send: Send) -> None:
        if "%" in scope["path"]:
            scope["path_params"] = {
                name: unquote(value) if isinstance(value, str) else value
                for name, value in scope["path_params"].items()
            }
        await app(scope, receive, send)

    return unescape
