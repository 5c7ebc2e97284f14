"""Operating studies: their settings and rosters, their devices' tokens, and forgetting."""

from collections.abc import Callable
from typing import Any

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from coterie.errors import InputError, UnavailableError
from coterie.forgetting import forget
from coterie_dashboard.backend import Backend
from coterie_dashboard.bodies import json_response, read_body
from coterie_dashboard.openapi import ApiRoute

Body = dict[str, Any]


def study_routes(backend: Backend) -> list[ApiRoute]:
    studies, tokens = backend.studies, backend.studies.tokens

    def user_in(body: Body) -> str:
        if not isinstance(body.get("user"), str):
            raise InputError('Name the user, as {"user": "u1"}.')
        return studies.secret.name_of(body["user"])

    def listing(body: Body) -> object:
        """The studies."""
        try:
            everything = studies.all(fresh=backend.lag() is not None)
        except UnavailableError:
            everything = studies.all(fresh=False)
        return {"studies": [study.summary() for study in everything]}

    def create(body: Body, name: str) -> object:
        """Create a study from settings and, if there is one, a `roster`."""
        return studies.create(name, body).summary()

    def ensure(body: Body, name: str) -> object:
        """Create a study, or check that it has these settings."""
        return studies.ensure(name, body).summary()

    def change(body: Body, name: str) -> object:
        """Change a study's settings or roster."""
        return studies.change(name, body).summary()

    def delete(body: Body, name: str) -> None:
        """Delete a study with its events and results."""
        studies.delete(name)

    def list_tokens(body: Body, name: str) -> object:
        """The user of each device token, by id."""
        return {"tokens": tokens.of(studies.get(name))}

    def create_token(body: Body, name: str) -> object:
        """Make a device token for the body's `user`."""
        return tokens.create(studies.get(name), user_in(body))

    def revoke_token(body: Body, name: str, id: str) -> None:
        """Revoke a device token."""
        tokens.revoke(studies.get(name), id)

    def forget_user(body: Body, name: str) -> None:
        """Erase the body's `user`, and keep them out."""
        forget(backend.store, studies, name, user_in(body))

    def get_bookmark(body: Body, name: str, trace: str) -> object:
        """The time that an unfinished replay has `reached`, or null."""
        return {"reached": studies.bookmarks.get(studies.get(name).name, trace)}

    def put_bookmark(body: Body, name: str, trace: str) -> None:
        """Note the time that a replay has `reached`, or null once it is finished."""
        reached = body.get("reached")
        if reached is not None and not (type(reached) is int and 0 <= reached < 2**33):
            raise InputError("`reached` is a time in Unix seconds, or null.")
        studies.bookmarks.put(studies.get(name).name, trace, reached)

    return [
        _route("GET studies", listing),
        _route("POST studies/{name}", create),
        _route("PUT studies/{name}", ensure),
        _route("PATCH studies/{name}", change),
        _route("DELETE studies/{name}", delete),
        _route("GET studies/{name}/tokens", list_tokens),
        _route("POST studies/{name}/tokens", create_token),
        _route("DELETE studies/{name}/tokens/{id}", revoke_token),
        _route("POST studies/{name}/forget", forget_user),
        _route("GET studies/{name}/bookmarks/{trace}", get_bookmark),
        _route("PUT studies/{name}/bookmarks/{trace}", put_bookmark),
    ]


def _route(verb_and_path: str, action: Callable[..., object]) -> ApiRoute:
    """`action` is given the JSON body and the path's parameters. None is an answer of 204."""

    async def endpoint(request: Request) -> Response:
        text = await read_body(request)
        try:
            body = msgspec.json.decode(text or b"{}", type=Body)
        except (ValueError, RecursionError):
            raise InputError("The body must be a JSON object.") from None
        answer = await run_in_threadpool(action, body, **request.path_params)
        return Response(status_code=204) if answer is None else json_response(answer)

    answer = None if action.__annotations__["return"] is None else Body
    body = Body if verb_and_path.startswith("P") else None
    return ApiRoute(verb_and_path, endpoint, str(action.__doc__), answer, body=body)
