"""Routes that describe themselves, and the OpenAPI document made from them."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from starlette.routing import Route

from coterie.version import __version__

_PARAMETERS = {
    "study": "The study, if not the service's usual one.",
    "method": "A method that the workers keep, if not the study's own.",
    "day": "A past day, as 2026-03-02.",
    "from": "The first day.",
    "to": "The last day.",
    "user": "Only this user's.",
    "search": "Only users whose id holds this text.",
    "offset": "How many to skip.",
    "limit": "How many to give at most.",
}


class ApiRoute(Route):
    def __init__(
        self,
        verb_and_path: str,
        endpoint: Callable[..., Any],
        summary: str,
        answer: Any = Any,
        query: str = "",
        body: Any = None,
    ) -> None:
        """`answer` and `body` are types, or `answer` a media type. `query` names the parameters."""
        self.verb, path = verb_and_path.split()
        super().__init__(f"/api/{path}", endpoint, methods=[self.verb])
        self.summary, self.answer, self.query, self.body = summary, answer, query.split(), body


def openapi(routes: Sequence[ApiRoute]) -> dict[str, Any]:
    kinds = list(
        {
            kind: None
            for r in routes
            for kind in (r.answer, r.body)
            if not isinstance(kind, str | None)
        }
    )
    schemas, components = msgspec.json.schema_components(
        kinds, ref_template="#/components/schemas/{name}"
    )

    def content(kind: Any) -> dict[str, Any]:
        if isinstance(kind, str):
            return {"content": {kind: {}}}
        return {"content": {"application/json": {"schema": schemas[kinds.index(kind)]}}}

    paths: dict[str, dict[str, Any]] = {}
    for route in routes:
        text = {"schema": {"type": "string"}}
        done = (
            {"200": {"description": "Done.", **content(route.answer)}}
            if route.answer
            else {"204": {"description": "Done."}}
        )
        paths.setdefault(route.path_format, {})[route.verb.lower()] = {
            "summary": route.summary,
            "parameters": [
                {"name": name, "in": "path", "required": True, **text}
                for name in route.param_convertors
            ]
            + [
                {"name": name, "in": "query", "description": _PARAMETERS[name], **text}
                for name in route.query
            ],
            "responses": done
            | {"default": {"description": "An object whose `error` says why not."}},
            **({"requestBody": content(route.body)} if route.body else {}),
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Coterie", "version": __version__},
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{}, {"token": []}],
    }
