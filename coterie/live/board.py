"""Where the live lane keeps a study's results: a space of its own, in small blocks.

All of it can be made again from the state, so it is simply wiped when anyone is erased.
"""

from collections.abc import Iterable, Mapping
from typing import Any, Generic, TypeVar
from zlib import crc32

import msgspec
from msgspec.structs import replace

from coterie.groups.records import Gathering
from coterie.live.records import Heading, Outcome, Update
from coterie.prediction.records import Prediction
from coterie.registry.study import Study
from coterie.serialization import deserialize, serialize
from coterie.store import Store, Transaction, transact
from coterie.store.transaction import ConflictError

T = TypeVar("T")
_UPDATES_KEPT, _LARGEST_KEPT_UPDATE = 32, 2000
_Rows = dict[str, bytes]


class _Head(msgspec.Struct, frozen=True):
    generation: int
    revision: int
    marks: set[str]
    sequence: int = 0
    """Of the last update."""
    heading: Heading | None = None

    def is_of(self, study: Study) -> bool:
        mine = self.generation, self.revision, self.marks
        return mine == (study.generation, study.revision, study.marks)


class _Table(Generic[T]):
    """Rows in JSON by name, spread over blocks so that a change rewrites little."""

    def __init__(self, name: str, kind: type[T], buckets: int) -> None:
        self.blocks = [f"{name}/{bucket}" for bucket in range(buckets)]
        self.decode = msgspec.json.Decoder(kind).decode

    def block_of(self, name: str) -> str:
        return self.blocks[crc32(name.encode()) % len(self.blocks)]

    def read(self, transaction: Transaction, blocks: list[str]) -> dict[str, _Rows]:
        stored = zip(blocks, transaction.read(blocks), strict=True)
        return {name: deserialize(block, _Rows) if block else {} for name, block in stored}

    def rows(self, transaction: Transaction, names: list[str] | None = None) -> _Rows:
        """All of them, or at least those of these names that there are."""
        blocks = self.blocks if names is None else list(set(map(self.block_of, names)))
        return _joined(self.read(transaction, blocks).values())


_GATHERINGS = _Table("gatherings", Gathering, 256)
_PREDICTIONS = _Table("predictions", Prediction, 1024)
_OCCUPANCY = _Table("occupancy", int, 32)
_TABLES: tuple[_Table[Any], ...] = _GATHERINGS, _PREDICTIONS, _OCCUPANCY
_PREDICTED = "predicted"
"""The block that lists those who have a prediction, so that a page of them reads only its own."""
_UPDATES = [f"updates/{number}" for number in range(_UPDATES_KEPT)]


def live_space(study: Study) -> str:
    return f"live-{study.name}"


def clear_live(store: Store, study: Study) -> None:
    """Wipe the lane's results, and bar any lane that knows an earlier revision from writing."""

    def clear(transaction: Transaction) -> None:
        head = _head(transaction, study)
        if head.revision <= study.revision:
            _wipe(transaction, study, head)

    transact(store, live_space(study), clear)


class Board:
    """One consistent view of the results. With no `heading` there are none for this revision."""

    def __init__(self, transaction: Transaction, study: Study) -> None:
        self._transaction, head = transaction, _head(transaction, study)
        self.heading, self.sequence = head.heading if head.is_of(study) else None, head.sequence

    def gatherings(self) -> list[Gathering]:
        """Largest first."""
        found = map(_GATHERINGS.decode, _GATHERINGS.rows(self._transaction).values())
        return sorted(found, key=lambda one: (-len(one.members), one.members))

    def predictions(self, page: slice, user: str | None) -> tuple[dict[str, bytes], int]:
        """Some of them in JSON, by user, and how many there are."""
        if user is None:
            block = self._transaction.read_one(_PREDICTED)
            names = deserialize(block, list[str]) if block else []
            rows = _PREDICTIONS.rows(self._transaction, names[page])
        else:
            rows = _PREDICTIONS.rows(self._transaction, [user])
            names = [user] if user in rows else []
        return {name: rows[name] for name in names[page]}, len(names)

    def occupancy(self) -> dict[str, int]:
        """People by area, with nothing withheld."""
        rows = _OCCUPANCY.rows(self._transaction)
        return {area: _OCCUPANCY.decode(rows[area]) for area in sorted(rows)}

    def updates_after(self, sequence: int) -> list[Update] | None:
        """None if they are not all kept, as when one was large."""
        numbers = range(sequence + 1, self.sequence + 1)
        if not self.heading or sequence > self.sequence or len(numbers) > _UPDATES_KEPT:
            return None
        blocks = self._transaction.read([_UPDATES[one % _UPDATES_KEPT] for one in numbers])
        found = [deserialize(block, Update) for block in blocks if block]
        return found if [one.sequence for one in found] == list(numbers) else None


