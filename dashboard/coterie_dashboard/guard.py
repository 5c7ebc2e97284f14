"""Who may talk to a server.

On loopback anyone on the machine may, but no other site in their browser. Anywhere else takes a
token. The health check is always open, and says nothing of the data.
"""

import base64
import hmac
import ipaddress
from contextlib import suppress
from functools import lru_cache

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from coterie.registry import tokens


@lru_cache(maxsize=16)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = (
            None if scope["path"] == "/healthz" else self._refusal(scope, Headers(scope=scope))
        )
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope, headers: Headers) -> Response | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if origin is not None and origin.partition("://")[2] != host:
            return JSONResponse({"error": "Requests from other sites are refused."}, 403)
        if device_token(headers):
            # That route checks the token itself.
            posting = (scope["method"], scope["path"]) == ("POST", "/api/events")
            return (
                None
                if posting
                else JSONResponse({"error": "A device's token only posts events."}, 403)
            )
        if self._token is None:
            # A site can point its own name at 127.0.0.1, but cannot hide that name.
            if is_loopback(host if host.endswith("]") else host.rsplit(":", 1)[0]):
                return None
            return JSONResponse({"error": "Without a token, the host must be loopback."}, 403)
        if hmac.compare_digest(_offered(headers), self._token.encode()):
            return None
        return JSONResponse(
            {"error": "Send the token as `Authorization: Bearer TOKEN`, or as the password."},
            401,
            {"WWW-Authenticate": 'Basic realm="Coterie"'},
        )


def device_token(headers: Headers) -> str | None:
    offered = _offered(headers).decode("latin-1")
    return offered if offered.startswith(tokens.PREFIX) else None


def _offered(headers: Headers) -> bytes:
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).partition(b":")[2]
    return credentials.encode("latin-1")
