"""Lets the pages that ask the same question after the same pulse share one answer."""

import asyncio
import time

from litestar.datastructures import Headers
from litestar.types import ASGIApp, Message, Receive, Scope, Send

_KEPT_SECONDS, _PULSE = 1.5, b"/api/pulse"
# What a page asks again and again while events arrive.
_SHARED = {
    f"/api/{path}".encode()
    for paths in (
        ("pulse", "status", "health", "coverage", "refusals", "gatherings", "occupancy", "areas"),
        ("groups", "groups/picture", "history", "history/flows", "predictions/scores"),
    )
    for path in paths
}
# The route's rule looks at the first two, so an answer is only for those who send the same.
_KEY_HEADERS = ("authorization", "host", "coterie-pulse")


class SharedAnswers:
    """Only a GET that has the header `Coterie-Pulse` is shared, and only under one credential.

    The header holds the versions that the page has seen, so no answer is older than they are. The
    pulse itself is shared for a second of the clock, and `Coterie-Wait` gives what is left of it.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._answers: dict[object, asyncio.Task[list[Message]]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["raw_path"]
        shareable = path in _SHARED and scope.get("method") == "GET"
        if not (shareable and "coterie-pulse" in (headers := Headers.from_scope(scope))):
            await self._app(scope, receive, send)
            return
        second = int(time.time()) if path == _PULSE else None
        key = path, scope["query_string"], second, *map(headers.get, _KEY_HEADERS)
        if key not in self._answers:
            self._answers[key] = asyncio.create_task(self._answer(key, scope, receive))
        for message in await asyncio.shield(self._answers[key]):
            if second and message["type"] == "http.response.start":
                wait = b"coterie-wait", b"%.3f" % max(second + 1 - time.time(), 0)
                await send({**message, "headers": [*message["headers"], wait]})
            else:
                await send(message)

    async def _answer(self, key: object, scope: Scope, receive: Receive) -> list[Message]:
        messages: list[Message] = []

        async def keep(message: Message) -> None:
            messages.append(message)

        try:
            await self._app(scope, receive, keep)
        finally:
            asyncio.get_running_loop().call_later(_KEPT_SECONDS, self._answers.pop, key)
        return messages