class BoardWriter:
    """Raises ConflictError, and is then of no more use, once anyone else has written."""

    def __init__(self, store: Store, study: Study) -> None:
        self._store, self._study = store, study
        transaction = Transaction(store, live_space(study))
        head = _head(transaction, study)
        if head.revision > study.revision:
            raise ConflictError
        if not head.is_of(study):
            head = _wipe(transaction, study, head)
        self._head = head
        self._held: dict[_Table[Any], dict[str, _Rows]] = {
            table: table.read(transaction, table.blocks) for table in _TABLES
        }
        self._predicted = set(_joined(self._held[_PREDICTIONS].values()))
        transaction.commit()
        self._version, [block] = store.read(live_space(study), ["head"])
        if block and deserialize(block, _Head) != head:
            raise ConflictError

    @property
    def heading(self) -> Heading | None:
        return self._head.heading

    def write(self, outcome: Outcome) -> Update | None:
        """Store the outcome, and say what it changed, if anything."""
        blocks: dict[str, bytes | None] = {}
        gatherings, dispersed = self._put(_GATHERINGS, outcome.gatherings, outcome.whole, blocks)
        predictions, gone = self._put(_PREDICTIONS, outcome.predictions, outcome.whole, blocks)
        if gone or not self._predicted.issuperset(one.user for one in predictions):
            self._predicted = self._predicted - {*gone} | {one.user for one in predictions}
            blocks[_PREDICTED] = serialize(sorted(self._predicted))
        before, heading, head = self.heading, outcome.heading, self._head
        moved = before is None or before.placements != heading.placements
        update = None
        if blocks or moved:
            head = replace(head, sequence=head.sequence + 1)
            update = replace(
                _empty_update(head.sequence, heading, reset=before is None),
                gatherings=gatherings,
                dispersed=dispersed,
                predictions=predictions,
                unpredicted=gone,
                placements=heading.placements if moved else None,
            )
            kept = serialize(update) if update.size <= _LARGEST_KEPT_UPDATE else None
            blocks[_UPDATES[head.sequence % _UPDATES_KEPT]] = kept
        # Not in any update: counts are given only where small ones are withheld.
        self._put(_OCCUPANCY, outcome.occupancy, outcome.whole, blocks)
        self._head, space = replace(head, heading=heading), live_space(self._study)
        blocks["head"] = serialize(self._head)
        if not self._store.commit(space, self._version, blocks):
            raise ConflictError
        self._version, [stored] = self._store.read(space, ["head"])
        if stored != blocks["head"]:
            raise ConflictError
        return update

    def everything(self) -> Update:
        """All that is stored, as one update that needs none before it."""
        assert self.heading
        gatherings, predictions, _ = (_joined(own.values()).values() for own in self._held.values())
        return replace(
            _empty_update(self._head.sequence, self.heading, reset=True),
            gatherings=list(map(_GATHERINGS.decode, gatherings)),
            predictions=list(map(_PREDICTIONS.decode, predictions)),
            placements=self.heading.placements,
        )

    def _put(
        self,
        table: _Table[T],
        rows: Mapping[str, T | None],
        whole: bool,
        blocks: dict[str, bytes | None],
    ) -> tuple[list[T], list[str]]:
        """Add the blocks that change to `blocks`. Returns the changed rows, and those gone."""
        held, changed, gone, touched = self._held[table], [], [], set()
        if whole:
            rows = {**dict.fromkeys(_joined(held.values())), **rows}
        for name, row in rows.items():
            bucket = held[block := table.block_of(name)]
            if row is None:
                if bucket.pop(name, None):
                    gone.append(name)
                    touched.add(block)
            elif (encoded := msgspec.json.encode(row)) != bucket.get(name):
                bucket[name] = encoded
                changed.append(row)
                touched.add(block)
        blocks.update((block, serialize(held[block]) if held[block] else None) for block in touched)
        return changed, gone


def _empty_update(sequence: int, heading: Heading, *, reset: bool) -> Update:
    made = heading.made_from
    return Update(made.study, sequence, made.digest, heading.time, heading.slot_start, reset)


def _joined(buckets: Iterable[_Rows]) -> _Rows:
    return {name: row for bucket in buckets for name, row in bucket.items()}


def _head(transaction: Transaction, study: Study) -> _Head:
    block = transaction.read_one("head")
    return (
        deserialize(block, _Head) if block else _Head(study.generation, study.revision, study.marks)
    )


def _wipe(transaction: Transaction, study: Study, former: _Head) -> _Head:
    if former.heading:
        for name in (*(name for table in _TABLES for name in table.blocks), _PREDICTED, *_UPDATES):
            transaction.write(name, None)
    head = _Head(study.generation, study.revision, study.marks, former.sequence + 1)
    transaction.write("head", serialize(head))
    return head
