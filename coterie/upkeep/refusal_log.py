"""What each study was sent and refused: by whom, why, how often and when.

A sender is kept as a token's id and never as a user, so a withdrawal leaves nothing here to erase.
"""

import threading
import time
from collections.abc import Iterable, Mapping
from functools import partial

import msgspec

from coterie.addresses import masked
from coterie.errors import CoterieError
from coterie.registry.studies import Studies
from coterie.registry.study import DEFAULT_STUDY, Study
from coterie.serialization import deserialize, serialize
from coterie.store import Store, Transaction, transact

TOKENLESS = OWNER, PUBLIC_TOPIC, REPLAY, UNKNOWN = "owner", "public topic", "replay", "unknown"
"""The senders that have no token's id."""
MOST_ROWS = 2_000
_SPACE, _LONGEST_SENTENCE, _DELAY_SECONDS = "refusals", 300, 1.0


class Refused(msgspec.Struct, frozen=True):
    """All that one sender was refused for one reason. Times are Unix seconds."""

    sender: str
    reason: str
    sentence: str
    """What the sender was last told, unless the reason says it all."""
    count: int
    first: int
    last: int


class StudyRefusals(msgspec.Struct, frozen=True):
    """One study's part of the log."""

    generation: int
    rows: list[Refused] = []
    """The latest first, and at most MOST_ROWS."""
    totals: dict[str, int] = {}
    """By reason, with the rows that have been dropped."""


_Rows = dict[tuple[str, str], Refused]


class RefusalLog:
    """Notes wait in memory for up to a second, so a flood of refusals costs one write a second."""

    def __init__(self, store: Store, studies: Studies, usual_study: str = DEFAULT_STUDY) -> None:
        self._store, self._studies, self._usual_study = store, studies, usual_study
        self._waiting: dict[str, _Rows] = {}
        self._lock, self._writing = threading.Lock(), threading.Lock()
        self._timer: threading.Timer | None = None

    def note(
        self, study: str | None, sender: str, reason: str, count: int = 1, sentence: str = ""
    ) -> None:
        """Never waits for the store. What names no known study goes to the usual one.

        A `reason` that is one of REASONS counts events. Any other short code counts requests, and
        comes with a `sentence`, which must repeat nothing of what was sent.
        """
        now, said = int(time.time()), masked(sentence)[:_LONGEST_SENTENCE]
        self._keep(study or self._usual_study, [Refused(sender, reason, said, count, now, now)])

    def flush(self) -> None:
        """Write what waits. While the store is down it goes on waiting."""
        with self._writing:
            with self._lock:
                waiting, self._waiting = self._waiting, {}
                if self._timer:
                    self._timer.cancel()
                self._timer = None
            by_study: dict[Study, _Rows] = {}
            try:
                known = {study.name: study for study in self._studies.all(fresh=False)}
                usual = known.get(self._usual_study) or known[DEFAULT_STUDY]
                while waiting:
                    name, rows = waiting.popitem()
                    _merge(by_study.setdefault(known.get(name, usual), {}), rows.values())
                for study, rows in list(by_study.items()):
                    transact(self._store, _SPACE, partial(_add, study, rows.values()))
                    del by_study[study]
            except CoterieError:
                for name, rows in (waiting | {s.name: own for s, own in by_study.items()}).items():
                    self._keep(name, rows.values())

    def of(self, study: Study) -> StudyRefusals:
        if self._waiting or self._writing.locked():
            self.flush()
        return transact(self._store, _SPACE, partial(_held, study))

    def _keep(self, study: str, rows: Iterable[Refused]) -> None:
        with self._lock:
            # Names come from requests, so there may be any number of them.
            if study not in self._waiting and len(self._waiting) >= MOST_ROWS:
                study = self._usual_study
            _merge(self._waiting.setdefault(study, {}), rows)
            if not self._timer:
                self._timer = threading.Timer(_DELAY_SECONDS, self.flush)
                self._timer.daemon = True
                self._timer.start()


def clear_refusals(store: Store, study: Study) -> None:
    """Remove those of a study of this name that has been deleted."""

    def clear(transaction: Transaction) -> None:
        block = transaction.read_one(study.name)
        if block and deserialize(block, StudyRefusals).generation < study.generation:
            transaction.write(study.name, None)

    transact(store, _SPACE, clear)


def _held(study: Study, transaction: Transaction) -> StudyRefusals:
    block = transaction.read_one(study.name)
    held = deserialize(block, StudyRefusals) if block else None
    return held if held and held.generation >= study.generation else StudyRefusals(study.generation)


def _add(study: Study, new: Iterable[Refused], transaction: Transaction) -> None:
    held = _held(study, transaction)
    rows = {(one.sender, one.reason): one for one in held.rows}
    _merge(rows, new)
    latest = sorted(rows.values(), key=lambda one: -one.last)[:MOST_ROWS]
    added = StudyRefusals(held.generation, latest, _totals(held.totals, new))
    transaction.write(study.name, serialize(added))


def _totals(held: Mapping[str, int], new: Iterable[Refused]) -> dict[str, int]:
    totals = dict(held)
    for one in new:
        totals[one.reason] = totals.get(one.reason, 0) + one.count
    return totals


def _merge(rows: _Rows, new: Iterable[Refused]) -> None:
    for one in new:
        key = one.sender, one.reason
        if held := rows.get(key):
            later = one if one.last >= held.last else held
            first = min(one.first, held.first)
            rows[key] = msgspec.structs.replace(later, count=held.count + one.count, first=first)
        else:
            rows[key] = one
