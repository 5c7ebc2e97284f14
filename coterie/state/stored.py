"""A study's state as the store holds it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple, Self, TypeVar

import polars as pl

from coterie.events.ledger import Ledger
from coterie.localtime import ALWAYS
from coterie.registry.study import Study
from coterie.state.columns import unpack
from coterie.state.digest import DayHashes, combined
from coterie.state.head import Head
from coterie.state.layers import COUNTS, LAYERS, USERS, VISITS, Layer
from coterie.state.pages import PAGES_AT_ONCE
from coterie.state.roster import Roster
from coterie.state.shard import Shard, shard_spaces
from coterie.state.view import StateView
from coterie.store import Store, Transaction, transact

T = TypeVar("T")


@dataclass(frozen=True)
class StoredState(StateView):
    """The shards' heads as they were when read. Rows are fetched when asked for."""

    store: Store
    study: Study
    ledger: Ledger
    aligned: bool
    """False while some shard has yet to follow a change to the study."""
    kept_from: int
    """Every shard has let the facts before this time go."""
    erasings: int
    """Rises whenever a shard erases something."""
    old_writes: tuple[int, ...]
    """For each shard, the writes of an earlier format that have yet to be upgraded."""
    shards_by_day: Counter[int]
    """How many shards have counts or visits on each day."""

    @classmethod
    def read(cls, store: Store, study: Study) -> Self:
        shards = [
            transact(store, space, partial(_summary, study)) for space in shard_spaces(study.shards)
        ]
        heads, roster = [one.head for one in shards], Roster.of(study)
        return cls(
            roster.participants(unpack(USERS, [block for one in shards for block in one.users])),
            {
                layer.name: combined(part for one in shards for part in one.hashes[layer])
                for layer in LAYERS
            },
            roster,
            store,
            study,
            sum((one.ledger for one in heads if one.generation == study.generation), study.carried),
            all(head.reflects(study) for head in heads),
            min(head.kept_from for head in heads),
            sum(head.erasings for head in heads),
            tuple(head.old_writes for head in heads),
            Counter(day for one in shards for day in one.days()),
        )

    def is_thin(self, day: int) -> bool:
        return self.shards_by_day[day] <= 2

    def reporters(self) -> pl.DataFrame:
        """The table of users as it is now, of devices and not of participants."""
        return pl.concat(self._of_each_shard(Shard.users))

    def kept_rows(self, layer: Layer, start: int, stop: int) -> pl.DataFrame:
        parts = self._of_each_shard(lambda shard: shard.rows(layer, start, stop - 1))
        return pl.concat(parts).sort("time", maintain_order=True)

    def pieces(self, layer: Layer) -> Iterator[pl.DataFrame]:
        """All the layer's rows, a bounded number at a time, in no order."""
        indexes = self._of_each_shard(lambda shard: shard.pages(layer).index.pages())
        for space, pages in zip(shard_spaces(self.study.shards), indexes, strict=True):
            starts = [page.start for page in pages[::PAGES_AT_ONCE]]
            for start, stop in pairwise([*starts, ALWAYS[1]]):
                rows = self._of(space, partial(Shard.rows, layer=layer, first=start, last=stop - 1))
                if len(rows):
                    yield rows

    def _of_each_shard(self, read: Callable[[Shard], T]) -> list[T]:
        return [self._of(space, read) for space in shard_spaces(self.study.shards)]

    def _of(self, space: str, read: Callable[[Shard], T]) -> T:
        return transact(self.store, space, lambda own: read(Shard(own, self.study)))


class _Summary(NamedTuple):
    head: Head
    users: list[bytes | None]
    hashes: dict[Layer, list[DayHashes]]

    def days(self) -> set[int]:
        """Those with counts or visits."""
        return {day for layer in (COUNTS, VISITS) for part in self.hashes[layer] for day in part}


def _summary(study: Study, transaction: Transaction) -> _Summary:
    shard = Shard(transaction, study)
    if not shard.is_current:
        return _Summary(shard.head, [], {layer: [] for layer in LAYERS})
    layers, users = {layer: shard.pages(layer) for layer in LAYERS}, shard.user_table.blocks()
    transaction.read_ahead([name for pages in layers.values() for name in pages.index.catalogue()])
    volumes = (name for pages in layers.values() for name in pages.index.blocks())
    transaction.read_ahead([*users, *volumes])
    hashes = {layer: pages.hashes() for layer, pages in layers.items()}
    return _Summary(shard.head, transaction.read(users), hashes)
