"""A study's status, once or as a stream of changes."""

import asyncio
from collections.abc import AsyncIterator
from itertools import count

import msgspec
from litestar.concurrency import sync_to_thread
from litestar.response import Stream

from coterie.errors import CoterieError
from coterie.live.queries import Present
from coterie.results.queries import Results
from coterie.settings import Method
from coterie.state.status import Status
from coterie.window.strays import StrayClock
from coterie_dashboard.backend import Backend
from coterie_dashboard.parameters import KeptMethod, StudyResults, TheBackend
from coterie_dashboard.routing import get
from coterie_dashboard.rules import READERS

_POLL_SECONDS, _POLLS_A_STATUS = 0.2, 5


class ServiceStatus(Status, frozen=True, kw_only=True):
    analysed: bool
    methods: tuple[Method, ...]
    lag: int | None
    stray_clocks: list[StrayClock]


@get("/api/status", allow=READERS)
def get_status(backend: TheBackend, results: StudyResults) -> ServiceStatus:
    """The clock, digest and account of records, the `lag` in batches, and whether `analysed`."""
    return _status(backend, results)


@get("/api/stream", media_type="text/event-stream", allow=READERS)
def get_stream(backend: TheBackend, results: StudyResults, method: KeptMethod) -> Stream:
    """Server-sent events, each when it changes: `status`, and `groups` with today's changes.

    Each `live` is an update of gatherings, predictions and memberships. `live-reset` stands for
    updates that were too large or too many to send: ask for those results again.
    """
    name = results.study.name
    sequence, _ = Present(results).updates_after(None)

    def look() -> dict[str, object]:
        now = backend.results(name)
        found = now.outline(method)
        groups = found and {"digest": found.digest, "day": found.last_day, "changes": found.changes}
        return {"status": _status(backend, now), "groups": groups}

    def live() -> list[bytes]:
        nonlocal sequence
        sequence, updates = Present(backend.results(name)).updates_after(sequence)
        if updates is None:
            return [_event("live-reset", {"study": name, "sequence": sequence})]
        return [_event("live", update) for update in updates]

    async def events() -> AsyncIterator[bytes]:
        sent: dict[str, object] = {}
        for turn in count():
            if backend.closing.is_set():
                return
            try:
                latest = sent if turn % _POLLS_A_STATUS else await sync_to_thread(look)
                updates = await sync_to_thread(live)
            except CoterieError:
                # The client connects again, and is told what is wrong.
                return
            changed = [_event(kind, own) for kind, own in latest.items() if own != sent.get(kind)]
            for event in (*changed, *updates):
                yield event
            sent = latest
            await asyncio.sleep(_POLL_SECONDS)

    return Stream(events())


def _event(kind: str, value: object) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (kind.encode(), msgspec.json.encode(value))


def _status(backend: Backend, results: Results) -> ServiceStatus:
    status = backend.statuses.status(results.study)
    return ServiceStatus(
        **msgspec.structs.asdict(status),
        analysed=results.up_to_date_with() == status.digest,
        methods=results.study.settings.methods,
        lag=backend.lag(),
        stray_clocks=results.stray_clocks(),
    )


ROUTES = [get_status, get_stream]
