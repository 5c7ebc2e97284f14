"""A trace that has been read to its end, and can be published in order of time."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Self

from tqdm import tqdm

from coterie.events.model import Events
from coterie_replay.ordering import TimeOrder
from coterie_replay.pacing import paced

# Without a terminal the bar would only clutter a log.
_progress = partial(tqdm, unit=" records", unit_scale=True, disable=None)


@dataclass(frozen=True)
class TimedTrace:
    order: TimeOrder
    rejected: dict[str, int]

    @classmethod
    @contextmanager
    def of(cls, trace: Iterable[Events]) -> Iterator[Self]:
        """Read everything first, so that a bad file fails before anything is published."""
        rejected: Counter[str] = Counter()
        with tempfile.TemporaryFile() as scratch:
            order = TimeOrder(scratch)
            with _progress(desc="Reading", leave=False) as bar:
                for events in trace:
                    order.add(events.records)
                    rejected.update(events.rejected)
                    bar.update(events.records.height)
            yield cls(order, dict(rejected))

    def publish(self, send: Callable[[Events], None], speed: float | None) -> None:
        """At `speed` times real time, or at full speed if None. `send` must wait for the broker."""
        chunks, rejected = self.order.chunks(), self.rejected
        with _progress(desc="Publishing", total=self.order.size) as bar:
            for records in paced(chunks, speed) if speed else chunks:
                send(Events(records, rejected))
                rejected = {}
                bar.update(records.height)
