"""Groups and their history, gatherings, predictions and status."""

from collections.abc import Callable
from datetime import date

from msgspec.structs import asdict
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from coterie.analysis.queries import Results
from coterie.errors import InputError
from coterie_dashboard.backend import Backend, method_of
from coterie_dashboard.bodies import json_response


def result_routes(backend: Backend) -> list[Route]:
    def route(path: str, answer: Callable[[Request, Results], object]) -> Route:
        def endpoint(request: Request) -> Response:
            return json_response(answer(request, Results(backend.store, backend.study(request))))

        return Route(f"/api/{path}", endpoint)

    def status(request: Request, results: Results) -> object:
        found = backend.statuses.status(results.study)
        return asdict(found) | {"analysed": results.up_to_date_with() == found.digest}

    return [
        route("groups", _groups),
        route("history", _history),
        route("changes", _changes),
        route("gatherings", _gatherings),
        route("predictions", _predictions),
        route("predictions/scored", _scored),
        route("users/{user:path}/prediction", _prediction),
        route("status", status),
    ]


def _groups(request: Request, results: Results) -> object:
    grouping = results.grouping(method_of(request, results.study), _date(request, "day"))
    return grouping or _not_yet(results, "groups", "noise")


def _history(request: Request, results: Results) -> object:
    method = method_of(request, results.study)
    return {"study": results.study.name, "method": method, "days": results.history(method)}


def _changes(request: Request, results: Results) -> object:
    method = method_of(request, results.study)
    days = results.changes(method, _date(request, "from"), _date(request, "to"))
    return {"study": results.study.name, "method": method, "days": days}


def _gatherings(request: Request, results: Results) -> object:
    return results.gatherings() or _not_yet(results, "gatherings")


def _predictions(request: Request, results: Results) -> object:
    made = results.predictions()
    return (asdict(made) if made else _not_yet(results, "predictions")) | {
        "scores": results.scores()
    }


def _scored(request: Request, results: Results) -> object:
    if (day := _date(request, "day")) is None:
        raise InputError("Give the `day`, such as 2026-03-02.")
    rows = results.scored(day)
    if user := request.query_params.get("user"):
        rows = rows.filter(user=user)
    return {"study": results.study.name, "day": day, "predictions": rows.to_dicts()}


def _prediction(request: Request, results: Results) -> object:
    everyone = asdict(made) if (made := results.predictions()) else {}
    for own in everyone.pop("predictions", []):
        if own.user == request.path_params["user"]:
            return asdict(own) | everyone | {"scores": results.scores()}
    raise HTTPException(404, "There is no prediction for this user: none of their places is known.")


def _not_yet(results: Results, *lists: str) -> dict[str, object]:
    return {"study": results.study.name, "digest": None, **{name: [] for name in lists}}


def _date(request: Request, name: str) -> date | None:
    try:
        return date.fromisoformat(request.query_params[name])
    except KeyError:
        return None
    except ValueError:
        raise InputError(f"`{name}` is a date such as 2026-03-02.") from None
