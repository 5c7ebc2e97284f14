"""Overlaps making items with using them, which pays where either waits or runs in Polars."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
# More would mostly wait for the interpreter's lock.
_THREADS = min(os.cpu_count() or 1, 4)


def one_ahead(items: Iterable[T]) -> Iterator[T]:
    """The same items, none of which may be None. A thread makes the next while one is in use."""
    source = iter(items)
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, source, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, source, None)
            yield item


def mapped_ahead(
    function: Callable[[T], R], items: Iterable[T], threads: int = _THREADS
) -> Iterator[R]:
    """As `map`, with the function running in threads. Only a few items are in hand at a time.

    >>> list(mapped_ahead(abs, [-1, 2, -3]))
    [1, 2, 3]
    """
    running: deque[Future[R]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
