"""A study's status, once or as a stream of changes."""

import asyncio
from collections.abc import AsyncIterator
from itertools import count

import msgspec
from litestar.concurrency import sync_to_thread
from litestar.response import Stream

from coterie.errors import CoterieError, InputError
from coterie.live.queries import Present
from coterie.registry.nameless import nameless
from coterie.results.queries import Results
from coterie.settings import Method
from coterie.state.status import Status
from coterie.window.strays import StrayClock
from coterie_dashboard.backend import Backend
from coterie_dashboard.parameters import KeptMethod, StudyResults, TheBackend, TheCaller
from coterie_dashboard.routing import get
from coterie_dashboard.rules import AGGREGATES, Caller

_POLL_SECONDS, _POLLS_A_STATUS = 0.2, 5
_OF_NO_ONE = ("study", "clock", "users", "days", "records", "ignored", "rejected")


class ServiceStatus(Status, frozen=True, kw_only=True):
    analysed: bool
    methods: tuple[Method, ...]
    lag: int | None
    stray_clocks: list[StrayClock]


@get("/api/status", allow=AGGREGATES)
def get_status(backend: TheBackend, caller: TheCaller, results: StudyResults) -> ServiceStatus:
    """The clock, digest and account of records, the `lag` in batches, and whether `analysed`."""
    return _status(backend, caller, results)


@get("/api/stream", media_type="text/event-stream", allow=AGGREGATES)
def get_stream(
    backend: TheBackend, caller: TheCaller, results: StudyResults, method: KeptMethod
) -> Stream:
    """Server-sent events, each when it changes: `status`, and `groups` with today's changes.

    Each `live` is an update of gatherings, predictions and memberships. `live-reset` stands for
    updates that were too large or too many to send: ask for those results again. An aggregate
    token gets `status` alone. The stream ends when its token is revoked.
    """
    name = results.study.name
    sequence, _ = Present(results).updates_after(None)

    def look() -> dict[str, object]:
        if caller.token:
            [grant] = backend.studies.tokens.look_up([caller.token], fresh=False)
            if not grant or grant.revoked:
                raise InputError("This token has been revoked.")
        now = backend.results(name)
        if not caller.sees_individuals:
            return {"status": _status(backend, caller, now)}
        found = now.outline(method)
        groups = found and {"digest": found.digest, "day": found.last_day, "changes": found.changes}
        return {"status": _status(backend, caller, now), "groups": groups}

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
                updates = await sync_to_thread(live) if caller.sees_individuals else []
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


def _status(backend: Backend, caller: Caller, results: Results) -> ServiceStatus:
    status, whole = backend.statuses.status(results.study), caller.sees_individuals
    fields = msgspec.structs.asdict(status)
    if not whole:
        fields = {name: fields[name] for name in _OF_NO_ONE}
        fields |= {
            "digest": backend.shown(caller, status.digest),
            "settings": nameless(status.settings),
        }
    return ServiceStatus(
        **fields,
        analysed=results.up_to_date_with() == status.digest,
        methods=results.study.settings.methods,
        lag=backend.lag(),
        stray_clocks=results.stray_clocks() if whole else [],
    )


ROUTES = [get_status, get_stream]
