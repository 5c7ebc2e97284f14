"""A whole trace, loaded for analysis or evaluation."""

from collections.abc import Iterable, Iterator
from datetime import date
from itertools import islice

import polars as pl
from msgspec.structs import replace

from coterie.errors import InputError
from coterie.groups.lineage import with_ids
from coterie.groups.methods import similarity
from coterie.groups.records import Grouping
from coterie.localtime import day_date, day_number
from coterie.pipeline.analyst import Analyst
from coterie.pipeline.days import Pipeline
from coterie.pipeline.executors import Processes
from coterie.registry.study import Study
from coterie.results.archive import Archive, Scratch
from coterie.results.queries import ending_with
from coterie.settings import Method
from coterie.state.view import StateView
from coterie.views.areas import learned_notes
from coterie.views.ties import Ties
from coterie.window.window import Window

SCHEMES: tuple[Method, ...] = ("etcs-spectral", "ers-spectral", "ers-som", "eigenbehavior-spectral")
"""The paper's four."""
# Enough to keep a pool's processes busy, and few enough to show progress.
_SCORED_AT_ONCE = 8


class Dataset:
    """Runs the workers' pipeline in memory, as far as each question needs, and keeps what it made.

    Ids descend from the first day, as in a study. With a window of `all` the groups of the whole
    trace are named first, so that they take one run and not one a day, and history takes their ids.
    """

    def __init__(self, state: StateView, study: Study) -> None:
        self.state, self.settings, self.analyst = state, study.settings, Analyst(study)
        self.study, self._archive = study, Archive(Scratch(), study)
        self._pipeline = Pipeline(state, self.analyst, self._archive, Processes())
        self.periods, self.window = self._pipeline.periods, self._pipeline.window
        if not self.window.names:
            rules = "".join(f" {rule}." for rule in self.window.selection)
            raise InputError(f"No events are left within the chosen days, hours and users.{rules}")

    def window_ending_on(self, day: int) -> Window:
        return self._pipeline.window_ending_on(day)

    def grouping(self, method: Method) -> Grouping:
        """The groups of the last window, with the changes of every day that led to them.

        A window of `all` has none: one grouping covers the whole trace.
        """
        rolling = self.settings.window != "all"
        changes = [one for run in self.history(method) for one in run.changes] if rolling else []
        present = self._pipeline.group_present(method, alone=not rolling)
        return replace(present, provisional=False, changes=changes)

    def grouping_on(self, method: Method, day: date) -> Grouping:
        """The groups of the window that ends on this day of history."""
        number, closed = day_number(day), self._pipeline.days
        days = [*closed, self.window.period.last]
        if number not in days:
            first, last = day_date(days[0]), day_date(days[-1])
            raise InputError(f"{day} is not among the days of history, {first} to {last}.")
        if self.settings.window == "all" or number not in closed:
            return next(run for run in self.history(method) if run.last_day == day)
        # Its ids descend from earlier days alone, so later ones need not be run.
        for _ in self._pipeline.group_days([method]):
            if self._pipeline.is_grouped([number], [method]):
                break
        run = self._archive.grouping(method, number)
        assert run
        return run

    def history(self, method: Method) -> Iterator[Grouping]:
        """Each day's groups. The last day has not closed, and is marked provisional."""
        past = (run for _, run in self.runs(method))
        present = self._pipeline.group_present(method)
        runs = ending_with(past, present)
        if self.settings.window != "all":
            return runs
        whole = self._pipeline.group_present(method, alone=True)
        ids = {old.id: new.id for old, new in zip(present.groups, whole.groups, strict=True)}
        return (with_ids(run, ids) for run in runs)

    def runs(self, method: Method) -> Iterator[tuple[int, Grouping]]:
        """The closed days' groups, as the workers make them."""
        days = self._pipeline.days
        for _ in self._pipeline.group_days([method]):
            pass
        return ((day, run) for day in days if (run := self._archive.grouping(method, day)))

    def ties(self, method: Method, day: int | None = None) -> Ties:
        """Those of the last window, or of the one that ends on `day`."""
        window = self.window if day is None else self.window_ending_on(day)
        return Ties.of(window.names, *similarity(window, method))

    def scored(self, days: Iterable[int] | None = None) -> Iterator[pl.DataFrame]:
        """Each day's predictions with their outcomes, from the groups of the day before."""
        waiting = iter(self.periods.days_with_data if days is None else days)
        while some := list(islice(waiting, _SCORED_AT_ONCE)):
            for _ in self._pipeline.score_days(some):
                pass
            yield from map(self._archive.scored, some)

    def notes(self) -> list[str]:
        size = f"{len(self.window.names)} users on {len(self.window.days)} days."
        return [*(f"{rule}." for rule in self.window.selection), *learned_notes(self.window), size]
