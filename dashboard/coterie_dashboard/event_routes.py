"""POST /api/events."""

import codecs
from dataclasses import replace

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from coterie.errors import InputError
from coterie.events.json_events import split_documents
from coterie.events.reasons import REASONS
from coterie.metrics import ApiMetrics
from coterie.state.facts import Facts
from coterie.state.intake import intake
from coterie.state.ledger import Ledger
from coterie_dashboard.backend import Backend
from coterie_dashboard.bodies import json_response, read_body

_MOST_LISTED = 10_000


def event_routes(backend: Backend, metrics: ApiMetrics) -> list[Route]:
    async def post_events(request: Request) -> Response:
        return await run_in_threadpool(store_events, request, await read_body(request))

    def store_events(request: Request, body: bytes) -> Response:
        name, unsent = backend.study_name(request), _unsent(request)
        documents = split_documents(body.removeprefix(codecs.BOM_UTF8))
        taken = intake(documents, backend.studies, backend.secret, name)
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

    return [Route("/api/events", post_events, methods=["POST"])]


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
