"""Operating studies: their settings and rosters, their devices' tokens, and forgetting."""

from collections.abc import Callable
from typing import Any

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from coterie.errors import InputError
from coterie.forgetting import forget
from coterie_dashboard.backend import Backend
from coterie_dashboard.bodies import json_response, read_body

Body = dict[str, Any]


def study_routes(backend: Backend) -> list[Route]:
    studies, tokens = backend.studies, backend.studies.tokens

    def user_in(body: Body) -> str:
        if not isinstance(body.get("user"), str):
            raise InputError('Name the user, as {"user": "u1"}.')
        return studies.secret.name_of(body["user"])

    one = "/api/studies/{name}"
    return [
        _route(
            "GET", "/api/studies", lambda body: {"studies": [s.summary() for s in studies.all()]}
        ),
        _route("POST", one, lambda body, name: studies.create(name, body).summary()),
        _route("PUT", one, lambda body, name: studies.ensure(name, body).summary()),
        _route("PATCH", one, lambda body, name: studies.change(name, body).summary()),
        _route("DELETE", one, lambda body, name: studies.delete(name)),
        _route("GET", f"{one}/tokens", lambda body, name: {"tokens": tokens.of(studies.get(name))}),
        _route(
            "POST",
            f"{one}/tokens",
            lambda body, name: tokens.create(studies.get(name), user_in(body)),
        ),
        _route(
            "DELETE",
            f"{one}/tokens/{{id}}",
            lambda body, name, id: tokens.revoke(studies.get(name), id),
        ),
        _route(
            "POST",
            f"{one}/forget",
            lambda body, name: forget(backend.store, studies, name, user_in(body)),
        ),
    ]


def _route(verb: str, path: str, action: Callable[..., object]) -> Route:
    """`action` is given the JSON body and the path's parameters. None is an answer of 204."""

    async def endpoint(request: Request) -> Response:
        text = await read_body(request)
        try:
            body = msgspec.json.decode(text or b"{}", type=Body)
        except (ValueError, RecursionError):
            raise InputError("The body must be a JSON object.") from None
        answer = await run_in_threadpool(action, body, **request.path_params)
        return Response(status_code=204) if answer is None else json_response(answer)

    return Route(path, endpoint, methods=[verb])
