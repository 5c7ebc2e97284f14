"""Drains the public topic in bulk and repacks its JSON as batches.

Faust takes about 100 microseconds a message, too long for one event each, so this is a plain
consumer. Its offsets move only once the broker has acknowledged the batches.
"""

import asyncio
import gc
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from aiokafka import AIOKafkaConsumer, ConsumerRecord
from aiokafka.errors import (
    CommitFailedError,
    IllegalStateError,
    NoOffsetForPartitionError,
    OffsetOutOfRangeError,
)

from coterie.ingest.intake import intake
from coterie.metrics import StreamMetrics
from coterie.registry.study import Study
from coterie.state.facts import Facts
from coterie.upkeep.refusal_log import PUBLIC_TOPIC, RefusalLog
from coterie_stream.dead_letters import DeadLetter, DeadLetters
from coterie_stream.offsets import LostMessagesError
from coterie_stream.permissions import permitted
from coterie_transport.cluster import Cluster

_MESSAGES_AT_ONCE = 50_000
_BYTES_OF_A_BACKLOG, _BYTES_A_ROUND = 1 << 19, 24 << 20
_IDLE_MS, _BACKLOG_MS = 1000, 20
_NEW_PARTITIONS_SECONDS = 10


@dataclass(frozen=True)
class Drain:
    cluster: Cluster
    dead_letters: DeadLetters
    refusals: RefusalLog
    metrics: StreamMetrics
    accept_loss: bool

    async def run(self, stopping: asyncio.Event) -> None:
        with permitted("reading the public topic"):
            await self._run(stopping)

    async def _run(self, stopping: asyncio.Event) -> None:
        kafka = self.cluster.kafka
        async with AIOKafkaConsumer(
            kafka.events,
            **kafka.consumer_settings(kafka.drain_group),
            # Left to itself, it would skip in silence what Kafka has dropped.
            auto_offset_reset="none",
            metadata_max_age_ms=_NEW_PARTITIONS_SECONDS * 1000,
        ) as consumer:
            while not stopping.is_set():
                await self._round(consumer)
                # Also with nothing new, since a producer's transactions end in unseen markers.
                # After a rebalance the next owner reads these again, and they count as duplicates.
                with suppress(CommitFailedError, IllegalStateError):
                    await consumer.commit()

    async def _round(self, consumer: AIOKafkaConsumer) -> None:
        """In a backlog, several fetches are published as one, since each lot costs a fold."""
        parts: dict[Study, list[Facts]] = defaultdict(list)
        count, size = 0, 0
        with ExitStack() as backlog:
            while records := await self._fetch(consumer, _BACKLOG_MS if count else _IDLE_MS):
                values = [record.value or b"" for record in records]
                for study, facts in (await asyncio.to_thread(self._take, records, values)).items():
                    parts[study].append(facts)
                fetched = sum(map(len, values))
                count, size = count + len(values), size + fetched
                if fetched < _BYTES_OF_A_BACKLOG or size >= _BYTES_A_ROUND:
                    break
                # Messages have no cycles, and searching them for some doubles the cost of a fetch.
                gc.disable()
                backlog.callback(gc.enable)
        if parts:
            await asyncio.to_thread(self._publish, parts)
            self.metrics.public_events.inc(count)

    async def _fetch(self, consumer: AIOKafkaConsumer, patience_ms: int) -> list[ConsumerRecord]:
        try:
            fetched = await consumer.getmany(timeout_ms=patience_ms, max_records=_MESSAGES_AT_ONCE)
        except NoOffsetForPartitionError as error:
            await consumer.seek_to_beginning(*error.args)
        except OffsetOutOfRangeError as error:
            [(partition, offset)] = error.args[0].items()
            if not self.accept_loss:
                raise LostMessagesError(partition.topic, partition.partition, offset) from None
            await consumer.seek_to_beginning(partition)
        else:
            return [record for own in fetched.values() for record in own]
        return []

    def _take(self, records: Sequence[ConsumerRecord], values: list[bytes]) -> dict[Study, Facts]:
        taken = intake(enumerate(values), self.cluster.studies)
        self.dead_letters.send(
            [
                DeadLetter(reason, records[at].topic, records[at].partition, records[at].offset)
                for at, reason in taken.refused
            ]
        )
        for (study, reason), events in taken.refused_by_study.items():
            self.refusals.note(study, PUBLIC_TOPIC, reason, events)
        return taken.facts

    def _publish(self, parts: dict[Study, list[Facts]]) -> None:
        self.cluster.sink.write({study: Facts.joined(own) for study, own in parts.items()})
