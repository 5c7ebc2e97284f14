"""Where OwnTracks, Sensor Logger, FreeRADIUS and Meraki post. Each is answered as it needs.

A sender that queues its uploads repeats one until it succeeds. So what can never be used is
acknowledged, and goes to the study's log of refusals.
"""

import re
import time
from collections.abc import Callable, Sequence
from functools import partial

import litestar
from litestar import MediaType, Response
from litestar.concurrency import sync_to_thread
from litestar.handlers import HTTPRouteHandler
from litestar.openapi import ResponseSpec
from litestar.params import FromPath

from coterie.errors import InputError
from coterie.events.reasons import REASONS
from coterie.ingest.bystanders import Received
from coterie.ingest.inputs import meraki, owntracks, radius, sensor_logger
from coterie_dashboard.bodies import BoundedRequest
from coterie_dashboard.parameters import TheBackend
from coterie_dashboard.posting import Poster, Split
from coterie_dashboard.refusals import declared
from coterie_dashboard.routing import BODY_REFUSALS, get
from coterie_dashboard.rules import GATEWAYS, Rule, caller_of

# The owner's token would not say whose events these are, or for which study.
_A_DEVICE, _A_GATEWAY = Rule(frozenset({"device"})), Rule(frozenset({"gateway"}))
_MERAKI = "/api/inputs/meraki/{token:str}/{validator:str}"
_SHOWN_TO_THE_USER = 499
_UNUSABLE = ResponseSpec(
    str,
    media_type=MediaType.TEXT,
    generate_examples=False,
    description="Nothing in it could be used. The app shows this text.",
)
_REFUSALS = BODY_REFUSALS | declared(429)

upload = partial(litestar.post, status_code=200, responses=_REFUSALS)


def numbered(events: Callable[[bytes], Sequence[Received]]) -> Split:
    return lambda body: list(enumerate(events(body)))


def input_routes(poster: Poster) -> list[HTTPRouteHandler]:
    @upload("/api/inputs/owntracks", allow=_A_DEVICE)
    async def post_owntracks(request: BoundedRequest, backend: TheBackend) -> list[str]:
        """Store the access point, region or beacon in a message of OwnTracks."""
        name = caller_of(request).study or ""
        study = await sync_to_thread(backend.studies.find, name, fresh=False)
        regions = (study and study.settings.places) or ()
        await poster.take(request, numbered(partial(owntracks.events, regions=regions)))
        return []

    @upload(
        "/api/inputs/sensor-logger",
        allow=_A_DEVICE,
        media_type=MediaType.TEXT,
        responses=_REFUSALS | {_SHOWN_TO_THE_USER: _UNUSABLE},
    )
    async def post_sensor_logger(request: BoundedRequest) -> Response[str]:
        """Store Sensor Logger's Bluetooth and Network readings. 499 says why none was stored."""
        count, refused = await poster.take(request, numbered(sensor_logger.events))
        if refused and len(refused) == count:
            sentence = f"The study could not use this phone's readings: {REASONS[refused[0][1]]}."
            return Response(sentence, status_code=_SHOWN_TO_THE_USER)
        return Response("OK")

    @upload("/api/inputs/radius", allow=_A_GATEWAY, status_code=204)
    async def post_radius(request: BoundedRequest) -> None:
        """Store the stays in RADIUS accounting packets, of those on the roster."""
        await poster.take(request, numbered(partial(radius.events, now=int(time.time()))))

    @upload(_MERAKI, allow=GATEWAYS.in_path, media_type=MediaType.TEXT)
    async def post_meraki(
        request: BoundedRequest, token: FromPath[str], validator: FromPath[str]
    ) -> str:
        """Store the nearest access points in a post of Meraki's, of those on the roster."""
        await poster.take(request, numbered(meraki.events))
        return "OK"

    return [post_owntracks, post_sensor_logger, post_radius, post_meraki, get_meraki_validator]


@get(_MERAKI, allow=GATEWAYS.in_path, media_type=MediaType.TEXT)
def get_meraki_validator(token: FromPath[str], validator: FromPath[str]) -> str:
    """The validator, which Meraki asks for before it posts."""
    if not re.fullmatch("[0-9A-Za-z]{1,128}", validator):
        raise InputError("End the URL with the validator that Meraki's dashboard shows.")
    return validator
