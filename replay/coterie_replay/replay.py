"""A trace that has been read to its end, and can be published in order of time."""

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Self

import polars as pl
from tqdm import tqdm

from coterie.events.model import Events
from coterie.localtime import ALWAYS
from coterie.lookahead import one_ahead
from coterie_replay.ordering import CHUNK_ROWS, TimeOrder
from coterie_replay.pacing import paced

Send = Callable[[], None]
"""Publishes what has been prepared, and waits for the broker."""

_BOOKMARK_SECONDS = 2
# Without a terminal the bar would only clutter a log.
_progress = partial(tqdm, unit=" records", unit_scale=True, disable=None)


@dataclass(frozen=True)
class TimedTrace:
    order: TimeOrder
    rejected: dict[str, int]
    name: str
    """The same for the same records, whatever their order."""
    first_time: int

    @classmethod
    @contextmanager
    def of(cls, trace: Iterable[Events]) -> Iterator[Self]:
        """Read everything first, so that a bad file fails before anything is published."""
        rejected: Counter[str] = Counter()
        hashed, first_time = 0, ALWAYS[1]
        with tempfile.TemporaryFile() as scratch:
            order = TimeOrder(scratch)
            with _progress(desc="Reading", leave=False) as bar:
                for events in trace:
                    order.add(records := events.records)
                    rejected.update(events.rejected)
                    hashed += int(records.hash_rows().to_numpy().sum())
                    first_time = int(records["time"].to_numpy().min(initial=first_time))
                    bar.update(records.height)
            yield cls(order, dict(rejected), f"{order.size}-{hashed % 2**64:x}", first_time)

    def publish(
        self,
        prepare: Callable[[Events], Send],
        speed: float | None,
        bookmark: Callable[[int | None], None],
        start: int,
        rows_at_once: int = CHUNK_ROWS,
    ) -> None:
        """From `start` on, at `speed` times real time, or at full speed if None.

        `bookmark` is told now and then of a time to start from if this is cut short, and of None
        at the end.
        """
        rejected = self.rejected if start <= self.first_time else {}
        with _progress(desc="Publishing", total=self.order.size) as bar:

            def chunks() -> Iterator[pl.DataFrame]:
                for records in one_ahead(self.order.chunks(rows_at_once)):
                    bar.update(done := int(records["time"].search_sorted(start, "left")))
                    if done < records.height:
                        yield records[done:]

            def prepared(parts: Iterable[pl.DataFrame]) -> Iterator[tuple[pl.DataFrame, Send]]:
                for number, records in enumerate(parts):
                    yield records, prepare(Events(records, {} if number else rejected))

            bookmark(start)
            marked_at = time.monotonic()
            sends = prepared(paced(chunks(), speed)) if speed else one_ahead(prepared(chunks()))
            for records, send in sends:
                send()
                bar.update(records.height)
                if time.monotonic() - marked_at > _BOOKMARK_SECONDS:
                    bookmark(records["time"][-1])
                    marked_at = time.monotonic()
        bookmark(None)
