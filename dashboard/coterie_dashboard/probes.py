"""The two routes that every service has: its metrics and its health."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import Any

import msgspec
from litestar import Request, Response
from litestar.handlers import HTTPRouteHandler
from litestar.types import ASGIApp
from prometheus_client import CollectorRegistry
from prometheus_client.exposition import generate_latest
from prometheus_client.metrics_core import Metric

from coterie_dashboard.routing import application, get
from coterie_dashboard.rules import AGGREGATES, OPEN, caller_of


class Health(msgspec.Struct, frozen=True):
    healthy: bool


class _OneStudy:
    """The samples of a registry that are of one study."""

    def __init__(self, registry: CollectorRegistry, study: str) -> None:
        self._registry, self._study = registry, study

    def collect(self) -> Iterator[Metric]:
        for family in self._registry.collect():
            own = copy(family)
            own.samples = [one for one in family.samples if one.labels.get("study") == self._study]
            if own.samples:
                yield own


def probe_routes(
    registry: CollectorRegistry, healthy: Callable[[], bool]
) -> list[HTTPRouteHandler]:
    @get("/metrics", media_type="text/plain; version=0.0.4", allow=AGGREGATES)
    def get_metrics(request: Request[Any, Any, Any]) -> bytes:
        study = caller_of(request).study
        return generate_latest(registry if study is None else _OneStudy(registry, study))

    @get("/healthz", allow=OPEN)
    def get_health() -> Response[Health]:
        well = healthy()
        return Response(Health(well), status_code=200 if well else 503)

    return [get_metrics, get_health]


def probe_app(registry: CollectorRegistry, healthy: Callable[[], bool]) -> ASGIApp:
    """The whole app of a service that has no API."""
    return application(probe_routes(registry, healthy))
