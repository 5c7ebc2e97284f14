"""Runs the agent and the drain until told to stop, or until either cannot go on."""

import asyncio
import tempfile
import threading
from pathlib import Path

import faust
from faust.types import TP

from coterie.metrics import StreamMetrics
from coterie.store import Store
from coterie_stream.app import build_app
from coterie_stream.dead_letters import DeadLetters
from coterie_stream.drain import Drain
from coterie_stream.folding import Folder
from coterie_transport.cluster import Cluster

_WATCH_SECONDS = 1
_STOP_SECONDS = 10


class StreamService:
    def __init__(
        self,
        store: Store,
        cluster: Cluster,
        metrics: StreamMetrics,
        accept_loss: bool = False,
    ) -> None:
        letters = DeadLetters(cluster.publisher, metrics)
        self._folder = Folder(store, cluster, letters, metrics, accept_loss)
        self._drain = Drain(cluster, letters, self._folder.refusals, metrics, accept_loss)
        self._metrics = metrics
        self._failures: list[BaseException] = []
        self.healthy = False

    def run(self, stop: threading.Event) -> None:
        """Raises what went wrong. Nothing is lost then: a restart goes on from the store."""
        with tempfile.TemporaryDirectory() as scratch:
            asyncio.run(self._run(stop, Path(scratch)))
        self._folder.refusals.flush()
        if self._failures:
            raise self._failures[0]

    async def _run(self, stop: threading.Event, scratch: Path) -> None:
        app = build_app(self._folder, scratch, self._failures.append)
        stopping = asyncio.Event()
        tasks = [
            asyncio.create_task(job)
            for job in (app.start(), self._drain.run(stopping), self._watch(app, stopping))
        ]
        while not stop.is_set() and not self._failures:
            await asyncio.sleep(0.1)
            errors = (task.exception() for task in tasks if task.done())
            self._failures += [error for error in (*errors, app.crash_reason) if error]
        self.healthy = False
        stopping.set()
        await asyncio.wait([asyncio.create_task(app.stop()), *tasks[1:]], timeout=_STOP_SECONDS)

    async def _watch(self, app: faust.App, stopping: asyncio.Event) -> None:
        topic = self._folder.cluster.kafka.batches
        while not stopping.is_set():
            await asyncio.to_thread(self._folder.check_positions)
            joined = app.flow_control.is_active()
            self.healthy = joined and not stopping.is_set()
            if joined and not app.rebalancing:
                self._metrics.lag.set(
                    sum(
                        max((app.consumer.highwater(TP(topic, shard)) or 0) - position, 0)
                        for shard, position in self._folder.positions.items()
                        if TP(topic, shard) in app.consumer.assignment()
                    )
                )
            await asyncio.sleep(_WATCH_SECONDS)
