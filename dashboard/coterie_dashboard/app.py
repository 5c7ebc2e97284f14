"""The HTTP app, the same for the cluster and the embedded service."""

from functools import partial

from litestar.types import ASGIApp, ControllerRouterHandler
from prometheus_client import CollectorRegistry

from coterie.errors import UnavailableError
from coterie.metrics import ApiMetrics, StudyCollector
from coterie_dashboard import (
    area_routes,
    caller_routes,
    context_routes,
    export_routes,
    file_routes,
    group_routes,
    health_routes,
    name_routes,
    occupancy_routes,
    pulse_routes,
    refusal_routes,
    report_routes,
    roster_routes,
    size_routes,
    status_routes,
    study_routes,
    user_routes,
)
from coterie_dashboard.access import Access
from coterie_dashboard.aware_routes import aware_routes
from coterie_dashboard.backend import Backend
from coterie_dashboard.event_routes import event_routes
from coterie_dashboard.input_routes import input_routes
from coterie_dashboard.openapi import openapi_route
from coterie_dashboard.page_routes import page_routes
from coterie_dashboard.parameters import dependencies
from coterie_dashboard.posting import Poster
from coterie_dashboard.probes import probe_routes
from coterie_dashboard.refusal_noting import note_refusal
from coterie_dashboard.routing import application
from coterie_dashboard.sharing import SharedAnswers
from coterie_dashboard.study_metrics import fill_gauges


def create_app(backend: Backend, registry: CollectorRegistry) -> ASGIApp:
    registry.register(StudyCollector(partial(fill_gauges, backend)))
    access = Access(backend.studies.tokens)
    noting = partial(note_refusal, backend, access)
    app = application(routes(backend, registry), dependencies(backend), access, [noting])
    return SharedAnswers(app)


def routes(backend: Backend, registry: CollectorRegistry) -> list[ControllerRouterHandler]:
    poster = Poster(backend, ApiMetrics(registry))
    api = [
        *event_routes(poster, backend.usual_study),
        *input_routes(poster),
        *aware_routes(poster),
        *roster_routes.ROUTES,
        *status_routes.ROUTES,
        *group_routes.ROUTES,
        *user_routes.ROUTES,
        *area_routes.ROUTES,
        *context_routes.ROUTES,
        *occupancy_routes.ROUTES,
        *export_routes.ROUTES,
        *study_routes.ROUTES,
        *caller_routes.ROUTES,
        *health_routes.ROUTES,
        *refusal_routes.ROUTES,
        *report_routes.ROUTES,
        *size_routes.ROUTES,
        *pulse_routes.ROUTES,
        *name_routes.ROUTES,
        *file_routes.ROUTES,
    ]
    return [
        *api,
        openapi_route(api, dependencies(backend)),
        *probe_routes(registry, partial(_healthy, backend)),
        *page_routes(),
    ]


def _healthy(backend: Backend) -> bool:
    try:
        backend.store.read("health", [])
        backend.studies.ever()
    except UnavailableError:
        return False
    return True
