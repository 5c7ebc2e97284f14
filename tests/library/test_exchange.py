import os
import tempfile
import time
from multiprocessing import get_context

import pytest

from coterie.pipeline.exchange import Exchange

pytestmark = pytest.mark.skipif(not os.path.exists("/proc"), reason="it needs /proc")  # noqa: PTH110


def test_processes_each_get_every_day_and_read_it_once_between_them():
    def read(day):
        time.sleep(0.02)
        return day, os.getpid()

    def take(found):
        found.put(sorted(exchange.share(range(-3, 20), read)))

    context = get_context("fork")
    with tempfile.TemporaryFile() as file:
        exchange, found = Exchange.through(file), context.SimpleQueue()
        readers = [context.Process(target=take, args=(found,)) for _ in range(3)]
        for one in readers:
            one.start()
        first, *others = [found.get() for _ in readers]
        for one in readers:
            one.join()
    assert [day for day, _ in first] == list(range(-3, 20))
    assert others == [first, first]


def test_nothing_is_taken_from_a_later_pass_that_has_the_same_path():
    with tempfile.TemporaryFile() as file:
        over = Exchange.through(file)
    with tempfile.TemporaryFile() as file:
        later = Exchange.through(file)
        assert later.path == over.path
        assert list(later.share([1], lambda day: "later")) == ["later"]
        assert list(over.share([1], lambda day: "own")) == ["own"]
        assert list(later.share([1], lambda day: "again")) == ["later"]
