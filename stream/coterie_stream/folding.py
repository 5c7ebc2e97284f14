"""Folds a partition's batches into its shard, in one commit with the offset."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from coterie.metrics import StreamMetrics
from coterie.registry.study import DEFAULT_STUDY, Study
from coterie.state.batch import Batch, decode, facts_in
from coterie.state.facts import Facts
from coterie.state.ledger import Ledger
from coterie.state.shard import Shard, shard_space
from coterie.store import Store, Transaction, transact
from coterie_stream.dead_letters import DeadLetter, DeadLetters
from coterie_stream.offsets import RolledBackError, resume_offset, store_offset, stored_offset
from coterie_transport.cluster import Cluster

Messages = Sequence[tuple[int, bytes]]
"""Offsets and values."""


@dataclass
class Folder:
    store: Store
    cluster: Cluster
    dead_letters: DeadLetters
    metrics: StreamMetrics
    accept_loss: bool = False
    positions: dict[int, int] = field(default_factory=dict)
    """For each shard, an offset that the store is known to have reached."""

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
            with self.metrics.fold_seconds.time():
                work = partial(self._fold_shard, shard, messages, studies)
                offset, folded = transact(self.store, shard_space(shard), work)
            if shard in self.positions:
                self.positions[shard] = offset
            self.metrics.batches.inc(folded)

    def _fold_shard(
        self, shard: int, messages: Messages, studies: Mapping[str, Study], transaction: Transaction
    ) -> tuple[int, int]:
        first = position = stored_offset(transaction)
        if first is None or position is None:
            raise RolledBackError(shard)
        batches: dict[Study, list[Batch]] = defaultdict(list)
        refused: dict[Study, Ledger] = defaultdict(Ledger)
        letters = []
        for offset, value in messages:
            if offset > position:
                raise RolledBackError(shard)
            if offset < position:
                continue
            position += 1
            batch = decode(value, shard)
            study = studies.get(batch.study) if batch else None
            if batch and study and batch.generation < study.generation:
                continue
            if (
                batch
                and study
                and not study.deleted
                and batch.fingerprint == self.cluster.sink.fingerprint
            ):
                batches[study].append(batch)
                continue
            if study is None or study.deleted:
                reason, study = "unknown_study" if batch else "bad_batch", studies[DEFAULT_STUDY]
            else:
                reason = "wrong_secret"
            letters.append(DeadLetter(reason, self.cluster.kafka.batches, shard, offset))
            refused[study] += Ledger(rejected={reason: batch.record_count() if batch else 1})
        for study, own in batches.items():
            Shard(transaction, study).fold(facts_in(own))
        for study, ledger in refused.items():
            Shard(transaction, study).fold(Facts(ledger=ledger))
        self.dead_letters.send(letters)
        if position > first:
            store_offset(transaction, position)
        return position, position - first
