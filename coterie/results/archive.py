"""A study's results: the present's, and a run for each past day. Only this changes their index."""

from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date
from typing import Any, Literal, Protocol, TypeVar

import msgspec
import polars as pl
from msgspec.structs import asdict, replace

from coterie.groups.records import Change, Gatherings, Grouping
from coterie.ids import Secret
from coterie.prediction.records import Predictions
from coterie.prediction.scoring import Tally
from coterie.registry.study import Study
from coterie.results.index import UNLINKED, Entry, Index
from coterie.results.predictions import PackedPredictions, SomePredictions
from coterie.results.redaction import Redaction
from coterie.results.scored import PackedScores, unpacked
from coterie.serialization import deserialize, serialize
from coterie.settings import Method
from coterie.views.occupancy import DayOccupancy
from coterie.views.ties import Ties
from coterie.window.records import Result

T = TypeVar("T")
_STUDY_VIEWS = ("coverage", "habits", "stray_clocks", "areas", "occupancy")
_METHOD_VIEWS = ("picture", "profiles", "ties")


class Blocks(Protocol):
    """Where an archive is kept: a transaction on the store, or `Scratch`."""

    def read(self, names: Sequence[str]) -> list[bytes | None]: ...

    def write(self, name: str, block: bytes | None) -> None: ...


class Scratch:
    """Blocks in memory, for a trace that is analysed with no store."""

    def __init__(self) -> None:
        self._blocks: dict[str, bytes | None] = {}

    def read(self, names: Sequence[str]) -> list[bytes | None]:
        return list(map(self._blocks.get, names))

    def write(self, name: str, block: bytes | None) -> None:
        self._blocks[name] = block


class Outline(msgspec.Struct, frozen=True):
    """The present's grouping, read without its members."""

    digest: str
    last_day: date | None
    changes: list[Change]
    groups: list[msgspec.Raw]


