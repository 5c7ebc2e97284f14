"""A study's state as the store holds it."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import polars as pl

from coterie.state.derive import Rules
from coterie.state.digest import combined
from coterie.state.layers import LAYERS, SHARDS, USERS, Layer
from coterie.state.ledger import Ledger
from coterie.state.shard import Head, Shard, shard_space
from coterie.state.view import StateView
from coterie.store import Store, Transaction, transact
from coterie.studies import Study


@dataclass(frozen=True)
class StoredState(StateView):
    store: Store
    study: Study
    ledger: Ledger
    aligned: bool
    """False while some shard still reflects earlier settings, or a deleted generation."""

    @classmethod
    def read(cls, store: Store, study: Study) -> Self:
        def head_and_users(transaction: Transaction) -> tuple[Head, pl.DataFrame]:
            shard = Shard(transaction, study)
            return shard.head, shard.users()

        shards = [transact(store, shard_space(shard), head_and_users) for shard in range(SHARDS)]
        own = [(head, users) for head, users in shards if head.generation == study.generation]
        return cls(
            pl.concat([USERS.empty(), *(users for _, users in own)]),
            {
                layer.name: combined(
                    page.hashes for head, _ in own for page in head.pages.get(layer.name, [])
                )
                for layer in LAYERS
            },
            store,
            study,
            sum((head.ledger for head, _ in own), Ledger()),
            len(own) == SHARDS and all(head.rules == Rules.of(study.settings) for head, _ in own),
        )

    def rows(self, layer: Layer, start: int, stop: int) -> pl.DataFrame:
        read = partial(self._shard_rows, layer, start, stop - 1)
        parts = [transact(self.store, shard_space(shard), read) for shard in range(SHARDS)]
        return pl.concat(parts).sort("time")

    def _shard_rows(
        self, layer: Layer, first: int, last: int, transaction: Transaction
    ) -> pl.DataFrame:
        shard = Shard(transaction, self.study)
        if shard.head.generation != self.study.generation:
            return layer.empty()
        pages = shard.pages(layer)
        return pages.read(pages.covering(first, last)).filter(
            pl.col("time").is_between(first, last)
        )
