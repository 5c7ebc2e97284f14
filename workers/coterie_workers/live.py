"""The live lane's service: a thread for each study, which several workers share by lease."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from coterie.errors import CoterieError, UnavailableError
from coterie.live.board import clear_live
from coterie.metrics import LiveMetrics
from coterie.registry.studies import Studies
from coterie.registry.study import Study
from coterie.state.versions import StudyVersions
from coterie.store import Store
from coterie.store.transaction import ConflictError
from coterie.window.rolling import StaleStateError
from coterie_workers.lease import Lease
from coterie_workers.live_study import Announce, LiveStudy

_POLL_SECONDS, _BUSY_POLL_SECONDS, _QUIET_SECONDS = 0.1, 0.05, 0.4
_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 0.5, 60.0
# A step lets go of the interpreter hundreds of times. Beside a busy thread it would wait 5 ms each.
_SWITCH_SECONDS = 0.0005
# A recording that has not changed for this long is let go, with its thread and its memory.
_KEPT_SECONDS = 60
_log = logging.getLogger(__name__)


@dataclass
class _Followed:
    """What the polling thread shares with a study's own."""

    study: Study
    versions: list[str]
    changed_at: float
    thread: threading.Thread | None = None
    changed: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)

    @property
    def alive(self) -> bool:
        return bool(self.thread and self.thread.is_alive())

    def end(self) -> None:
        self.ended.set()
        self.changed.set()


class LiveLane:
    """Keeps every study's gatherings, predictions and memberships within a second of its folds."""

    def __init__(
        self,
        store: Store,
        studies: Studies,
        metrics: LiveMetrics,
        announce: Announce | None = None,
        wall: Callable[[], float] = time.time,
    ) -> None:
        self._store, self._studies, self._metrics = store, studies, metrics
        self._announce, self._wall = announce, wall

    @contextmanager
    def running(self) -> Iterator[None]:
        """Run it in a thread for as long as the block lasts."""
        stop = threading.Event()
        thread = threading.Thread(target=self.run, args=(stop,), name="live", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def run(self, stop: threading.Event) -> None:
        """Poll the shards' versions, once for all studies, and start and end their threads."""
        sys.setswitchinterval(min(sys.getswitchinterval(), _SWITCH_SECONDS))
        watch = StudyVersions(self._store, self._studies.shards)
        followed: dict[str, _Followed] = {}
        pause = _POLL_SECONDS
        while not stop.wait(pause):
            try:
                studies = self._studies.ever(fresh=False)
                versions = watch.read(studies)
            except CoterieError:
                # The settled lane says what is wrong.
                stop.wait(_RETRY_SECONDS)
                continue
            for name, study in studies.items():
                followed[name] = self._tended(followed.get(name), study, versions[name])
            lately = time.monotonic() - _QUIET_SECONDS
            busy = any(own.changed_at > lately for own in followed.values())
            pause = _BUSY_POLL_SECONDS if busy else _POLL_SECONDS
        for own in followed.values():
            own.end()
        for own in followed.values():
            if own.thread:
                own.thread.join()

    def _tended(self, own: _Followed | None, study: Study, versions: list[str]) -> _Followed:
        """Wake a study's thread for a change, or start one. A new revision gets a new thread."""
        revised = not own or own.study.revision != study.revision
        if own and not revised and own.versions == versions:
            return own
        if own and own.alive:
            if revised:
                own.end()
            elif not own.ended.is_set():
                own.versions, own.changed_at = versions, time.monotonic()
                own.changed.set()
            return own
        own = _Followed(study, versions, time.monotonic())
        own.thread = threading.Thread(
            target=self._follow, args=(own,), name=f"live-{study.name}", daemon=True
        )
        own.thread.start()
        return own

    def _follow(self, own: _Followed) -> None:
        """After any failure it starts again from the store, which has all that it needs."""
        study, ended = own.study, own.ended
        lease, patience, told = Lease(self._store, f"live-{study.name}"), _RETRY_SECONDS, ""
        while not ended.is_set():
            began = time.monotonic()
            try:
                if study.deleted:
                    clear_live(self._store, study)
                    return
                self._while_ours(own, lease)
            except (ConflictError, StaleStateError, UnavailableError):
                _log.debug("The live lane of study %s starts over.", study.name)
            except Exception as error:
                self._metrics.failures.labels(study.name).inc()
                if told != (told := repr(error)):
                    unexpected = not isinstance(error, CoterieError)
                    _log.error(
                        "The live lane of study %s failed: %s",
                        study.name,
                        error,
                        exc_info=unexpected,
                    )
                # Each start reads a window, so a failure that repeats is retried ever more slowly.
                again = time.monotonic() - began < _LONGEST_RETRY_SECONDS
                patience = min(2 * patience, _LONGEST_RETRY_SECONDS) if again else _RETRY_SECONDS
                ended.wait(patience)
            ended.wait(_RETRY_SECONDS)
        lease.release()

    def _while_ours(self, own: _Followed, lease: Lease) -> None:
        def is_quiet() -> bool:
            return time.monotonic() > own.changed_at + _KEPT_SECONDS

        if not lease.claim():
            # Its holder may be killed, and a live study must then still move on with the clock.
            own.ended.wait(1)
            return
        lane = LiveStudy(
            self._store, own.study, self._metrics, self._announce, self._wall, eager=False
        )
        rested_at = 0.0
        with closing(lane):
            while not own.ended.is_set() and lease.claim():
                if time.monotonic() < rested_at:
                    own.ended.wait(min(rested_at - time.monotonic(), 1))
                    continue
                own.changed.clear()
                versions = own.versions
                rested_at = lane.turn(versions) + time.monotonic()
                if is_quiet() and not lane.needs_turns:
                    own.ended.set()
                    # A change that has come meanwhile then starts the next thread.
                    own.versions = versions
                # With no new fold, only the wall clock or the settled lane can have moved.
                own.changed.wait(_QUIET_SECONDS if lane.needs_turns else 1)
