"""A study's results in the store: the present's, and one run for each past day."""

from datetime import date
from typing import TypeVar

import msgspec

from coterie.analysis.results import Grouping, Predictions
from coterie.localtime import day_date, day_number
from coterie.sealing import seal, unseal
from coterie.settings import Method
from coterie.store import Store, Transaction, transact
from coterie.studies import Study

T = TypeVar("T")


class Entry(msgspec.Struct, array_like=True, frozen=True):
    """What a day's run was made from, which tells whether it must be made again."""

    inputs: str
    previous: str
    """The `outcome` of the day before, whose ids it took."""
    outcome: str
    """A digest of its ids and members."""


class Index(msgspec.Struct):
    generation: int = 0
    revision: int = 0
    present: str = ""
    """What the present's results were made from."""
    history: dict[Method, dict[int, Entry]] = {}


class Archive:
    """One consistent view of the results. Its writes fail if anyone else has written since."""

    def __init__(self, transaction: Transaction, study: Study) -> None:
        self._transaction = transaction
        self.index = self._read("index", Index) or Index(study.generation)
        self._visible = self.index.generation == study.generation

    @staticmethod
    def space(study: Study) -> str:
        return f"results-{study.name}"

    def grouping(self, method: Method, day: int | None = None) -> Grouping | None:
        return self._read(_name(method, day), Grouping) if self._visible else None

    def predictions(self) -> Predictions | None:
        return self._read("predictions", Predictions) if self._visible else None

    def days(self, method: Method) -> list[int]:
        return sorted(self.index.history.get(method, {})) if self._visible else []

    def put_grouping(self, method: Method, day: int | None, grouping: Grouping | None) -> None:
        self._transaction.write(_name(method, day), seal(grouping) if grouping else None)

    def put_predictions(self, predictions: Predictions | None) -> None:
        self._transaction.write("predictions", seal(predictions) if predictions else None)

    def drop_day(self, method: Method, day: int) -> None:
        self.put_grouping(method, day, None)
        del self.index.history[method][day]

    def drop_method(self, method: Method) -> None:
        for day in [None, *self.index.history.pop(method)]:
            self.put_grouping(method, day, None)

    def clear(self, generation: int) -> None:
        for method in list(self.index.history):
            self.drop_method(method)
        self.put_predictions(None)
        self.index, self._visible = Index(generation), True

    def put_index(self) -> None:
        self._transaction.write("index", seal(self.index))

    def _read(self, name: str, kind: type[T]) -> T | None:
        block = self._transaction.read_one(name)
        return unseal(block, kind) if block else None


def _name(method: Method, day: int | None) -> str:
    return f"groups/{method}/{'present' if day is None else day}"


def read_grouping(store: Store, study: Study, method: Method, day: date | None) -> Grouping | None:
    """The present's groups, or those as they stood at the end of `day`."""

    def read(transaction: Transaction) -> Grouping | None:
        archive = Archive(transaction, study)
        present = archive.grouping(method)
        if day is None or (present and present.last_day and day >= present.last_day):
            return present
        earlier = [number for number in archive.days(method) if number <= day_number(day)]
        return archive.grouping(method, earlier[-1]) if earlier else None

    return transact(store, Archive.space(study), read)


def read_history(store: Store, study: Study, method: Method) -> dict[date, str]:
    """For each past day, a digest of its groups' ids and members."""

    def read(transaction: Transaction) -> dict[date, str]:
        archive = Archive(transaction, study)
        return {day_date(d): archive.index.history[method][d].outcome for d in archive.days(method)}

    return transact(store, Archive.space(study), read)


def read_predictions(store: Store, study: Study) -> Predictions | None:
    return transact(store, Archive.space(study), lambda own: Archive(own, study).predictions())
