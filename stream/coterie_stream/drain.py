"""Drains the public topic in bulk and repacks its JSON as batches.

Faust takes about 100 microseconds a message, too long for one event each, so this is a plain
consumer. Its offsets move only once the broker has acknowledged the batches.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError

from coterie.metrics import StreamMetrics
from coterie.state.intake import intake
from coterie_stream.dead_letters import DeadLetter, DeadLetters
from coterie_stream.offsets import LostMessagesError
from coterie_transport.cluster import Cluster
from coterie_transport.connection import HEARTBEAT_SECONDS, SESSION_SECONDS

_MESSAGES_AT_ONCE = 50_000


@dataclass(frozen=True)
class Drain:
    cluster: Cluster
    dead_letters: DeadLetters
    metrics: StreamMetrics
    accept_loss: bool

    async def run(self, stopping: asyncio.Event) -> None:
        kafka = self.cluster.kafka
        async with AIOKafkaConsumer(
            kafka.events,
            **kafka.security.client_settings(),
            bootstrap_servers=list(kafka.servers),
            group_id=f"{kafka.prefix}-drain",
            auto_offset_reset="earliest",
            enable_auto_commit=False,
            isolation_level="read_committed",
            session_timeout_ms=SESSION_SECONDS * 1000,
            heartbeat_interval_ms=HEARTBEAT_SECONDS * 1000,
        ) as consumer:
            while not stopping.is_set():
                fetched = await consumer.getmany(timeout_ms=250, max_records=_MESSAGES_AT_ONCE)
                if not fetched:
                    continue
                for partition, records in fetched.items():
                    await self._check_none_lost(consumer, partition, records[0].offset)
                await asyncio.to_thread(self._repack, [r for own in fetched.values() for r in own])
                # After a rebalance the next owner reads these again, and they count as duplicates.
                with suppress(CommitFailedError, IllegalStateError):
                    await consumer.commit({at: own[-1].offset + 1 for at, own in fetched.items()})

    async def _check_none_lost(
        self, consumer: AIOKafkaConsumer, partition: TopicPartition, first: int
    ) -> None:
        committed = await consumer.committed(partition)
        # A gap alone proves nothing: a producer's transactions leave them too.
        if committed not in (None, first) and not self.accept_loss:
            earliest = await consumer.beginning_offsets([partition])
            if committed < earliest[partition]:
                raise LostMessagesError(partition.topic, partition.partition, committed)

    def _repack(self, records: Sequence[ConsumerRecord]) -> None:
        documents = enumerate(record.value or b"" for record in records)
        taken = intake(documents, self.cluster.studies)
        self.dead_letters.send(
            [
                DeadLetter(reason, records[at].topic, records[at].partition, records[at].offset)
                for at, reason in taken.refused
            ]
        )
        self.cluster.sink.write(taken.facts)
        self.metrics.public_events.inc(len(records))
