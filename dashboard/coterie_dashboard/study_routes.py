"""Creating, changing, listing and deleting studies."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from coterie.errors import InputError
from coterie.studies import Studies, Study
from coterie_dashboard.bodies import json_response, read_body


def study_routes(studies: Studies) -> list[Route]:
    def listing(request: Request) -> Response:
        return json_response({"studies": studies.all()})

    def delete(request: Request) -> Response:
        studies.delete(request.path_params["name"])
        return Response(status_code=204)

    one = "/api/studies/{name:path}"
    return [
        Route("/api/studies", listing),
        Route(one, _with_settings(studies.create), methods=["POST"]),
        Route(one, _with_settings(studies.ensure), methods=["PUT"]),
        Route(one, _with_settings(studies.change), methods=["PATCH"]),
        Route(one, delete, methods=["DELETE"]),
    ]


def _with_settings(
    action: Callable[[str, Mapping[str, Any]], Study],
) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        body = await read_body(request)
        try:
            changes = msgspec.json.decode(body or b"{}", type=dict[str, Any])
        except (ValueError, RecursionError):
            raise InputError("The body must be a JSON object of settings.") from None
        return json_response(await run_in_threadpool(action, request.path_params["name"], changes))

    return endpoint
