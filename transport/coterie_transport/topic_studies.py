"""The cluster's list of studies, on a compacted topic."""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress

from kafka import KafkaConsumer, TopicPartition
from kafka.errors import KafkaTimeoutError

from coterie.errors import CoterieError
from coterie.sealing import seal, unseal
from coterie.studies import Studies, Study
from coterie_transport.publisher import Message, Publisher

_STUDY, _FINGERPRINT = b"study/", b"fingerprint"
_FOLLOW_SECONDS = 0.5
_PATIENCE_SECONDS = 5


class TopicStudies(Studies):
    """Follows the topic in the background, so a stale answer is at hand while Kafka is down."""

    def __init__(self, publisher: Publisher) -> None:
        self._publisher = publisher
        self._kafka = publisher.kafka
        self._partition = TopicPartition(self._kafka.studies, 0)
        self._records: dict[str, Study] = {}
        self._fingerprint: str | None = None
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
        threading.Thread(target=self._follow, name="studies", daemon=True).start()

    def saved(self, *, fresh: bool) -> Mapping[str, Study]:
        if fresh:
            self._catch_up()
        return self._records

    def save(self, study: Study) -> None:
        self._append(_STUDY + study.name.encode(), study)

    def first_fingerprint(self, offered: str) -> str:
        self._catch_up()
        if self._fingerprint is None:
            self._append(_FINGERPRINT, offered)
        return self._fingerprint or offered

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            self._consumer.close()

    def _append(self, key: bytes, value: object) -> None:
        self._publisher.publish([Message(self._kafka.studies, 0, seal(value), key)])
        self._catch_up()

    def _follow(self) -> None:
        while not self._closed.wait(_FOLLOW_SECONDS):
            with suppress(CoterieError):
                self._catch_up()

    def _catch_up(self) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS

        def left_ms() -> float:
            if self._closed.is_set() or time.monotonic() >= deadline:
                raise KafkaTimeoutError("the list of studies could not be read in time")
            return max(1000 * (deadline - time.monotonic()), 1)

        with self._lock, self._kafka.reaching():
            end = self._consumer.end_offsets([self._partition], left_ms())[self._partition]
            while (self._consumer.position(self._partition, left_ms()) or 0) < end:
                for record in self._consumer.poll(100).get(self._partition, []):
                    self._apply(record.key or b"", record.value)

    def _apply(self, key: bytes, value: bytes) -> None:
        if key == _FINGERPRINT:
            self._fingerprint = unseal(value, str)
        elif key.startswith(_STUDY):
            study = unseal(value, Study)
            self._records = {**self._records, study.name: study}
