"""One study's part of one shard, and the fold of new facts into it."""

import secrets
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from coterie.coding import Codes, sorted_distinct
from coterie.errors import CoterieError
from coterie.events.ledger import EXPIRED, FORGOTTEN, TOO_OLD, Ledger
from coterie.events.model import NO_END
from coterie.localtime import ALWAYS
from coterie.registry.study import Study
from coterie.serialization import deserialize, serialize
from coterie.state import derive
from coterie.state.changes import Change, ChangeLog, Gap
from coterie.state.derive import negated, summed
from coterie.state.erasure import without
from coterie.state.facts import Facts, latest_by_user
from coterie.state.frames import rows_where
from coterie.state.head import Head, rules_of
from coterie.state.layers import ASSOCIATIONS, COUNTS, LAYERS, SIGHTINGS, USERS, VISITS, Layer
from coterie.state.merging import Merge, merge, record_count
from coterie.state.pages import Contents, Pages, around
from coterie.state.roster import Roster
from coterie.state.user_table import UserTable
from coterie.store import Transaction

_Changed = dict[Layer, list[pl.DataFrame]]


def shard_space(shard: int) -> str:
    """All studies share a shard's space, so that one commit holds their data and the offset."""
    return f"shard-{shard}"


def shard_spaces(shards: int) -> list[str]:
    """The spaces of a deployment with so many shards."""
    return list(map(shard_space, range(shards)))


def head_name(study: str) -> str:
    """The block that changes with every write to a study's part of a shard."""
    return f"{study}/head"


def _times(*tables: pl.DataFrame) -> Codes:
    return sorted_distinct(np.concatenate([rows["time"].to_numpy() for rows in tables]))


