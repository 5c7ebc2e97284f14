"""The two routes that every service has: its metrics and its health."""

from collections.abc import Callable

import msgspec
from litestar import Response
from litestar.handlers import HTTPRouteHandler
from litestar.types import ASGIApp
from prometheus_client import CollectorRegistry
from prometheus_client.exposition import generate_latest

from coterie_dashboard.routing import application, get
from coterie_dashboard.rules import OPEN, OWNER


class Health(msgspec.Struct, frozen=True):
    healthy: bool


def probe_routes(
    registry: CollectorRegistry, healthy: Callable[[], bool]
) -> list[HTTPRouteHandler]:
    @get("/metrics", media_type="text/plain; version=0.0.4", allow=OWNER)
    def get_metrics() -> bytes:
        return generate_latest(registry)

    @get("/healthz", allow=OPEN)
    def get_health() -> Response[Health]:
        well = healthy()
        return Response(Health(well), status_code=200 if well else 503)

    return [get_metrics, get_health]


def probe_app(registry: CollectorRegistry, healthy: Callable[[], bool]) -> ASGIApp:
    """The whole app of a service that has no API."""
    return application(probe_routes(registry, healthy))
