"""POST /api/events, and the schema of an event."""

import codecs
from dataclasses import replace

import anyio
import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from coterie import limits
from coterie.errors import InputError
from coterie.events.json_events import Association, Scan, event_schema, split_documents
from coterie.events.reasons import REASONS
from coterie.metrics import ApiMetrics
from coterie.registry.tokens import Grant
from coterie.state.facts import Facts
from coterie.state.intake import intake
from coterie.state.ledger import Ledger
from coterie_dashboard.backend import Backend
from coterie_dashboard.bodies import json_response, read_body
from coterie_dashboard.guard import device_token
from coterie_dashboard.openapi import ApiRoute

_MOST_LISTED = 10_000


def event_routes(backend: Backend, metrics: ApiMetrics) -> list[ApiRoute]:
    places = anyio.Semaphore(limits.POSTS_AT_ONCE)

    async def post_events(request: Request) -> Response:
        token = device_token(request.headers)
        grant = await run_in_threadpool(granted, token) if token else None
        if not places.value:
            raise HTTPException(
                429, "Too many requests are waiting to be stored.", {"Retry-After": "1"}
            )
        async with places:
            return await run_in_threadpool(store_events, request, await read_body(request), grant)

    def granted(token: str) -> Grant:
        if grant := backend.studies.tokens.grant(token):
            return grant
        raise HTTPException(401, "This device's token is unknown or revoked.")

    def store_events(request: Request, body: bytes, grant: Grant | None) -> Response:
        name, unsent = (
            (grant.study, {}) if grant else (backend.study_name(request), _unsent(request))
        )
        documents = split_documents(body.removeprefix(codecs.BOM_UTF8))
        taken = intake(documents, backend.studies, name, grant.user if grant else None)
        facts = dict(taken.facts)
        if unsent:
            study = backend.studies.get(name)
            own = facts.get(study, Facts())
            facts[study] = replace(own, ledger=own.ledger + Ledger(rejected=unsent))
        backend.sink.write(facts)
        accepted = len(documents) - len(taken.refused)
        metrics.events.labels("accepted").inc(accepted)
        metrics.events.labels("rejected").inc(len(taken.refused))
        errors = [
            {"index": index, "reason": reason, "message": REASONS[reason]}
            for index, reason in taken.refused[:_MOST_LISTED]
        ]
        answer = {"accepted": accepted, "rejected": len(taken.refused), "errors": errors}
        return json_response(answer, 400 if errors and not accepted else 200)

    return [
        ApiRoute(
            "POST events",
            post_events,
            "Store an event, an array or JSON Lines, gzipped or not. `errors` lists refusals.",
            query="study",
            body=list[Scan | Association],
        ),
        ApiRoute(
            "GET events/schema",
            lambda request: json_response(event_schema()),
            "An event's JSON Schema.",
        ),
    ]


def _unsent(request: Request) -> dict[str, int]:
    """The records that the sender itself refused, so that the study's account has them too."""
    try:
        counts = msgspec.json.decode(
            request.headers.get("coterie-rejected", "{}"), type=dict[str, int]
        )
        if Ledger(rejected=counts).is_a_senders:
            return counts
    except ValueError:
        pass
    raise InputError('The header Coterie-Rejected counts by reason, as {"bad_time": 3}.')
