"""What the routes work on."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from coterie.ingest.sink import Sink
from coterie.registry.audit import Act
from coterie.registry.studies import Studies
from coterie.registry.study import DEFAULT_STUDY
from coterie.results.queries import Results
from coterie.state.status import StatusReader
from coterie.store import Store
from coterie.upkeep.refusal_log import RefusalLog
from coterie.upkeep.watching import HealthReader
from coterie_dashboard.rules import Caller


@dataclass(frozen=True)
class Backend:
    store: Store
    studies: Studies
    sink: Sink
    closing: threading.Event
    usual_study: str = DEFAULT_STUDY
    """For requests and events that name none."""
    lag: Callable[[], int | None] = lambda: 0
    """Batches that wait in Kafka, or None if it does not say."""

    @cached_property
    def statuses(self) -> StatusReader:
        return StatusReader(self.store)

    @cached_property
    def refusals(self) -> RefusalLog:
        return RefusalLog(self.store, self.studies, self.usual_study)

    @cached_property
    def health(self) -> HealthReader:
        return HealthReader(self.store, self.studies.tokens)

    def shown(self, caller: Caller, digest: str) -> str:
        """A digest as this caller may see it. A plain one lets a guess at its rows be checked."""
        if caller.sees_individuals:
            return digest
        return self.studies.secret.keyed(f"digest/{digest}")[:16].hex()

    def record(self, caller: Caller, study: str, act: Act, what: str) -> None:
        """Add to the study's audit log. `what` is a sentence with no participant's id. Blocks."""
        self.studies.audit.record(study, caller.who, act, what)

    def results(self, name: str | None) -> Results:
        """Of the named study or the usual one. While Kafka is down, the last known list serves."""
        name = self.usual_study if name is None else name
        return Results(self.store, self.studies.find(name, fresh=False) or self.studies.get(name))
