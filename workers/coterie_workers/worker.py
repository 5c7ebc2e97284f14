"""The loop that gives each study its passes. Several workers share the studies by lease."""

import logging
import threading
import time
from uuid import uuid4

from coterie.analysis.analyst import Analyst
from coterie.analysis.rolling import StaleStateError
from coterie.errors import CoterieError, UnavailableError
from coterie.metrics import WorkerMetrics
from coterie.registry.studies import Studies
from coterie.registry.study import Study
from coterie.store import Store
from coterie.store.transaction import ConflictError
from coterie_workers.context import Pass
from coterie_workers.group_jobs import Announce
from coterie_workers.refresh import needed, refresh
from coterie_workers.schedule import Schedule

_ROUND_SECONDS = 1.0
_LEASE_SECONDS = 30
_log = logging.getLogger(__name__)


class Worker:
    def __init__(
        self,
        store: Store,
        studies: Studies,
        metrics: WorkerMetrics,
        every: int = 900,
        announce: Announce = lambda grouping: None,
    ) -> None:
        self._store, self._studies, self._metrics, self._every = store, studies, metrics, every
        self._announce = announce
        self._holder = uuid4().hex
        self._working: dict[str, tuple[Analyst, Schedule]] = {}
        self.healthy = True

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self.round(stop)
            stop.wait(_ROUND_SECONDS)

    def round(self, stop: threading.Event) -> None:
        """Look at each study once. One that fails does not hold up the others."""
        try:
            for study in self._studies.ever(fresh=False).values():
                self._attempt(study, stop)
        except UnavailableError as error:
            if self.healthy:
                _log.warning("%s Waiting for it.", error)
            self.healthy = False
        else:
            self.healthy = True

    def _attempt(self, study: Study, stop: threading.Event) -> None:
        try:
            self._visit(study, stop)
        except (ConflictError, StaleStateError):
            _log.debug("Study %s changed during a pass; the next round starts over.", study.name)
        except UnavailableError:
            raise
        except Exception as error:
            self._metrics.failures.labels(study.name).inc()
            expected = isinstance(error, CoterieError)
            _log.error("Study %s failed: %s", study.name, error, exc_info=not expected)
            del self._working[study.name]

    def _visit(self, study: Study, stop: threading.Event) -> None:
        if study.name not in self._working or self._working[study.name][0].study != study:
            self._working[study.name] = Analyst(study), Schedule(self._every)
        analyst, schedule = self._working[study.name]
        work = Pass(self._store, analyst, self._metrics)
        state = work.state
        if not needed(work) or not schedule.due(state.digest, state.clock, time.monotonic()):
            return
        if stop.is_set() or not self._lease(study, _LEASE_SECONDS):
            return
        try:
            for _ in refresh(work, self._announce):
                if stop.is_set() or not self._lease(study, _LEASE_SECONDS):
                    return
        finally:
            self._lease(study, 0)
        self._metrics.last_success.labels(study.name).set_to_current_time()

    def _lease(self, study: Study, seconds: float) -> bool:
        return self._store.lease(f"analysis-{study.name}", self._holder, seconds)
