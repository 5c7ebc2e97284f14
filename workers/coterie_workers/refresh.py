"""One pass over a study: run each past day whose inputs changed, and then the present."""

import time
from collections.abc import Iterator

from msgspec.structs import replace

from coterie.analysis.analyst import Analyst
from coterie.analysis.archive import Archive, Entry
from coterie.analysis.grouping import identified
from coterie.analysis.period import Period, Periods
from coterie.analysis.results import Group, Grouping
from coterie.analysis.window import Window
from coterie.metrics import WorkerMetrics
from coterie.settings import Method
from coterie.state.digest import digest_of
from coterie.state.ingest import align
from coterie.state.stored import StoredState
from coterie.store import Store, Transaction
from coterie.store.transaction import ConflictError
from coterie.version import __version__

_SAVE_SECONDS = 1.0


class Refresh:
    """Raises ConflictError rather than overwrite what another worker has written since it began."""

    def __init__(self, store: Store, analyst: Analyst, metrics: WorkerMetrics) -> None:
        self._store, self._analyst, self._metrics = store, analyst, metrics
        self._study = analyst.study
        # The archive is read before the state, so whatever it holds came from an older state.
        self._open()
        self.state = StoredState.read(store, self._study)
        if not self.state.aligned:
            align(store, self._study)
            self.state = StoredState.read(store, self._study)
        self._present = digest_of([self.state.digest, self._study, __version__])
        if not self.state.aligned or self._archive.index.revision > self._study.revision:
            raise ConflictError

    @property
    def needed(self) -> bool:
        return self._archive.index.present != self._present

    def steps(self) -> Iterator[None]:
        """Yield after each save, where the pass may be left."""
        self._drop_unwanted()
        if not self._study.deleted:
            periods = Periods(self.state, self._study.settings)
            days = periods.closed_days()
            self._drop_days_outside(days)
            for previous, day in zip([None, *days], days, strict=False):
                self._past_day(periods.ending_on(day), previous)
                if time.monotonic() - self._opened > _SAVE_SECONDS:
                    self._save()
                    yield
            self._present_day(periods.current(), days[-1] if days else None)
        self._archive.index.present = self._present
        self._save()

    def _drop_unwanted(self) -> None:
        archive, methods = self._archive, self._study.settings.methods
        if archive.index.generation != self._study.generation:
            archive.clear(self._study.generation)
        for method in archive.index.history.keys() - methods:
            archive.drop_method(method)
        for method in methods:
            archive.index.history.setdefault(method, {})
        archive.index.revision = self._study.revision
        archive.index.present = ""

    def _drop_days_outside(self, days: list[int]) -> None:
        for method, entries in self._archive.index.history.items():
            for day in entries.keys() - days:
                self._archive.drop_day(method, day)

    def _past_day(self, period: Period, previous: int | None) -> None:
        day, window, inputs = period.last, None, self._inputs(period.digest)
        for method, entries in self._archive.index.history.items():
            entry = entries.get(day)
            before = "" if previous is None else entries[previous].outcome
            if entry and (entry.inputs, entry.previous) == (inputs, before):
                continue
            # If only the day before has changed, the members stand and just the ids may differ.
            kept = self._archive.grouping(method, day) if entry and entry.inputs == inputs else None
            if kept:
                groups = identified(kept.groups, self._groups(method, previous), day)
                grouping = replace(kept, groups=groups)
            else:
                window = window or self._analyst.window(self.state, period)
                grouping = self._run(window, method, previous, None)
            self._archive.put_grouping(method, day, grouping)
            outcome = digest_of([(group.id, group.members) for group in grouping.groups])
            entries[day] = Entry(self._inputs(grouping.digest), before, outcome)

    def _present_day(self, period: Period | None, previous: int | None) -> None:
        window, settings = self._analyst.window(self.state, period), self._study.settings
        for method in settings.methods:
            grouping = self._run(window, method, previous, self.state.digest)
            self._archive.put_grouping(method, None, grouping)
        with self._metrics.job_seconds.labels("prediction").time():
            mates = self._groups(settings.method, previous)
            self._archive.put_predictions(self._analyst.predictions(self.state, window, mates))

    def _run(
        self, window: Window, method: Method, previous: int | None, digest: str | None
    ) -> Grouping:
        with self._metrics.job_seconds.labels(method).time():
            return self._analyst.grouping(window, method, self._groups(method, previous), digest)

    def _groups(self, method: Method, day: int | None) -> list[Group]:
        grouping = None if day is None else self._archive.grouping(method, day)
        return grouping.groups if grouping else []

    def _inputs(self, window_digest: str) -> str:
        return digest_of([window_digest, self._study.settings, __version__])

    def _open(self) -> None:
        self._transaction = Transaction(self._store, Archive.space(self._study))
        self._archive = Archive(self._transaction, self._study)
        self._opened = time.monotonic()

    def _save(self) -> None:
        saved = self._archive.index
        self._archive.put_index()
        self._transaction.commit()
        self._open()
        if self._archive.index != saved:
            raise ConflictError
