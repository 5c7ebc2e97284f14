"""Creates the topics."""

from contextlib import suppress
from typing import Any

from kafka.errors import InvalidPartitionsError, TopicAlreadyExistsError

from coterie.state.layers import SHARDS
from coterie_transport.connection import LARGEST_MESSAGE, Kafka

# Longer than the default window. The broker stamps each record, since it would delete at once
# one that a producer had stamped with the time of an old trace.
_KEPT_FIVE_WEEKS = {"retention.ms": str(35 * 86_400_000), "message.timestamp.type": "LogAppendTime"}
# So that a roster that named someone now forgotten does not linger.
_COMPACTED_DAILY = {"cleanup.policy": "compact", "max.compaction.lag.ms": "86400000"}
_LARGE = {"max.message.bytes": str(LARGEST_MESSAGE)}
_PUBLIC_PARTITIONS = 4
_COPIES = 3


def ensure_topics(kafka: Kafka) -> None:
    """Create those that are missing, on three brokers if there are as many."""
    wanted: dict[str, dict[str, Any]] = {
        kafka.events: {"num_partitions": _PUBLIC_PARTITIONS, "configs": _KEPT_FIVE_WEEKS},
        kafka.batches: {"num_partitions": SHARDS, "configs": _KEPT_FIVE_WEEKS},
        kafka.dead_letters: {"num_partitions": 1, "configs": _KEPT_FIVE_WEEKS},
        kafka.changes: {"num_partitions": 1, "configs": _KEPT_FIVE_WEEKS | _LARGE},
        kafka.registry: {"num_partitions": 1, "configs": _COMPACTED_DAILY | _LARGE},
    }
    with kafka.admin() as admin:
        for name in wanted.keys() - admin.list_topics():
            topic = wanted[name]
            # Kafka's own default is one copy, which the loss of any broker would take away.
            if len(admin.describe_cluster()["brokers"]) >= _COPIES:
                configs = topic["configs"] | {"min.insync.replicas": str(_COPIES - 1)}
                topic |= {"replication_factor": _COPIES, "configs": configs}
            with suppress(TopicAlreadyExistsError):
                admin.create_topics({name: topic})
        admin.wait_for_topics(list(wanted))
        if len(admin.describe_topics([kafka.batches])[0]["partitions"]) < SHARDS:
            with suppress(InvalidPartitionsError):
                admin.create_partitions({kafka.batches: SHARDS})
