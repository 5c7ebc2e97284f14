"""POST /api/events, and the schema of an event."""

import codecs
from typing import Annotated, Any

import litestar
import msgspec
from litestar import Response
from litestar.handlers import HTTPRouteHandler
from litestar.params import HeaderParameter

from coterie.errors import InputError
from coterie.events.json_bodies import split_documents
from coterie.events.json_events import event_schema
from coterie.events.ledger import Ledger
from coterie.ingest import replayed
from coterie_dashboard.bodies import BoundedRequest
from coterie_dashboard.openapi import EVENTS, taking
from coterie_dashboard.parameters import StudyName
from coterie_dashboard.posting import Documents, Poster
from coterie_dashboard.receipts import Receipt, receipt
from coterie_dashboard.refusals import Refusal, declared
from coterie_dashboard.routing import BODY_REFUSALS, get
from coterie_dashboard.rules import AGGREGATES, DEVICES, GATEWAYS, caller_of

_Unsent = Annotated[
    str | None,
    HeaderParameter(
        name="Coterie-Rejected",
        description='Records that the sender itself refused, by reason, as {"bad_time": 3}.',
    ),
]


def event_routes(poster: Poster, usual_study: str) -> list[HTTPRouteHandler]:
    @litestar.post(
        "/api/events",
        status_code=200,
        allow=DEVICES | GATEWAYS,
        confirms_token=True,
        responses=BODY_REFUSALS | declared(429) | declared(400, body=Receipt | Refusal),
        operation_class=taking(EVENTS),
    )
    async def post_events(
        request: BoundedRequest, study: StudyName = None, unsent: _Unsent = None
    ) -> Response[Receipt]:
        """Store an event, an array or JSON Lines, gzipped or not. `errors` lists refusals."""
        counts = _unsent(unsent) if caller_of(request).role == "owner" else None
        name = usual_study if study is None else study
        if counts is not None and request.headers.get("content-type") == replayed.MEDIA_TYPE:
            answer = receipt(*await poster.take_replayed(request, name, counts))
        else:
            answer = receipt(*await poster.take(request, _split, name, counts))
        return Response(answer, status_code=400 if answer.errors and not answer.accepted else 200)

    return [post_events, get_event_schema]


@get("/api/events/schema", allow=AGGREGATES | DEVICES | GATEWAYS)
def get_event_schema() -> dict[str, Any]:
    """An event's JSON Schema."""
    return event_schema()


def _split(body: bytes) -> Documents:
    return split_documents(body.removeprefix(codecs.BOM_UTF8))


def _unsent(header: str | None) -> dict[str, int]:
    """The records that the sender itself refused, so that the study's account has them too."""
    if header is None:
        return {}
    try:
        counts = msgspec.json.decode(header, type=dict[str, int])
        if Ledger(rejected=counts).is_a_senders:
            return counts
    except ValueError:
        pass
    raise InputError('The header Coterie-Rejected counts by reason, as {"bad_time": 3}.')
