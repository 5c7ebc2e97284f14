"""What a server checks before its app sees a request: the site, and whether it is the owner's.

On loopback anyone on the machine is the owner, but no other site in their browser. Anywhere else
takes the owner's token. What others may do is for each route's rule to say.
"""

import base64
import hmac
import ipaddress
from contextlib import suppress
from functools import lru_cache
from typing import Any, cast

import msgspec
from litestar.datastructures import Headers
from litestar.response.base import ASGIResponse
from litestar.types import ASGIApp, Receive, Scope, Send

from coterie_dashboard.refusals import Refusal, StatusError

_GUARD = "coterie.guard"
_OTHER_SITE = msgspec.json.encode(Refusal("Requests from other sites are refused."))


@lru_cache(maxsize=16)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self.token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers.from_scope(scope)
        origin, app = headers.get("origin"), self._app
        foreign = origin is not None and origin.partition("://")[2] != headers.get("host", "")
        if foreign and scope["raw_path"] != b"/healthz":
            app = ASGIResponse(body=_OTHER_SITE, status_code=403)
        cast(dict[str, Any], scope)[_GUARD] = self
        await app(scope, receive, send)


def owners_token(scope: Scope) -> str | None:
    """That of the server which took this request, if it has one."""
    guard: Guard | None = cast(dict[str, Any], scope).get(_GUARD)
    return guard.token if guard else None


def expect_owner(scope: Scope, headers: Headers) -> None:
    """Raises StatusError unless the request is the owner's."""
    if (token := owners_token(scope)) is None:
        # A site can point its own name at 127.0.0.1, but cannot hide that name.
        host = headers.get("host", "")
        if not is_loopback(host if host.endswith("]") else host.rsplit(":", 1)[0]):
            raise StatusError(403, "Without a token, the host must be loopback.")
    elif not hmac.compare_digest(offered(headers).encode("latin-1"), token.encode()):
        raise StatusError(
            401, "Send the token as `Authorization: Bearer TOKEN`, or as the password."
        )


def offered(headers: Headers) -> str:
    """The token in the header Authorization: a bearer's, Basic's password, or the whole value."""
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).partition(b":")[2].decode("latin-1")
    return credentials.strip() or scheme
