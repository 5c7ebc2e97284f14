"""Runs jobs on one state: in this process, or as tasks on an executor."""

import pickle
import tempfile
import threading
import weakref
from collections import OrderedDict, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from coterie.pipeline.analyst import Analyst
from coterie.pipeline.exchange import Exchange
from coterie.pipeline.executors import Pool
from coterie.registry.study import Study
from coterie.state.memory import MemoryState
from coterie.state.view import StateView

P = ParamSpec("P")
T = TypeVar("T")
Observe = Callable[[str, float], None]
"""Told of each job that ran, and of its seconds."""
_Outcome = tuple[T, list[tuple[str, float]]]

_WAIT_SECONDS = 0.02
# A process keeps the windows of the studies that it last worked on.
_STUDIES_KEPT = 2
_analysts: OrderedDict[str, Analyst] = OrderedDict()
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Task(Generic[T]):
    """A job that has been started."""

    future: "Future[_Outcome[T]]"
    observe: Observe

    def result(self) -> Generator[None, None, T]:
        """Yields now and then while it waits, so that the caller can see to other things."""
        while not wait([self.future], _WAIT_SECONDS).done:
            yield
        value, timings = self.future.result()
        for job, seconds in timings:
            self.observe(job, seconds)
        return value


class Runner:
    """Jobs run here and at once, with this analyst, unless the pool wants a state of this size."""

    def __init__(
        self, analyst: Analyst, state: StateView, pool: Pool | None, observe: Observe
    ) -> None:
        self._analyst, self._state, self._observe = analyst, state, observe
        self._pool = pool if pool and pool.suits(state.users.height) else None
        self._files = ExitStack()
        self.close = weakref.finalize(self, self._files.close)
        """Let go of what was written out for the tasks."""

    def start(
        self,
        job: Callable[Concatenate[Analyst, StateView, P], T],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Task[T]:
        if self._pool:
            shared = self._analyst.study, self._shared, self._exchange
            return Task(self._pool.submit(_run_apart, *shared, job, args), self._observe)
        done: Future[_Outcome[T]] = Future()
        done.set_result(_run(self._analyst, self._state, job, args))
        return Task(done, self._observe)

    def ahead(self, starts: Iterable[T]) -> Iterator[T]:
        """The same, drawn as far ahead as keeps the pool busy and leaves room for other studies."""
        waiting: deque[T] = deque()
        for started in starts:
            waiting.append(started)
            if not self._pool or len(waiting) > self._pool.width():
                yield waiting.popleft()
        yield from waiting

    @cached_property
    def _exchange(self) -> Exchange | None:
        """Only for a study whose days are large enough to be read one at a time."""
        pool = self._pool
        if not (pool and pool.is_local and pool.width() > 1 and self._state.days_at_once == 1):
            return None
        return Exchange.through(self._files.enter_context(tempfile.TemporaryFile()))

    @cached_property
    def _shared(self) -> bytes:
        """A stored state is only its heads. A whole trace's is written out once, for all tasks."""
        state = self._state
        # Worked out first, so that they travel with it.
        _ = state.clock, state.digest
        if isinstance(state, MemoryState):
            file = self._files.enter_context(tempfile.NamedTemporaryFile(prefix="coterie-"))  # noqa: SIM115
            state = state.shared_through(file)
        return pickle.dumps(state)


def _run(analyst: Analyst, state: StateView, job: Callable[..., T], args: Any) -> _Outcome[T]:
    analyst.timings.clear()
    return job(analyst, state, *args), list(analyst.timings)


def _run_apart(
    study: Study, shared: bytes, exchange: Exchange | None, job: Callable[..., T], args: Any
) -> _Outcome[T]:
    with _one_at_a_time:
        analyst = _analysts.pop(study.name, None)
        if not (analyst and analyst.adopt(study)):
            analyst = Analyst(study)
        while len(_analysts) >= _STUDIES_KEPT:
            _analysts.popitem(last=False)
        _analysts[study.name] = analyst
        analyst.windows.share = exchange.share if exchange else None
        return _run(analyst, _loaded(shared), job, args)


@lru_cache(maxsize=1)
def _loaded(shared: bytes) -> StateView:
    state: StateView = pickle.loads(shared)
    return state
