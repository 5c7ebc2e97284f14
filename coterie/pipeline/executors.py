"""Where tasks run: processes on this machine, or a Dask cluster."""

import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Protocol, TypeVar

from coterie.errors import InputError, UnavailableError

T = TypeVar("T")
# Below this, a day's jobs take less time than it takes to start a process and send it its task.
_USERS_WORTH_A_POOL = 1_000
# Each process holds a whole window, so more than this many must be asked for.
_USUAL_MOST_PROCESSES = 4
_IDLE_SECONDS = 3600


class Pool(Protocol):
    """An executor that is started when first used, and again after it has broken."""

    is_local: bool
    """Whether its tasks run on this machine."""

    def suits(self, users: int) -> bool:
        """Whether a study of this size is better run here than in the calling process."""

    def width(self) -> int:
        """How many tasks can run at once. Raises UnavailableError if none can."""

    def submit(self, function: Callable[..., T], *args: Any) -> "Future[T]": ...

    def close(self) -> None: ...


class Processes:
    """Local processes. Unless their number is given, small studies do without them."""

    is_local = True

    def __init__(self, count: int | None = None) -> None:
        self._count = count
        self._executor: Any = None

    def suits(self, users: int) -> bool:
        return users >= _USERS_WORTH_A_POOL if self._count is None else self._count > 0

    def width(self) -> int:
        import loky

        return self._count or min(int(loky.cpu_count()), _USUAL_MOST_PROCESSES)

    def submit(self, function: Callable[..., T], *args: Any) -> "Future[T]":
        import loky

        # Unlike the standard library's, it outlives a killed process, and reruns no script.
        executor = self._executor = loky.get_reusable_executor(
            self.width(),
            timeout=_IDLE_SECONDS,
            initializer=_serve,
            initargs=(os.getpid(),),
            env={
                "POLARS_MAX_THREADS": str(max(loky.cpu_count() // self.width(), 1)),
                # It would take a window that is kept for a leak, and restart the process.
                "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",
            },
        )
        future: Future[T] = executor.submit(function, *args)
        return future

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, give way to live work, and end if the parent is killed."""
    import polars  # noqa: F401  # It installs a handler of its own, so it must come first.

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(10)
    threading.Thread(target=watch, daemon=True).start()


class Dask:
    """A Dask cluster whose workers have this release of Coterie, and can reach the store."""

    is_local = False

    def __init__(self, address: str) -> None:
        try:
            import distributed  # noqa: F401
        except ImportError:
            raise InputError("--dask needs Dask. In a clone: pip install '.[dask]'.") from None
        self._address = address
        self._client: Any = None
        self._width = 1, float("-inf")

    def suits(self, users: int) -> bool:
        return True

    def width(self) -> int:
        if time.monotonic() > self._width[1] + 5:
            if not (workers := len(self._connected().nthreads())):
                raise UnavailableError(f"Dask at {self._address} has no workers.")
            self._width = workers, time.monotonic()
        return self._width[0]

    def submit(self, function: Callable[..., T], *args: Any) -> "Future[T]":
        # In one piece, or Dask would search every list of members for tasks of its own.
        future: Future[T] = self._connected().get_executor(pure=False).submit(_Call(function, args))
        return future

    def close(self) -> None:
        if self._client:
            self._client.close()

    def _connected(self) -> Any:
        import distributed

        if not self._client or self._client.status != "running":
            self.close()
            try:
                connect: Any = distributed.Client
                self._client = connect(self._address, timeout=5, set_as_default=False)
            except (OSError, ValueError) as error:
                raise UnavailableError(
                    f"Dask at {self._address} is not available: {error}."
                ) from None
        return self._client


class _Call:
    def __init__(self, function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        self._function, self._args = function, args

    def __call__(self) -> Any:
        return self._function(*self._args)
