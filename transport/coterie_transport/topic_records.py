"""The cluster's registry, on a compacted topic."""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress

from kafka import KafkaConsumer, TopicPartition
from kafka.errors import KafkaTimeoutError

from coterie.errors import CoterieError
from coterie_transport.publisher import Message, Publisher

_FOLLOW_SECONDS = 0.5
_PATIENCE_SECONDS = 5


class TopicRecords:
    """Follows the topic in the background, so a stale answer is at hand while Kafka is down."""

    def __init__(self, publisher: Publisher) -> None:
        self._publisher = publisher
        self._kafka = publisher.kafka
        self._partition = TopicPartition(self._kafka.registry, 0)
        self._records: dict[str, bytes] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()
        with self._kafka.reaching():
            self._consumer = KafkaConsumer(
                **self._kafka.client_settings(),
                auto_offset_reset="earliest",
                enable_auto_commit=False,
                allow_auto_create_topics=False,
                # A fetch that waited would hold up the next question on the same connection.
                fetch_max_wait_ms=1,
            )
            self._consumer.assign([self._partition])
        self._catch_up()
        threading.Thread(target=self._follow, name="registry", daemon=True).start()

    def read(self, *, fresh: bool) -> Mapping[str, bytes]:
        if fresh:
            self._catch_up()
        return self._records

    def put(self, records: Mapping[str, bytes | None]) -> None:
        topic = self._kafka.registry
        self._publisher.publish(
            Message(topic, 0, value, key.encode()) for key, value in records.items()
        )
        self._catch_up()

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            self._consumer.close()

    def _follow(self) -> None:
        while not self._closed.wait(_FOLLOW_SECONDS):
            with suppress(CoterieError):
                self._catch_up()

    def _catch_up(self) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS

        def left_ms() -> float:
            if self._closed.is_set() or time.monotonic() >= deadline:
                raise KafkaTimeoutError("the registry could not be read in time")
            return max(1000 * (deadline - time.monotonic()), 1)

        with self._lock, self._kafka.reaching():
            end = self._consumer.end_offsets([self._partition], left_ms())[self._partition]
            while (self._consumer.position(self._partition, left_ms()) or 0) < end:
                arrived = self._consumer.poll(100).get(self._partition, [])
                merged = self._records | {one.key.decode(): one.value for one in arrived}
                self._records = {key: value for key, value in merged.items() if value}
