"""Groups by context: working hours, nights and free time."""

import threading
import time
from dataclasses import dataclass
from typing import Annotated

import msgspec

from coterie.pipeline.analyst import Analyst
from coterie.pipeline.contexts import ContextGroups, groups_by_context
from coterie.results.queries import NotReadyError, Results
from coterie.settings import Method
from coterie.state.stored import StoredState
from coterie_dashboard.parameters import KeptMethod, StudyResults
from coterie_dashboard.routing import get
from coterie_dashboard.rules import READERS

_KEPT, _PATIENCE_SECONDS = 8, 20
# So a study whose events keep coming takes at most a tenth of one core.
_KEPT_FOR_TIMES_ITS_COST = 10


class Contexts(msgspec.Struct, frozen=True):
    study: str
    digest: Annotated[str, msgspec.Meta(description="Of the state that these were made from.")]
    up_to_date: Annotated[bool, msgspec.Meta(description="False if events have come since.")]
    method: Method
    contexts: list[ContextGroups]


@dataclass(frozen=True)
class _Made:
    digest: str
    contexts: list[ContextGroups]
    good_until: float


class _Maker:
    """Makes one study's at a time, since a large study's window takes much memory."""

    def __init__(self) -> None:
        self._making, self._kept = threading.Lock(), dict[object, _Made]()

    def of(self, results: Results, state: StoredState, method: Method) -> _Made:
        study = results.study
        key = (
            results.store,
            study.name,
            study.generation,
            study.revision,
            frozenset(study.marks),
            method,
        )

        def kept() -> _Made | None:
            one = self._kept.get(key)
            return (
                one
                if one and (one.digest == state.digest or time.monotonic() < one.good_until)
                else None
            )

        if found := kept():
            return found
        if not self._making.acquire(timeout=_PATIENCE_SECONDS):
            raise NotReadyError
        try:
            if not (found := kept()):
                began = time.monotonic()
                contexts = groups_by_context(Analyst(results.study), state, method)
                good_until = began + _KEPT_FOR_TIMES_ITS_COST * (time.monotonic() - began)
                found = _Made(state.digest, contexts, good_until)
                self._kept = dict([*self._kept.items(), (key, found)][-_KEPT:])
        finally:
            self._making.release()
        return found


_maker = _Maker()


@get("/api/contexts", allow=READERS)
def get_contexts(results: StudyResults, method: KeptMethod) -> Contexts:
    """The present window's groups in working hours, at night and in free time, with those hours.

    They are made when asked for, which reads the whole window, and 503 says to ask again.
    """
    state = StoredState.read(results.store, results.study)
    if not state.aligned:
        raise NotReadyError
    made = _maker.of(results, state, method)
    return Contexts(
        results.study.name, made.digest, made.digest == state.digest, method, made.contexts
    )


ROUTES = [get_contexts]
