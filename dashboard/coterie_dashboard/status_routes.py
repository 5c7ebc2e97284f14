"""A study's status, once or as a stream of changes."""

from collections.abc import AsyncIterator

import anyio
import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse

from coterie.errors import CoterieError
from coterie.state.status import Status
from coterie_dashboard.backend import Backend
from coterie_dashboard.openapi import ApiRoute
from coterie_dashboard.questions import Question, asking

_POLL_SECONDS = 1


def status_routes(backend: Backend) -> list[ApiRoute]:
    return [
        asking(backend, "status", _status, Status),
        asking(backend, "stream", _stream, "text/event-stream", "method"),
    ]


def _status(asked: Question) -> dict[str, object]:
    """The clock, digest and account of records, the `lag` in batches, and whether `analysed`."""
    status = asked.backend.statuses.status(asked.study)
    return msgspec.structs.asdict(status) | {
        "analysed": asked.results.up_to_date_with() == status.digest,
        "methods": asked.study.settings.methods,
        "lag": asked.backend.lag(),
    }


def _stream(asked: Question) -> StreamingResponse:
    """Server-sent events, each when it changes: `status`, and `groups` with today's changes."""
    method = asked.method

    def look() -> dict[str, object]:
        now = Question(asked.backend, asked.request)
        found = now.results.outline(method)
        groups = found and {"digest": found.digest, "day": found.last_day, "changes": found.changes}
        return {"status": _status(now), "groups": groups}

    async def events() -> AsyncIterator[bytes]:
        sent: dict[str, object] = {}
        while not asked.backend.closing.is_set():
            try:
                latest = await run_in_threadpool(look)
            except CoterieError:
                # The client connects again, and is told what is wrong.
                return
            for name, value in latest.items():
                if value != sent.get(name):
                    yield b"event: %s\ndata: %s\n\n" % (name.encode(), msgspec.json.encode(value))
            sent = latest
            await anyio.sleep(_POLL_SECONDS)

    return StreamingResponse(events(), media_type="text/event-stream")
