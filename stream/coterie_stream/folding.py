"""Folds a partition's batches into its shard, in one commit with the offset."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from coterie import limits
from coterie.events.ledger import Ledger
from coterie.ingest.batch import Batch, decode, facts_in
from coterie.metrics import StreamMetrics
from coterie.registry.study import DEFAULT_STUDY, Study
from coterie.serialization import may_hold_raw_addresses, unpacked_size
from coterie.state.facts import Facts
from coterie.state.shard import Shard, shard_space
from coterie.store import Store, Transaction, transact
from coterie.upkeep.refusal_log import REPLAY, RefusalLog
from coterie_stream.dead_letters import DeadLetter, DeadLetters
from coterie_stream.offsets import RolledBackError, resume_offset, store_offset, stored_offset
from coterie_transport.cluster import Cluster

Messages = Sequence[tuple[int, bytes]]
"""Offsets and values."""


@dataclass
class Folder:
    """Folds the batches of the shards that this agent has been given."""

    store: Store
    cluster: Cluster
    dead_letters: DeadLetters
    metrics: StreamMetrics
    accept_loss: bool = False
    positions: dict[int, int] = field(default_factory=dict)
    """For each shard, an offset that the store is known to have reached."""

    @cached_property
    def refusals(self) -> RefusalLog:
        return RefusalLog(self.store, self.cluster.studies)

    def resume(self, available: Mapping[int, range]) -> dict[int, int]:
        """Take over these shards, and say where each goes on from."""
        topic = self.cluster.kafka.batches
        self.positions = {
            shard: transact(
                self.store,
                shard_space(shard),
                partial(
                    resume_offset,
                    topic=topic,
                    shard=shard,
                    available=offsets,
                    accept_loss=self.accept_loss,
                ),
            )
            for shard, offsets in available.items()
        }
        return dict(self.positions)

    def check_positions(self) -> None:
        """A store can roll back while no message arrives to show it."""
        for shard, known in list(self.positions.items()):
            offset = transact(self.store, shard_space(shard), stored_offset)
            if offset is None or offset < known:
                raise RolledBackError(shard)

    def fold(self, by_shard: Mapping[int, Messages]) -> None:
        """Messages that the store already has are skipped, so redelivery counts nothing twice."""
        studies = self.cluster.studies.ever()
        for shard, messages in by_shard.items():
            for run in _bounded(messages):
                with self.metrics.fold_seconds.time():
                    work = partial(self._fold_shard, shard, run, studies)
                    offset, folded, refused = transact(self.store, shard_space(shard), work)
                if shard in self.positions:
                    self.positions[shard] = offset
                self.metrics.batches.inc(folded)
                for study, ledger in refused.items():
                    for reason, records in ledger.rejected.items():
                        self.refusals.note(study.name, REPLAY, reason, records)

    def _fold_shard(
        self, shard: int, messages: Messages, studies: Mapping[str, Study], transaction: Transaction
    ) -> tuple[int, int, dict[Study, Ledger]]:
        first = position = stored_offset(transaction)
        if first is None or position is None:
            raise RolledBackError(shard)
        batches: dict[Study, list[Batch]] = defaultdict(list)
        refused: dict[Study, Ledger] = defaultdict(Ledger)
        letters, old_format = [], set()
        for offset, value in messages:
            if offset > position:
                raise RolledBackError(shard)
            if offset < position:
                continue
            position += 1
            batch = decode(value, shard, self.cluster.studies.shards)
            study, reason = verdict(batch, studies, self.cluster.sink.fingerprint)
            if reason:
                letters.append(DeadLetter(reason, self.cluster.kafka.batches, shard, offset))
                refused[study] += Ledger(rejected={reason: batch.record_count() if batch else 1})
            elif batch and batch.generation == study.generation:
                batches[study].append(batch)
                if may_hold_raw_addresses(value):
                    old_format.add(study)
        for study, own in batches.items():
            Shard(transaction, study).fold(facts_in(own), old_format=study in old_format)
        for study, ledger in refused.items():
            Shard(transaction, study).fold(Facts(ledger=ledger))
        self.dead_letters.send(letters)
        if position > first:
            store_offset(transaction, position)
        return position, position - first, refused


def verdict(
    batch: Batch | None, studies: Mapping[str, Study], fingerprint: str
) -> tuple[Study, str | None]:
    """The study that answers for a batch, and the reason if it is refused.

    One that was published before its study's deletion is not refused, only out of date.
    """
    study = studies.get(batch.study) if batch else None
    if batch and study and batch.generation < study.generation:
        return study, None
    if not batch or not study or study.deleted or batch.generation > study.generation:
        return studies[DEFAULT_STUDY], "unknown_study" if batch else "bad_batch"
    return study, None if batch.fingerprint == fingerprint else "wrong_secret"


def _bounded(messages: Messages) -> Iterator[Messages]:
    """In runs that are small once unpacked, so that a long backlog takes no more memory."""
    first = size = 0
    for at, (_, value) in enumerate(messages):
        if size >= limits.BATCH_BYTES:
            yield messages[first:at]
            first, size = at, 0
        size += unpacked_size(value)
    yield messages[first:]
