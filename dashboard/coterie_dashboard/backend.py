"""What the routes work on, and how they find it in a request."""

from dataclasses import dataclass
from functools import cached_property

from starlette.requests import Request

from coterie.errors import InputError
from coterie.registry.studies import Studies
from coterie.registry.study import DEFAULT_STUDY, Study
from coterie.settings import Method
from coterie.state.ingest import Sink
from coterie.state.status import StatusReader
from coterie.store import Store


@dataclass(frozen=True)
class Backend:
    store: Store
    studies: Studies
    sink: Sink
    usual_study: str = DEFAULT_STUDY
    """For requests and events that name none."""

    @cached_property
    def statuses(self) -> StatusReader:
        return StatusReader(self.store)

    def study_name(self, request: Request) -> str:
        return request.query_params.get("study", self.usual_study)

    def study(self, request: Request) -> Study:
        """Reading goes on from the last known list while Kafka is down."""
        name = self.study_name(request)
        return self.studies.find(name, fresh=False) or self.studies.get(name)


def method_of(request: Request, study: Study) -> Method:
    asked = request.query_params.get("method", study.settings.method)
    for method in study.settings.methods:
        if method == asked:
            return method
    raise InputError(
        f"This study keeps results of {', '.join(study.settings.methods)}. "
        "Choose another method with `coterie study set`."
    )
