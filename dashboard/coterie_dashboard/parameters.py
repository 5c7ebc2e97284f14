"""The parameters that handlers share, and the dependencies that are made from them.

A handler asks for a dependency by its name: `backend: TheBackend`, `results: StudyResults` for the
study in `?study=`, and `method: KeptMethod` for the method in `?method=`, and `caller: TheCaller`.
"""

from datetime import date
from typing import Annotated, Any

import msgspec
from litestar import Request
from litestar.di import NamedDependency, Provide
from litestar.params import QueryParameter, SkipValidation

from coterie.errors import InputError
from coterie.results.queries import Results
from coterie.settings import Method
from coterie_dashboard.backend import Backend
from coterie_dashboard.rules import Caller, caller_of

EVERYTHING = 10**9
"""The `limit` of a list that is given whole unless one is asked for."""

TheBackend = NamedDependency[SkipValidation[Backend]]
TheCaller = NamedDependency[SkipValidation[Caller]]
StudyResults = NamedDependency[SkipValidation[Results]]
KeptMethod = NamedDependency[SkipValidation[Method]]

StudyName = Annotated[
    str | None, QueryParameter(name="study", description="The study, if not the usual one.")
]
_MethodName = Annotated[
    Method | None,
    QueryParameter(name="method", description="One that the workers keep, if not the study's own."),
]
PastDay = Annotated[date | None, QueryParameter(description="A past day, as 2026-03-02.")]
Offset = Annotated[int, QueryParameter(ge=0, lt=10**10, description="How many to skip.")]
Limit = Annotated[int, QueryParameter(ge=0, lt=10**10, description="How many to give at most.")]


class NotYet(msgspec.Struct, frozen=True, kw_only=True):
    """What stands for a result that the workers have not made yet. Its `digest` is null."""

    study: str
    digest: None
    total: int


def dependencies(backend: Backend) -> dict[str, Provide]:
    def the_backend() -> Backend:
        return backend

    return {
        "backend": Provide(the_backend, sync_to_thread=False),
        "caller": Provide(_caller, sync_to_thread=False),
        "results": Provide(_results, sync_to_thread=True),
        "method": Provide(_method, sync_to_thread=False),
    }


def _caller(request: Request[Any, Any, Any]) -> Caller:
    return caller_of(request)


def _results(backend: TheBackend, caller: TheCaller, study_name: StudyName = None) -> Results:
    return backend.results(caller.study or study_name)


def _method(results: StudyResults, method_: _MethodName = None) -> Method:
    settings = results.study.settings
    if (method := method_ or settings.method) in settings.methods:
        return method
    raise InputError(
        f"This study keeps results of {', '.join(settings.methods)}. "
        "Choose another method with `coterie study set`."
    )
