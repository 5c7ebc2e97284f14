"""The live lane of one study: when it steps, when it rests, and when it reads its window again."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from math import inf
from threading import Thread

from coterie.errors import CoterieError
from coterie.live.basis import Basis, Reader
from coterie.live.board import BoardWriter
from coterie.live.follower import Follower
from coterie.live.now import Now, any_recent
from coterie.live.records import Outcome, Update
from coterie.live.settled import Settled
from coterie.metrics import LiveMetrics
from coterie.registry.study import Study
from coterie.results.archive import Archive
from coterie.state.stored import StoredState
from coterie.store import Store, transact

Announce = Callable[[Update], None]
"""Told of each update once it is stored. After any that it may have missed, it is told all."""
# Old events, as in a replay or a backlog, get a tenth of the time once they have had this much.
_FREE_SECONDS, _SHARE_FOR_OLD, _LONGEST_REST = 2.0, 0.1, 10.0


class LiveStudy:
    """Holds nothing that the store could not give again, so after any error make a new one."""

    def __init__(
        self,
        store: Store,
        study: Study,
        metrics: LiveMetrics,
        announce: Announce | None = None,
        wall: Callable[[], float] = time.time,
        *,
        eager: bool = True,
    ) -> None:
        """Unless `eager`, a settled recording's window is read only once more events come."""
        self._eager = eager
        self._store, self._study, self._metrics = store, study, metrics
        self._announce, self._wall = announce, wall
        self._board, self._reader = BoardWriter(store, study), Reader(store, study)
        heading = self._board.heading
        self._now = Now(bool(heading and heading.by_wall_clock))
        self._follower: Follower | None = None
        self._loading: Future[tuple[Follower, Outcome | None]] | None = None
        self._archive_version, self._settled = "", Settled.read(store, study)
        self._looked_at: object = None
        self._announced = False
        self._credit, self._credited_at = _FREE_SECONDS, time.monotonic()
        self._next_load = self._next_look = -inf

    @property
    def following(self) -> bool:
        """Whether it has read the study's window, and needs no more of the past."""
        return self._follower is not None and self._loading is None

    @property
    def needs_turns(self) -> bool:
        """Whether results may change with no further fold."""
        if self._loading is not None or not self._follower:
            return self._loading is not None
        return self._now.by_wall_clock or self._follower.basis.predictions.pending

    def turn(self, versions: Sequence[str]) -> float:
        """Bring the results up to date with shards of these versions. Returns seconds to rest."""
        began, wall = time.monotonic(), int(self._wall())
        # The archive is read before the state, so whatever it holds came from an older state.
        version = self._store.read(Archive.space(self._study), [])[0]
        if version != self._archive_version:
            self._archive_version = version
            self._settled = Settled.read(self._store, self._study, self._settled)
        first = None
        if self._loading and self._loading.done():
            (self._follower, first), self._loading = self._loading.result(), None
        if not (follower := self._follower):
            if self._loading is None and self._is_wanted(versions, wall):
                self._load()
            return 0
        outcome = follower.step(versions, self._settled, wall)
        # By itself, a new follower's first may be older than what its forerunner has shown.
        self._publish(outcome := first.then(outcome) if first else outcome)
        basis, took = follower.basis, time.monotonic() - began
        self._now = basis.now
        if outcome:
            self._metrics.step_seconds.observe(took)
        if basis.is_of_another_day(wall) and not self._now.by_wall_clock:
            self._follower = None
        elif self._loading is None and (
            basis.is_of_another_day(wall)
            or (basis.is_outdated(self._settled) and began > self._next_load)
        ):
            self._load()
        return 0 if follower.was_recent else self._rest_after(took)

    def close(self) -> None:
        """Wait for any reading of the window to stop."""
        if self._loading:
            self._reader.summaries.abandoned = True
            wait([self._loading])

    def _is_wanted(self, versions: Sequence[str], wall: int) -> bool:
        """A live study is, at once. A recording waits until the settled lane has caught up."""
        seen, moment = (list(versions), self._archive_version), time.monotonic()
        if seen == self._looked_at or moment < self._next_look:
            return False
        state = StoredState.read(self._store, self._study)
        self._next_look = moment + max((time.monotonic() - moment) / _SHARE_FOR_OLD, 0.1)
        if not (state.aligned and self._study.respelled) or any(state.old_writes):
            return False
        if self._now.by_wall_clock or any_recent(state.users, wall):
            return True
        space = Archive.space(self._study)
        index = transact(self._store, space, lambda own: Archive(own, self._study).index)
        if not (index.complete and self._settled.digest and state.users["time"].count()):
            self._looked_at = seen
            return False
        if index.complete == state.digest:
            self._looked_at = None if self._eager else seen
            return self._eager
        return moment > self._next_load

    def _load(self) -> None:
        """In a thread, while the follower that it is to replace goes on."""
        loading = self._loading = Future[tuple[Follower, Outcome | None]]()
        settled, now = self._settled, self._now

        def load() -> None:
            began = time.monotonic()
            try:
                follower = Follower(Basis(self._reader, settled, now, int(self._wall())), settled)
                first = follower.step([], settled, int(self._wall()))
            except BaseException as error:
                loading.set_exception(error)
                return
            took = time.monotonic() - began
            self._metrics.load_seconds.observe(took)
            self._next_load = began + took / _SHARE_FOR_OLD
            loading.set_result((follower, first))

        Thread(target=load, name=f"live-load-{self._study.name}", daemon=True).start()

    def _publish(self, outcome: Outcome | None) -> None:
        update = outcome and self._board.write(outcome)
        if not (self._announce and outcome) or (self._announced and not update):
            return
        try:
            self._announce(update if update and self._announced else self._board.everything())
            self._announced = True
        except CoterieError:
            self._announced = False
            self._metrics.unannounced.labels(self._study.name).inc()

    def _rest_after(self, took: float) -> float:
        moment = time.monotonic()
        earned, self._credited_at = (moment - self._credited_at) * _SHARE_FOR_OLD, moment
        self._credit = min(self._credit + earned, _FREE_SECONDS) - took
        self._credit = max(self._credit, -_LONGEST_REST * _SHARE_FOR_OLD)
        return max(-self._credit / _SHARE_FOR_OLD, 0)
