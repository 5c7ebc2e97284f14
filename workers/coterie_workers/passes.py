"""One pass over a study: the present first, then the past's groups, then the past's predictions."""

import time
from collections.abc import Callable

from coterie.pipeline.analyst import Analyst
from coterie.pipeline.days import Announce, Pipeline, Steps
from coterie.pipeline.executors import Pool
from coterie.pipeline.present import group_present, link_present, predict_present
from coterie.pipeline.running import Observe
from coterie.results.archive import Archive
from coterie.state.digest import digest_of
from coterie.state.stored import StoredState
from coterie.store import Store, Transaction
from coterie.store.transaction import ConflictError
from coterie.version import __version__

_SAVE_SECONDS = 1.0
# The past gets this long, or as long as the present took, before a new look at the present.
_BACKLOG_SECONDS = 3.0


def _until(outdated: Callable[[], bool], seconds: float) -> Callable[[], bool]:
    """Gives a function that is True until `outdated` is, which it asks at most this often."""
    ask_at, going = time.monotonic() + seconds, True

    def go_on() -> bool:
        nonlocal ask_at, going
        if going and time.monotonic() > ask_at:
            ask_at, going = time.monotonic() + seconds, not outdated()
        return going

    return go_on


class Pass:
    """Raises ConflictError rather than overwrite what another worker has written since it began."""

    def __init__(self, store: Store, analyst: Analyst) -> None:
        self._store, self._analyst, self.study = store, analyst, analyst.study
        self._pipeline: Pipeline | None = None
        self.present_seconds = 0.0
        # The archive is read before the state, so whatever it holds came from an older state.
        self._open()
        self.state = StoredState.read(store, self.study)
        if self.archive.index.revision > self.study.revision:
            raise ConflictError

    @property
    def needs_upkeep(self) -> bool:
        """Whether the store has yet to follow an upgrade, an erasure or a change of the study."""
        state, index = self.state, self.archive.index
        upgraded = self.study.respelled and index.respelled and not any(state.old_writes)
        erased = self.archive.valid and index.scrubbed == state.erasings
        return not (upgraded and erased and state.aligned)

    @property
    def needed(self) -> bool:
        index = self.archive.index
        done = (index.revision, index.present, index.grouped, index.complete)
        return not self.study.deleted and done != (
            self.study.revision,
            self._inputs,
            self.state.digest,
            self.state.digest,
        )

    def steps(
        self, pool: Pool | None, announce: Announce, observe: Observe, outdated: Callable[[], bool]
    ) -> Steps:
        """Yields wherever another study may have a turn.

        Now and then it asks whether the present is `outdated`, and if so leaves the past undone.
        """
        self._pipeline = Pipeline(self.state, self._analyst, self.archive, pool, announce, observe)
        try:
            yield from self._steps(self._pipeline, outdated)
        finally:
            self._pipeline.runner.close()

    def _steps(self, pipeline: Pipeline, outdated: Callable[[], bool]) -> Steps:
        methods, began, digest = self.study.settings.methods, time.monotonic(), self.state.digest
        self.archive.keep_only(methods, set(pipeline.days), pipeline.periods.today)
        if self.archive.index.present != self._inputs:
            yield from self._present(pipeline)
        self.present_seconds = time.monotonic() - began
        pipeline.go_on = _until(outdated, max(self.present_seconds, _BACKLOG_SECONDS))
        if self.archive.index.grouped != digest:
            yield from self._saving(pipeline.group_days(methods))
            if pipeline.go_on():
                yield from link_present(pipeline)
                self.archive.note_grouped(digest)
            self.save()
        if pipeline.go_on():
            yield from self._saving(pipeline.score_days(pipeline.days))
        if self.archive.index.grouped and pipeline.is_scored():
            self.archive.note_complete(digest)
        self.save()

    def save(self) -> None:
        saved = self.archive.index
        self.archive.put_index()
        self._transaction.commit()
        self._open()
        if self.archive.index != saved:
            raise ConflictError

    def _present(self, pipeline: Pipeline) -> Steps:
        behind = not pipeline.is_grouped(pipeline.days[:-1], self.study.settings.methods)
        yield from group_present(pipeline, ahead=behind)
        self.archive.note_present("")
        self.archive.note_grouped(None if behind else self.state.digest)
        self.save()
        yield
        yield from predict_present(pipeline)
        self.archive.note_present(self._inputs)
        # Usually the scores follow at once, and are then never seen half made.
        if not pipeline.is_scored():
            self.save()

    def _saving(self, steps: Steps) -> Steps:
        for _ in steps:
            if time.monotonic() - self._opened > _SAVE_SECONDS:
                self.save()
            yield

    @property
    def _inputs(self) -> str:
        settings, roster = self.study.settings, self.state.roster.digest
        return digest_of(
            [self.state.digest, settings.of_results, settings.methods, roster, __version__]
        )

    def _open(self) -> None:
        self._transaction = Transaction(self._store, Archive.space(self.study))
        self.archive = Archive(self._transaction, self.study)
        self._opened = time.monotonic()
        if self._pipeline:
            self._pipeline.archive = self.archive
