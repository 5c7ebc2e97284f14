"""The HTTP app, the same for the cluster and the embedded service."""

from functools import partial

from prometheus_client import CollectorRegistry
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from coterie.errors import (
    CoterieError,
    InputError,
    StudyConflictError,
    UnavailableError,
    UnknownStudyError,
)
from coterie.metrics import ApiMetrics, StudyCollector
from coterie_dashboard.backend import Backend
from coterie_dashboard.bodies import json_response
from coterie_dashboard.event_routes import event_routes
from coterie_dashboard.export_routes import export_routes
from coterie_dashboard.group_routes import group_routes
from coterie_dashboard.openapi import openapi
from coterie_dashboard.page import page_routes
from coterie_dashboard.probes import probe_routes
from coterie_dashboard.status_routes import status_routes
from coterie_dashboard.study_metrics import fill_gauges
from coterie_dashboard.study_routes import study_routes
from coterie_dashboard.user_routes import user_routes

_ROUTES = (status_routes, group_routes, user_routes, export_routes, study_routes)
_UNEXPECTED = "The service failed; its log says why. Sending this again is harmless."
_STATUSES: dict[type[Exception], int] = {
    UnknownStudyError: 404,
    StudyConflictError: 409,
    InputError: 400,
    ClientDisconnect: 400,
    UnavailableError: 503,
    CoterieError: 500,
}


def create_app(backend: Backend, registry: CollectorRegistry) -> Starlette:
    registry.register(StudyCollector(partial(fill_gauges, backend)))
    api = [
        *event_routes(backend, ApiMetrics(registry)),
        *(route for routes in _ROUTES for route in routes(backend)),
    ]
    return Starlette(
        routes=[
            *api,
            Route("/api/openapi.json", lambda request: json_response(openapi(api))),
            *probe_routes(registry, partial(_healthy, backend)),
            *page_routes(),
        ],
        exception_handlers={
            HTTPException: partial(_error, 500),
            Exception: lambda request, error: JSONResponse({"error": _UNEXPECTED}, 500),
            **{kind: partial(_error, status) for kind, status in _STATUSES.items()},
        },
    )


def _healthy(backend: Backend) -> bool:
    try:
        backend.store.read("health", [])
        backend.studies.ever()
    except UnavailableError:
        return False
    return True


def _error(status: int, request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    return JSONResponse(
        {"error": str(error)}, status, {"Retry-After": "5"} if status == 503 else {}
    )
