"""The two routes that every service has: its metrics and its health."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route


def probe_routes(registry: CollectorRegistry, healthy: Callable[[], bool]) -> list[Route]:
    def metrics(request: Request) -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    def health(request: Request) -> Response:
        well = healthy()
        return JSONResponse({"healthy": well}, 200 if well else 503)

    return [Route("/metrics", metrics), Route("/healthz", health)]
