"""Starting and stopping a service."""

import logging
import signal
import threading
from collections.abc import Callable
from typing import TypeVar

from coterie.errors import UnavailableError

T = TypeVar("T")
_log = logging.getLogger(__name__)


class _OnceAMinute:
    """While a broker is down, aiokafka logs the same few errors dozens of times a second."""

    def __init__(self) -> None:
        self._logged: dict[tuple[str, int], float] = {}

    def __call__(self, record: logging.LogRecord) -> bool:
        origin = record.name, record.lineno
        if not record.name.startswith("aiokafka"):
            return True
        if record.created < self._logged.get(origin, 0) + 60:
            return False
        self._logged[origin] = record.created
        return True


def stop_on_signals() -> threading.Event:
    """Set up a service's log, and an event that SIGTERM or Ctrl-C sets. A second one kills."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s", force=True)
    logging.getLogger().handlers[0].addFilter(_OnceAMinute())
    stop = threading.Event()

    def on_signal(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        # The interrupted code may hold the event's lock.
        threading.Thread(target=stop.set).start()

    signal.signal(signal.SIGTERM, on_signal)
    signal.signal(signal.SIGINT, on_signal)
    return stop


def when_available(attempt: Callable[[], T], stop: threading.Event) -> T:
    """Keep trying, so that services may start in any order. Exits if told to stop meanwhile."""
    while True:
        try:
            return attempt()
        except UnavailableError as error:
            _log.warning("%s Trying again.", error)
        if stop.wait(1):
            raise SystemExit(0)
