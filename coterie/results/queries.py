"""Reads a study's results."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import chain
from typing import Generic, TypeVar

import polars as pl

from coterie.errors import UnavailableError
from coterie.groups.records import Change, Gatherings, Grouping
from coterie.localtime import day_date, day_number
from coterie.prediction.records import Score
from coterie.prediction.scoring import scores
from coterie.registry.study import Study
from coterie.results.archive import Archive, Outline
from coterie.results.index import Entry
from coterie.results.occupancy import Occupancy
from coterie.results.predictions import SomePredictions
from coterie.results.scored import in_pieces, scored_page
from coterie.settings import Method
from coterie.store import Store, transact
from coterie.views.areas import AreaList
from coterie.views.occupancy import DayOccupancy, PresentOccupancy
from coterie.views.people import Person, PersonTable, ReportingHours
from coterie.views.pictures import Picture
from coterie.views.profiles import Profile
from coterie.views.ties import Ties
from coterie.window.strays import StrayClock

T = TypeVar("T")


class NotReadyError(UnavailableError):
    """The workers have not made this yet, or are between two states."""

    def __init__(self) -> None:
        super().__init__("The workers are still making these results. Ask again shortly.")


@dataclass(frozen=True)
class ByDay(Generic[T]):
    """Something of each day's groups, the present's included."""

    days: dict[date, T]
    provisional: date | None
    """The last day, if it has not closed."""
    digest: str | None
    """Of the state that all are of. None while the workers catch up, and some are older."""


@dataclass(frozen=True)
class Results:
    """Each answer comes from one version of the archive. None means not yet."""

    store: Store
    study: Study

    def grouping(self, method: Method, day: date | None = None) -> Grouping | None:
        """The present's groups, or those at the end of `day`. Never those of another day."""

        def read(archive: Archive) -> Grouping | None:
            present, days = archive.grouping(method), archive.days(method)
            if day is None or (present and present.last_day == day):
                return present
            if day_number(day) in days:
                return archive.grouping(method, day_number(day))
            # A day with no data adds nothing to a window of `all`, so it has no run of its own.
            earlier = [number for number in days if number < day_number(day)]
            passed = present and present.last_day and day < present.last_day
            if (
                self.study.settings.window == "all"
                and earlier
                and passed
                and self._grouped(archive)
            ):
                return archive.grouping(method, earlier[-1])
            return None

        return self._read(read)

    def outline(self, method: Method) -> Outline | None:
        return self._read(lambda archive: archive.outline(method))

    def run(self, method: Method, day: int) -> Grouping | None:
        return self._read(lambda archive: archive.grouping(method, day))

    def history(self, method: Method) -> ByDay[Entry]:
        def read(archive: Archive) -> ByDay[Entry]:
            entries = archive.index.history.get(method, {})
            days = {day_date(day): entries[day] for day in archive.days(method)}
            present = self._open_day(archive, method)
            if present and present.last_day:
                days[present.last_day] = Entry.of(present)
            return ByDay(days, present.last_day if present else None, self._grouped(archive))

        return self._read(read)

    def changes(self, method: Method, first: date | None, last: date | None) -> ByDay[list[Change]]:
        """Days with none are left out."""

        def wanted(day: date) -> bool:
            return (first or date.min) <= day <= (last or date.max)

        def read(archive: Archive) -> ByDay[list[Change]]:
            past = (
                archive.grouping(method, d) for d in archive.days(method) if wanted(day_date(d))
            )
            present = self._open_day(archive, method)
            runs = filter(None, (*past, present))
            days = {
                run.last_day: run.changes
                for run in runs
                if run.changes and run.last_day and wanted(run.last_day)
            }
            return ByDay(days, present.last_day if present else None, self._grouped(archive))

        return self._read(read)

    def present_with_ties(self, method: Method) -> tuple[Grouping, Ties]:
        """Both of one state. Raises NotReadyError."""
        grouping, ties = self._read(
            lambda archive: (archive.grouping(method), archive.ties(method))
        )
        if not (grouping and ties):
            raise NotReadyError
        return grouping, ties

    def every_grouping(self, method: Method) -> tuple[Grouping, Iterator[Grouping]]:
        """The present's, and each day's up to it, all of one state. Raises NotReadyError."""

        def read(archive: Archive) -> tuple[Grouping, Iterator[Grouping]]:
            if not (self._grouped(archive) and (present := archive.grouping(method))):
                raise NotReadyError
            return present, ending_with(archive.past_groupings(method), present)

        return self._read(read)

    def every_scored(self) -> tuple[str, Iterator[pl.DataFrame]]:
        """The digest of a state, and its scored predictions a few slots at a time.

        Raises NotReadyError, also on the way if a day is revised before it is reached.
        """

        def snapshot(archive: Archive) -> tuple[str, dict[int, str], dict[int, list[bytes]]]:
            if not (digest := self._complete(archive)):
                raise NotReadyError
            days = archive.index.scored
            # The open day changes with each pass.
            return digest, days, {day: archive.scored_tables(day) for day in days if not days[day]}

        digest, days, held = self._read(snapshot)

        def tables(day: int) -> list[bytes]:
            inputs, own = self._read(lambda it: (it.index.scored.get(day), it.scored_tables(day)))
            if inputs != days[day]:
                raise NotReadyError
            return own

        stored = (held[day] if day in held else tables(day) for day in sorted(days))
        return digest, chain.from_iterable(map(in_pieces, stored))

    def gatherings(self) -> Gatherings | None:
        return self._read(Archive.gatherings)

    def predictions(
        self, page: slice = slice(None), user: str | None = None
    ) -> SomePredictions | None:
        return self._read(lambda archive: archive.predictions(page, user))

    def scores(self) -> list[Score]:
        """Over the window's closed slots."""

        def read(archive: Archive) -> list[Score]:
            days, window = archive.index.scored, self.study.settings.window
            first = -1 if window == "all" else max(days, default=0) - window
            return scores(archive.tallies(sorted(day for day in days if day > first)))

        return self._read(read)

    def scored(self, day: date) -> pl.DataFrame:
        return self._read(lambda archive: archive.scored(day_number(day)))

    def scored_page(self, day: date, page: slice, user: str | None) -> tuple[pl.DataFrame, int]:
        """Some of a day's rows in order of slot, user and lead, and how many there are."""
        tables = self._read(lambda archive: archive.scored_tables(day_number(day)))
        return scored_page(tables, page, user)

    def occupancy(self, day: date | None) -> Occupancy:
        """The present's, and this closed day's if there is one. Nothing is withheld yet."""

        def read(archive: Archive) -> Occupancy:
            closed = [number for number, inputs in archive.index.scored.items() if inputs]
            present = archive.view("occupancy", PresentOccupancy)
            past = archive.occupancy(day_number(day)) if day else None
            return Occupancy(present, sorted(closed) if archive.valid else [], past)

        return self._read(read)

    def every_occupancy(self) -> tuple[str, PresentOccupancy | None, dict[int, DayOccupancy]]:
        """A state's digest, its present's occupancy, and each day's. Raises NotReadyError."""

        def read(archive: Archive) -> tuple[str, PresentOccupancy | None, dict[int, DayOccupancy]]:
            if not (digest := self._complete(archive)):
                raise NotReadyError
            present = archive.view("occupancy", PresentOccupancy)
            days = {
                day: own for day in sorted(archive.index.scored) if (own := archive.occupancy(day))
            }
            return digest, present, days | ({present.day: present.today} if present else {})

        return self._read(read)

    def areas(self) -> AreaList | None:
        return self._read(lambda archive: archive.view("areas", AreaList))

    def picture(self, method: Method) -> Picture | None:
        return self._read(lambda archive: archive.view(f"picture/{method}", Picture))

    def profile(self, method: Method, group: str) -> Profile | None:
        profiles = self._read(
            lambda archive: archive.view(f"profiles/{method}", dict[str, Profile])
        )
        return profiles.get(group) if profiles else None

    def coverage(self) -> ReportingHours:
        return self._read(
            lambda archive: archive.view("coverage", ReportingHours)
        ) or ReportingHours([], [], b"")

    def person(self, name: str) -> Person | None:
        people = self._read(lambda archive: archive.view("habits", PersonTable))
        return people.of(name) if people else None

    def stray_clocks(self) -> list[StrayClock]:
        return self._read(lambda archive: archive.view("stray_clocks", list[StrayClock])) or []

    def users_of_final_days(self) -> set[str]:
        """Those whom results name on days whose events have expired."""

        def read(archive: Archive) -> set[str]:
            method, final = self.study.settings.method, archive.index.final
            runs = (archive.grouping(method, day) for day in archive.days(method) if day <= final)
            return {name for run in filter(None, runs) for name in run.users}

        return self._read(read)

    def up_to_date_with(self) -> str | None:
        """The digest of the state that all results, past and present, reflect."""
        return self._read(
            lambda archive: self._complete(archive) if archive.index.present else None
        )

    def _open_day(self, archive: Archive, method: Method) -> Grouping | None:
        present, days = archive.grouping(method), archive.days(method)
        return (
            present if present and _follows(present, day_date(days[-1]) if days else None) else None
        )

    def _grouped(self, archive: Archive) -> str | None:
        return archive.index.grouped if self._is_current(archive) else None

    def _complete(self, archive: Archive) -> str | None:
        return archive.index.complete if self._is_current(archive) else None

    def _is_current(self, archive: Archive) -> bool:
        return archive.valid and archive.index.revision == self.study.revision

    def _read(self, read: Callable[[Archive], T]) -> T:
        return transact(
            self.store, Archive.space(self.study), lambda own: read(Archive(own, self.study))
        )


def ending_with(past: Iterable[Grouping], present: Grouping) -> Iterator[Grouping]:
    """The closed days' groupings, and the present's unless its day is among them."""
    last = None
    for run in past:
        last = run.last_day
        yield run
    if _follows(present, last):
        yield present


def _follows(present: Grouping, last_closed: date | None) -> bool:
    return bool(present.last_day and (last_closed is None or present.last_day > last_closed))
