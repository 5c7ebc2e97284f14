"""One study's part of one shard, and the fold of new facts into it."""

from itertools import islice

import msgspec
import polars as pl

from coterie.events.model import NO_END
from coterie.sealing import seal, unseal
from coterie.state import derive
from coterie.state.columns import pack, unpack
from coterie.state.derive import Rules, negated, summed
from coterie.state.facts import Facts, Merge, latest_by_user, merge, record_count
from coterie.state.layers import ASSOCIATIONS, COUNTS, LAYERS, SIGHTINGS, USERS, VISITS, Layer
from coterie.state.ledger import Ledger
from coterie.state.pages import ALWAYS, Page, Pages
from coterie.store import Transaction
from coterie.studies import Study

_PAGES_AT_ONCE = 128


def shard_space(shard: int) -> str:
    """All studies share a shard's space, so that one commit holds their data and the offset."""
    return f"shard-{shard}"


class Head(msgspec.Struct):
    """All that is known of a shard without reading its pages."""

    generation: int
    revision: int
    rules: Rules
    pages: dict[str, list[Page]] = {}
    ledger: Ledger = msgspec.field(default_factory=Ledger)
    longest_association: int = 0

    @classmethod
    def new(cls, study: Study) -> "Head":
        return cls(study.generation, study.revision, Rules.of(study.settings))


class Shard:
    def __init__(self, transaction: Transaction, study: Study) -> None:
        self._transaction = transaction
        self._study = study
        self._head_name, self._users_name = f"{study.name}/head", f"{study.name}/users"
        block = transaction.read_one(self._head_name)
        self.head = unseal(block, Head) if block else Head.new(study)

    def pages(self, layer: Layer) -> Pages:
        index = self.head.pages.setdefault(layer.name, [])
        return Pages(self._transaction, self._study.name, layer, index)

    def users(self) -> pl.DataFrame:
        return unpack(USERS, self._transaction.read([self._users_name]))

    def align(self) -> None:
        """Drop a deleted generation's data, or derive again under changed settings."""
        study, head = self._study, self.head
        if study.generation > head.generation:
            for layer in LAYERS:
                self.pages(layer).clear()
            self._transaction.write(self._users_name, None)
            self.head = Head.new(study)
            self._save()
        elif study.revision >= head.revision and Rules.of(study.settings) != head.rules:
            head.revision, head.rules = study.revision, Rules.of(study.settings)
            self._derive_again()
            self._save()

    def fold(self, facts: Facts) -> None:
        """Merge the facts in, and bring counts, visits and the ledger up to date with them."""
        self.align()
        if self._study.generation < self.head.generation:
            return
        if not facts.sightings.is_empty():
            self._fold_sightings(facts.sightings)
        if not facts.associations.is_empty():
            self._fold_associations(facts.associations)
        users = latest_by_user(pl.concat([self.users(), facts.users]))
        self._transaction.write(self._users_name, pack(USERS, users))
        self.head.ledger += facts.ledger
        self._save()

    def _fold_sightings(self, arrived: pl.DataFrame) -> None:
        _, merged = self._merge(SIGHTINGS, arrived, reach=0)
        gained, lost = (
            derive.counts(rows, self.head.rules) for rows in (merged.added, merged.displaced)
        )
        self._add(COUNTS, pl.concat([gained, negated(lost)]))

    def _fold_associations(self, arrived: pl.DataFrame) -> None:
        head = self.head
        spans = arrived.filter(pl.col("end") != NO_END).select(pl.col("end") - pl.col("time"))
        head.longest_association = max(head.longest_association, spans.max().item() or 0)
        # A new association can cut short, or be cut short by, only those within reach of it.
        # Stays at the edge of that context come out the same before and after, and cancel.
        reach = max(head.rules.max_silence, head.longest_association)
        held, merged = self._merge(ASSOCIATIONS, arrived, reach)
        if merged.added.is_empty():
            return
        times = merged.added["time"]
        near = pl.col("time").is_between(times[0] - reach, times[-1] + reach)
        near &= pl.col("user").is_in(merged.added["user"].unique().implode())
        before, after = (
            derive.visits(rows.filter(near), head.rules) for rows in (held, merged.rows)
        )
        self._add(VISITS, summed(VISITS, after, negated(before)))

    def _merge(self, layer: Layer, arrived: pl.DataFrame, reach: int) -> tuple[pl.DataFrame, Merge]:
        pages, times = self.pages(layer), arrived["time"].unique().to_numpy()
        positions = pages.covering(times - reach, times + reach)
        held = pages.read(positions)
        merged = merge(layer, held, arrived)
        if not merged.added.is_empty():
            pages.replace(positions, merged.rows)
        stored = record_count(layer, merged.added) - record_count(layer, merged.displaced)
        self.head.ledger += Ledger(stored, duplicate=record_count(layer, arrived) - stored)
        return held, merged

    def _add(self, layer: Layer, amounts: pl.DataFrame) -> None:
        if not amounts.is_empty():
            pages, times = self.pages(layer), amounts["time"].unique().to_numpy()
            positions = pages.covering(times, times)
            pages.replace(positions, summed(layer, pages.read(positions), amounts))

    def _derive_again(self) -> None:
        self.pages(COUNTS).clear()
        self.pages(VISITS).clear()
        sightings, associations = self.pages(SIGHTINGS), self.pages(ASSOCIATIONS)
        positions = iter(sightings.covering(*ALWAYS))
        while some := list(islice(positions, _PAGES_AT_ONCE)):
            self._add(COUNTS, derive.counts(sightings.read(some), self.head.rules))
        everything = associations.read(associations.covering(*ALWAYS))
        self._add(VISITS, derive.visits(everything, self.head.rules))

    def _save(self) -> None:
        self.head.revision = max(self.head.revision, self._study.revision)
        self._transaction.write(self._head_name, seal(self.head))