class Shard:
    """One study's rows in one shard, as a transaction sees them. Only this changes them."""

    def __init__(self, transaction: Transaction, study: Study) -> None:
        self._transaction, self._study = transaction, study
        self._rules, self._roster = rules_of(study), Roster.of(study)
        self._head_name = head_name(study.name)
        block = transaction.read_guard(self._head_name)
        self.head = deserialize(block, Head) if block else self._new_head()
        if self.head.shards != study.shards:
            raise CoterieError(
                f"The store holds a deployment of {self.head.shards} shards, and this one has "
                f"{study.shards}. Give each deployment a store of its own."
            )
        self._pages: dict[Layer, Pages] = {}

    @property
    def user_table(self) -> UserTable:
        return UserTable(self._transaction, self._study, self.head)

    @property
    def _log(self) -> ChangeLog:
        return ChangeLog(self._transaction, self._study.name, self.head.log)

    def pages(self, layer: Layer) -> Pages:
        if layer not in self._pages:
            contents = self.head.layers.setdefault(layer.name, Contents())
            self._pages[layer] = Pages(
                self._transaction,
                self._study.name,
                layer,
                contents,
                self.head.pages.get(layer.name),
            )
        self._pages[layer].users = self.head.users
        return self._pages[layer]

    @property
    def is_current(self) -> bool:
        """False if its rows are those of another study of the same name."""
        return self.head.generation == self._study.generation

    def users(self) -> pl.DataFrame:
        return self.user_table.read() if self.is_current else USERS.empty()

    def rows(
        self, layer: Layer, first: int, last: int, users: NDArray[np.uint64] | None = None
    ) -> pl.DataFrame:
        """Those in a closed range of time, in order. With `users`, only theirs."""
        if not self.is_current or first > last:
            return layer.empty()
        self._transaction.read_ahead(self.pages(layer).newest_blocks())
        return self.pages(layer).select(first, last, users)

    def changes_since(self, stamp: int) -> Change | Gap:
        """What folds have changed since the head had this stamp, as far as the log says."""
        return self._log.since(stamp, self.head.stamp) if self.is_current else Gap()

    def align(self) -> None:
        """Apply a deletion, an erasure, an expiry, or a change of settings or roster."""
        study, head = self._study, self.head
        if head.reflects(study) or study.revision < head.revision:
            return
        if study.generation > head.generation:
            for layer in LAYERS:
                self.pages(layer).clear()
            self.user_table.replace(USERS.empty())
            self._log.clear()
            self.head, self._pages = self._new_head(), {}
            self.head.erasings = head.erasings + 1
        elif (head.rules, head.marks) != (self._rules, study.marks):
            if study.marks - head.marks:
                self._erase()
            head.rules, head.marks = self._rules, study.marks
            self._derive_again()
        if self.head.expiring:
            self._expire()
        self._save()

    def keep_from(self, time: int) -> None:
        """Only marks the shard. Whoever aligns it next does the work, so none can be starved."""
        if self.is_current and time > self.head.kept_from:
            self.head.kept_from, self.head.expiring = time, True
            self._transaction.write(self._head_name, serialize(self.head))

    def rewrite(self, change: Callable[[pl.DataFrame], pl.DataFrame], number: int) -> Facts:
        """Change ids throughout, and give up the facts that then belong to another shard."""
        self.align()
        stays, changed = pl.col("user") % self._study.shards == number, False
        leaving = {layer: [layer.empty()] for layer in (SIGHTINGS, ASSOCIATIONS)}
        for layer, parts in leaving.items():
            pages = self.pages(layer)
            for spans in pages.stretches():
                held = pages.read(spans)
                if (rows := change(held)).equals(held):
                    continue
                kept = merge(layer, layer.empty(), rows.filter(stays)).rows
                pages.replace(spans, kept)
                parts.append(rows.filter(~stays))
                had, has, gave = (record_count(layer, own) for own in (held, kept, parts[-1]))
                self.head.ledger += Ledger(has - had, had - has - gave)
                changed = True
        users = change(held := self.user_table.read())
        if changed or not users.equals(held):
            self.user_table.replace(users.filter(stays))
            self.head.erasings += 1
            # The next to align the shard erases what the new keys are marked for, and derives anew.
            self.head.rules, self.head.marks = None, set()
            self._save()
        sightings, associations = map(pl.concat, leaving.values())
        return Facts(sightings, associations, latest_by_user(users.filter(~stays)))

    def note_respelled(self, old_writes: int) -> None:
        """Unless more have come since that many were seen."""
        if self.head.old_writes == old_writes > 0:
            self.head.old_writes = 0
            self._transaction.write(self._head_name, serialize(self.head))

    def fold(self, facts: Facts, *, old_format: bool = False, moved: bool = False) -> None:
        """Merge the facts in, and bring counts, visits and the ledger up to date with them.

        Those that are `moved` from another shard were kept there, so none is too old.
        """
        self.align()
        head, erasures = self.head, self._study.erasures
        if self._study.generation < head.generation:
            return
        if not head.reflects(self._study):
            # This writer is behind the study. It keeps the facts, and leaves the rest to the next.
            head.rules, head.marks = None, head.marks & self._study.marks
        head.old_writes += old_format
        kept_from = 0 if moved else head.kept_from
        self._read_ahead(facts)
        self.user_table.add(facts.users)
        changed: _Changed = defaultdict(list, {USERS: [facts.users]})
        for layer, rows in ((SIGHTINGS, facts.sightings), (ASSOCIATIONS, facts.associations)):
            timely = rows.filter(pl.col("time") >= kept_from) if kept_from else rows
            kept = without(timely, erasures)
            arrived, in_time, left = (record_count(layer, own) for own in (rows, timely, kept))
            head.ledger += Ledger(0, 0, {FORGOTTEN: in_time - left}, {TOO_OLD: arrived - in_time})
            if not kept.is_empty():
                fold = self._fold_sightings if layer is SIGHTINGS else self._fold_associations
                changed |= fold(kept)
        head.ledger += facts.ledger
        if erasures:
            changed[USERS] = [without(facts.users, [one for one in erasures if one.is_whole])]
        self._save(changed if head.rules else None)

    def _read_ahead(self, facts: Facts) -> None:
        layers = (SIGHTINGS, COUNTS) if len(facts.sightings) else ()
        names = [
            name
            for layer in (*layers, *((ASSOCIATIONS, VISITS) if len(facts.associations) else ()))
            for name in self.pages(layer).newest_blocks()
        ]
        self._transaction.read_ahead([*names, *self.user_table.blocks(facts.users)])

    def _fold_sightings(self, arrived: pl.DataFrame) -> _Changed:
        held, merged, new = self._merge(SIGHTINGS, arrived, reach=0)
        counts = partial(derive.counts, rules=self._rules, roster=self._roster)
        change = [counts(new)]
        if merged.is_displaced.any():
            change.append(negated(counts(rows_where(held, merged.is_displaced))))
        self._add(COUNTS, *change)
        return {SIGHTINGS: [new], COUNTS: change}

    def _fold_associations(self, arrived: pl.DataFrame) -> _Changed:
        head, rules = self.head, self._rules
        ends = arrived["end"].to_numpy()
        lengths = (ends - arrived["time"].to_numpy())[ends != NO_END]
        head.longest_association = int(lengths.max(initial=head.longest_association))
        # A new association can cut short, or be cut short by, only those within reach of it.
        # Stays at the edge of that context come out the same before and after.
        reach = max(rules.max_silence, head.longest_association)
        held, merged, new = self._merge(ASSOCIATIONS, arrived, reach)
        if new.is_empty():
            return {}
        before, after = derive.stay_ends(held, rules), derive.stay_ends(merged.rows, rules)
        gained, lost = merged.is_new.copy(), merged.is_displaced.copy()
        kept = merged.sources[~merged.is_new]
        gained[~merged.is_new] = lost[kept] = before[kept] != after[~merged.is_new]
        change = [
            derive.slices(rows_where(merged.rows, gained), after[gained], rules, self._roster),
            negated(derive.slices(rows_where(held, lost), before[lost], rules, self._roster)),
            *derive.resumed_visits(merged.rows, rules, self._roster),
            *map(negated, derive.resumed_visits(held, rules, self._roster)),
        ]
        self._add(VISITS, *change)
        return {ASSOCIATIONS: [new], VISITS: change}

    def _merge(
        self, layer: Layer, arrived: pl.DataFrame, reach: int
    ) -> tuple[pl.DataFrame, Merge, pl.DataFrame]:
        """Store facts. Returns the held rows that they met, the merge, and the new rows.

        The held rows include all of the same users within reach.
        """
        pages, times = self.pages(layer), _times(arrived)
        if few := pages.has_room(arrived.height):
            held = pages.select(times - reach, times + reach, arrived["user"].to_numpy())
            merged = merge(layer, held, arrived)
        # The tail only adds, so a fact that displaces another goes to its page.
        if few and not merged.is_displaced.any():
            pages.append(new := rows_where(merged.rows, merged.is_new))
        else:
            found = pages.read(pages.covering(times - reach, times + reach))
            earlier, held, later = around(found, times[0] - reach, times[-1] + reach)
            merged = merge(layer, held, arrived)
            if len(new := rows_where(merged.rows, merged.is_new)):
                rows = pl.concat([earlier, merged.rows, later])
                pages.replace(pages.covering(times, times), rows)
            pages.make_room()
        stored = record_count(layer, merged.rows) - record_count(layer, held)
        duplicate = record_count(layer, arrived) - stored
        self.head.ledger += Ledger(stored, duplicate)
        return held, merged, new

    def _add(self, layer: Layer, *amounts: pl.DataFrame) -> None:
        pages, size = self.pages(layer), sum(map(len, amounts))
        if not (self.head.rules and size):
            return
        if pages.has_room(size):
            pages.append(*amounts)
            return
        times = _times(*amounts)
        spans = pages.covering(times, times)
        earlier, held, later = around(pages.read(spans), times[0], times[-1])
        pages.replace(spans, pl.concat([earlier, summed(layer, held, *amounts), later]))
        pages.make_room()

    def _erase(self) -> None:
        for layer in (SIGHTINGS, ASSOCIATIONS):
            pages = self.pages(layer)
            for spans in pages.stretches():
                held = pages.read(spans)
                kept = merge(layer, layer.empty(), without(held, self._study.erasures)).rows
                pages.replace(spans, kept)
                self._write_off(layer, held, kept, FORGOTTEN)
        self.user_table.replace(self.user_table.read())
        self.head.erasings += 1

    def _expire(self) -> None:
        """What is left is the state that the remaining facts would give by themselves."""
        start, rules, roster = self.head.kept_from, self._rules, self._roster
        old = pl.col("time") < start
        sightings, associations = self.pages(SIGHTINGS), self.pages(ASSOCIATIONS)
        for spans in sightings.stretches(start):
            held = sightings.read(spans)
            sightings.replace(spans, kept := held.filter(~old))
            self._add(COUNTS, negated(derive.counts(held.filter(old), rules, roster)))
            self._write_off(SIGHTINGS, held, kept, EXPIRED)
        spans = associations.covering(ALWAYS[0], start - 1)
        held = associations.read(spans)
        earlier = held.filter(old)
        lasting = derive.still_going(earlier, start, rules)
        associations.replace(spans, pl.concat([lasting, held.filter(~old)]))
        before, after = (derive.visits(rows, rules, roster) for rows in (earlier, lasting))
        self._add(VISITS, after, negated(before))
        self._write_off(ASSOCIATIONS, earlier, lasting, EXPIRED)
        for layer in LAYERS:
            # What the tail takes back must leave the pages too.
            self.pages(layer).empty_tail()
            self.pages(layer).close_gaps()
        self.user_table.replace(
            self.users().filter(~old | pl.col("user").is_in(lasting["user"].implode()))
        )
        self.head.expiring = False

    def _write_off(self, layer: Layer, held: pl.DataFrame, kept: pl.DataFrame, reason: str) -> None:
        gone = record_count(layer, held) - record_count(layer, kept)
        self.head.ledger += Ledger(-gone, ignored={reason: gone})

    def _derive_again(self) -> None:
        self.pages(COUNTS).clear()
        self.pages(VISITS).clear()
        sightings, associations = self.pages(SIGHTINGS), self.pages(ASSOCIATIONS)
        for spans in sightings.stretches():
            self._add(COUNTS, derive.counts(sightings.read(spans), self._rules, self._roster))
        everything = associations.read(associations.covering(*ALWAYS))
        self._add(VISITS, derive.visits(everything, self._rules, self._roster))

    def _new_head(self) -> Head:
        study = self._study
        return Head(
            study.generation,
            study.revision,
            self._rules,
            study.marks,
            old_writes=0,
            shards=study.shards,
        )

    def _save(self, folded: _Changed | None = None) -> None:
        """`folded` is what changed, if a fold is all that happened."""
        head = self.head
        for layer in LAYERS if head.pages else ():
            index = self.pages(layer).index
            index.reset(index.pages())
        if folded is None:
            self._log.clear()
        else:
            self._log.add(head.stamp, folded)
        head.pages, head.stamp = {}, secrets.randbits(63)
        head.revision = max(head.revision, self._study.revision)
        self._transaction.write(self._head_name, serialize(head))
