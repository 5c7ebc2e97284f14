"""The OpenAPI document, which Litestar makes from the handlers' types."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from typing import Any

import msgspec
from litestar import Litestar
from litestar.di import Provide
from litestar.handlers import HTTPRouteHandler
from litestar.openapi import OpenAPIConfig
from litestar.openapi.spec import Components, Operation, SecurityScheme

from coterie.events.json_events import Association, Scan
from coterie.registry.study import Enrolment
from coterie.settings import PRESETS, Settings
from coterie.version import __version__
from coterie_dashboard.routing import get
from coterie_dashboard.rules import AGGREGATES

Schema = dict[str, Any]

EVENTS, STUDY_CHANGES = "Events", "StudyChanges"
"""Bodies that the library checks itself, since it names each bad event and reads "30m" as 1800."""

_REFERENCE = "#/components/schemas/{name}"


def taking(body: str) -> type[Operation]:
    """A handler's `operation_class` that documents its body as EVENTS or STUDY_CHANGES."""

    @dataclass
    class Taking(Operation):
        def to_schema(self) -> Schema:
            content = {"application/json": {"schema": {"$ref": _REFERENCE.format(name=body)}}}
            return super().to_schema() | {"requestBody": {"content": content}}

    return Taking


def openapi_route(
    handlers: Sequence[HTTPRouteHandler], dependencies: Mapping[str, Provide]
) -> HTTPRouteHandler:
    """The document is made when it is first asked for, so it costs start-up nothing."""

    @cache
    def document() -> Schema:
        config = OpenAPIConfig(
            "Coterie",
            __version__,
            use_handler_docstrings=True,
            operation_id_creator=lambda handler, verb, path: handler.handler_name,
            components=Components(
                security_schemes={"token": SecurityScheme("http", scheme="bearer")}
            ),
            security=[{}, {"token": []}],
        )
        # An app of its own, because one with a config also serves pages that load remote scripts.
        app = Litestar(
            deepcopy(handlers),
            dependencies=dependencies,
            openapi_config=config,
            logging_config=None,
        )
        made: Schema = app.openapi_schema.to_schema()
        made["components"]["schemas"] |= _body_schemas()
        return made

    @get("/api/openapi.json", allow=AGGREGATES)
    def get_openapi() -> Schema:
        return document()

    return get_openapi


def _body_schemas() -> dict[str, Schema]:
    (event, roster, _), schemas = msgspec.json.schema_components(
        [Scan | Association, list[Enrolment] | None, Settings], ref_template=_REFERENCE
    )
    changes = {
        name: {"anyOf": [setting, {"type": "string"}]}
        for name, setting in schemas["Settings"]["properties"].items()
    }
    return schemas | {
        EVENTS: {"anyOf": [event, {"type": "array", "items": event}]},
        STUDY_CHANGES: {
            "description": "Settings, as values or as they are typed on the command line.",
            "type": "object",
            "properties": changes | {"roster": roster, "preset": {"enum": list(PRESETS)}},
        },
    }