class Archive:
    """One consistent view of the results. Its writes fail if anyone else has written since."""

    def __init__(self, blocks: Blocks, study: Study) -> None:
        self._blocks, self._study = blocks, study
        [block] = blocks.read(["index"])
        self.index = (
            deserialize(block, Index)
            if block
            else Index(study.generation, study.marks, respelled=True)
        )
        self.valid = self.index.generation == study.generation and self.index.marks >= study.marks
        """False, and read as empty, if of a deleted generation or it may name the forgotten."""

    @staticmethod
    def space(study: Study) -> str:
        return f"results-{study.name}"

    def grouping(self, method: Method, day: int | None = None) -> Grouping | None:
        """A past day's, or the present's."""
        return self._read(_name(method, day), Grouping)

    def past_groupings(self, method: Method) -> Iterable[Grouping]:
        """All are read at once, and each is unpacked only when it is reached."""
        blocks = self._blocks.read([_name(method, day) for day in self.days(method)])
        return (deserialize(block, Grouping) for block in blocks if block)

    def entry(self, method: Method, day: int | None) -> Entry | None:
        return None if day is None else self.index.history.get(method, {}).get(day)

    def days(self, method: Method) -> list[int]:
        """The past days whose groups have their ids."""
        entries = self.index.history.get(method, {}) if self.valid else {}
        return sorted(day for day, entry in entries.items() if entry.previous != UNLINKED)

    def outline(self, method: Method) -> Outline | None:
        return self._read(_name(method, None), Outline)

    def predictions(self, page: slice, user: str | None) -> SomePredictions | None:
        stored = self._read("predictions", PackedPredictions)
        return stored.page(page, user) if stored else None

    def gatherings(self) -> Gatherings | None:
        return self._read("gatherings", Gatherings)

    def view(self, name: str, kind: type[T]) -> T | None:
        """One of the summaries of the present that the page and the exports show."""
        return self._read(f"views/{name}", kind)

    def ties(self, method: Method) -> Ties | None:
        """SocialDBC has no similarity of its own, and shares `auto`'s where that is kept up."""
        own = self.view(f"ties/{method}", Ties)
        return own or (self.view("ties/auto", Ties) if method == "socialdbc" else None)

    def tallies(self, days: Iterable[int]) -> list[Tally]:
        blocks = self._blocks.read([f"tallies/{day}" for day in days] if self.valid else [])
        return [tally for block in blocks if block for tally in deserialize(block, list[Tally])]

    def scored(self, day: int) -> pl.DataFrame:
        return unpacked(self.scored_tables(day))

    def scored_tables(self, day: int) -> list[bytes]:
        # Formats 1 and 2 have one table a day.
        tables: Any = self._read(f"scored/{day}", object)
        return [tables] if isinstance(tables, bytes) else tables or []

    def occupancy(self, day: int) -> DayOccupancy | None:
        """A closed day's. It is made and dropped with the day's scores."""
        return self._read(f"occupancy/{day}", DayOccupancy)

    def basis(self, job: Method | Literal["scored", "predictions"], day: int | None) -> str:
        """Of a method's groups on a day or at present, of a day's scores, or of the predictions."""
        if job == "scored" or job == "predictions":
            return self.index.bases.get(job if day is None else f"{job}/{day}", "")
        return self.index.bases.get(_name(job, day), "")

    def put_view(self, name: str, view: object) -> None:
        self._write(f"views/{name}", view)

    def put_present(self, method: Method, grouping: Grouping, basis: str) -> None:
        self._write(_name(method, None), grouping, basis)
        self.index.history.setdefault(method, {})

    def put_day(
        self, method: Method, day: int, grouping: Grouping, entry: Entry, basis: str = ""
    ) -> None:
        self._write(_name(method, day), grouping, basis)
        self.index.history.setdefault(method, {})[day] = entry
        self.index.grouped = None

    def put_predictions(self, predictions: Predictions | None, basis: str = "") -> None:
        self._write("predictions", predictions and PackedPredictions.of(predictions), basis)

    def restamp_predictions(self, made_from: Result) -> None:
        """Say that the stored ones hold for a later state too."""
        if stored := self._read("predictions", PackedPredictions):
            self._write(
                "predictions", replace(stored, **asdict(made_from)), self.basis("predictions", None)
            )

    def put_gatherings(self, gatherings: Gatherings | None) -> None:
        self._write("gatherings", gatherings)

    def put_scored(
        self, day: int, inputs: str, scores: PackedScores | None, basis: str = ""
    ) -> None:
        """Without `scores`, the stored ones stand for the new `inputs`."""
        if scores:
            self._write(f"scored/{day}", scores.tables or None, basis)
            self._write(f"tallies/{day}", scores.tallies or None)
        self.index.scored[day] = inputs
        self.index.complete = None

    def put_occupancy(self, day: int, occupancy: DayOccupancy | None) -> None:
        self._write(f"occupancy/{day}", occupancy)

    def keep_only(self, methods: Collection[Method], days: Collection[int], today: int) -> None:
        """Drop the results of other methods and days, apart from the final ones."""
        index = self.index
        for method in index.history.keys() - methods:
            self._drop_method(method)
        for method, entries in index.history.items():
            for day in [day for day in entries.keys() - days if day > index.final]:
                self._drop_day(method, day)
        self._drop_scored(lambda day: day > index.final and day != today and day not in days)
        if index.revision != self._study.revision:
            index.revision, index.grouped, index.complete = self._study.revision, None, None

    def note_present(self, inputs: str) -> None:
        self.index.present = inputs

    def note_grouped(self, digest: str | None) -> None:
        self.index.grouped = digest

    def note_complete(self, digest: str) -> None:
        self.index.complete = digest

    def note_scrub(self, erasings: int) -> None:
        self.index.scrubbed = erasings
        self.put_index()

    def make_final(self, day: int) -> None:
        self.index.final = max(self.index.final, day)

    def drop_scored_before(self, first_kept: int) -> None:
        self._drop_scored(lambda day: day < first_kept)

    def respell(self, secret: Secret) -> None:
        """Once, take out the raw addresses that an earlier format may have left."""
        if not self.index.respelled:
            self.clear(secret)
            self.index.respelled = True
            self.put_index()

    def clear(self, secret: Secret | None = None) -> None:
        """Drop all that can be made again, and take the forgotten out of what cannot.

        Given the secret, raw addresses in what is kept become pseudonyms too.
        """
        index, study, self.valid = self.index, self._study, True
        redaction = Redaction(study.erasures, secret)
        if index.generation != study.generation:
            index.final = Index().final
        for method in list(index.history):
            self._drop_method(method)
            for day in self.days(method):
                run = self.grouping(method, day)
                self._write(_name(method, day), run and redaction.of_grouping(run))
        self._drop_scored(lambda day: day > index.final)
        for day, inputs in index.scored.items():
            self.put_scored(day, inputs, PackedScores.of(redaction.of_scored(self.scored(day))))
            # Counts do not say whose they are, so no one can be taken out of them.
            self.put_occupancy(day, None)
        self.put_predictions(None)
        self.put_gatherings(None)
        for name in _STUDY_VIEWS:
            self.put_view(name, None)
        index.generation, index.marks = study.generation, study.marks
        index.revision, index.present = study.revision, ""
        index.grouped = index.complete = index.scrubbed = None

    def put_index(self) -> None:
        self._write("index", self.index)

    def _drop_scored(self, unwanted: Callable[[int], bool]) -> None:
        for day in list(filter(unwanted, self.index.scored)):
            self._write(f"scored/{day}", None)
            self._write(f"tallies/{day}", None)
            self.put_occupancy(day, None)
            del self.index.scored[day]

    def _drop_day(self, method: Method, day: int) -> None:
        self._write(_name(method, day), None)
        del self.index.history[method][day]
        self.index.grouped = None

    def _drop_method(self, method: Method) -> None:
        """All but its final days."""
        for name in _METHOD_VIEWS:
            self.put_view(f"{name}/{method}", None)
        self._write(_name(method, None), None)
        for day in [day for day in self.index.history[method] if day > self.index.final]:
            self._drop_day(method, day)
        if not self.index.history[method]:
            del self.index.history[method]

    def _write(self, name: str, value: object, basis: str = "") -> None:
        self.index.bases.pop(name, None)
        if basis:
            self.index.bases[name] = basis
        self._blocks.write(name, None if value is None else serialize(value))

    def _read(self, name: str, kind: type[T]) -> T | None:
        [block] = self._blocks.read([name]) if self.valid else [None]
        return deserialize(block, kind) if block else None


def _name(method: Method, day: int | None) -> str:
    return f"groups/{method}/{'present' if day is None else day}"
