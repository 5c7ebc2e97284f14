"""Groups, their history, predictions and status."""

from datetime import date

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from coterie.analysis.archive import read_grouping, read_history, read_predictions
from coterie.errors import InputError
from coterie.studies import Study
from coterie_dashboard.backend import Backend, method_of
from coterie_dashboard.bodies import json_response


def result_routes(backend: Backend) -> list[Route]:
    def groups(request: Request) -> Response:
        study = backend.study(request)
        method = method_of(request, study)
        grouping = read_grouping(backend.store, study, method, _day(request))
        return json_response(grouping or _not_yet(study, "groups", "noise"))

    def history(request: Request) -> Response:
        study = backend.study(request)
        method = method_of(request, study)
        days = read_history(backend.store, study, method)
        return json_response({"study": study.name, "method": method, "days": days})

    def predictions(request: Request) -> Response:
        study = backend.study(request)
        made = read_predictions(backend.store, study)
        return json_response(made or _not_yet(study, "predictions"))

    def prediction(request: Request) -> Response:
        everyone = read_predictions(backend.store, backend.study(request))
        for own in everyone.predictions if everyone else []:
            if own.user == request.path_params["user"]:
                provenance = msgspec.structs.asdict(everyone or own)
                del provenance["predictions"]
                return json_response(msgspec.structs.asdict(own) | provenance)
        raise HTTPException(
            404, "There is no prediction for this user: none of their places is known."
        )

    def status(request: Request) -> Response:
        return json_response(backend.statuses.status(backend.study(request)))

    return [
        Route("/api/groups", groups),
        Route("/api/history", history),
        Route("/api/predictions", predictions),
        Route("/api/users/{user:path}/prediction", prediction),
        Route("/api/status", status),
    ]


def _not_yet(study: Study, *lists: str) -> dict[str, object]:
    return {"study": study.name, "digest": None, **{name: [] for name in lists}}


def _day(request: Request) -> date | None:
    try:
        return date.fromisoformat(request.query_params["day"])
    except KeyError:
        return None
    except ValueError:
        raise InputError("`day` is a date such as 2026-03-02.") from None
