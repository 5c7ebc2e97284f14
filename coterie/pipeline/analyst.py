"""Runs the methods on one window, and wraps what they find as results."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from msgspec.structs import asdict

from coterie.durations import DAY
from coterie.groups.methods import find_groups
from coterie.groups.records import Gatherings, Group, Grouping
from coterie.groups.together import together
from coterie.groups.verdict import verdict
from coterie.localtime import day_date, instant, local_second, unix_second
from coterie.pipeline.bases import prediction_basis
from coterie.prediction.day_predictor import DayPredictor
from coterie.prediction.records import Predictions
from coterie.prediction.scored_day import NOTHING_SCORED, ScoredDay
from coterie.registry.study import Study
from coterie.settings import Method
from coterie.state.view import StateView
from coterie.version import __version__
from coterie.window.period import Period, Periods
from coterie.window.records import Result
from coterie.window.rolling import Windows
from coterie.window.selection import Selector
from coterie.window.strays import StrayFinder
from coterie.window.window import Window


class Analyst:
    """Keeps its running sums between calls, but no result depends on the calls before it."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.timings: list[tuple[str, float]] = []
        """Each job that has been `timed`, with its seconds."""
        self._predictor: tuple[str, DayPredictor] | None = None
        self.selector = Selector(study.settings)
        self._strays = StrayFinder()
        self.windows = Windows(study.settings)

    def adopt(self, study: Study) -> bool:
        """Go on with a later revision of the study, unless that changes what any result is."""
        if alike := _of_results(study) == _of_results(self.study):
            self.study = study
        return alike

    @contextmanager
    def timed(self, job: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.timings.append((job, time.perf_counter() - began))

    def window(self, state: StateView, period: Period | None) -> Window:
        return self.windows.window(state, period or Period(0, -1, {}), self.selector.select(state))

    def periods(self, state: StateView) -> Periods:
        return Periods(state, self.study.settings, self._strays.calendar(state))

    def grouping(self, window: Window, method: Method, digest: str | None = None) -> Grouping:
        """Still without ids. Given the whole state's `digest`, it is the present's."""
        return self.grouping_of(
            window, method, find_groups(window, method, self.study.settings.k), digest
        )

    def grouping_of(
        self, window: Window, method: Method, groups: list[Group], digest: str | None
    ) -> Grouping:
        grouped = {name for group in groups for name in group.members}
        return Grouping(
            method=method,
            provisional=digest is not None,
            groups=groups,
            noise=[name for name in window.names if name not in grouped],
            changes=[],
            selection=window.selection,
            **verdict(method, groups, len(window.names)),
            **self._provenance(window, digest or window.period.digest),
        )

    def gatherings(
        self, state: StateView, window: Window, known: Sequence[tuple[Method, Group]]
    ) -> Gatherings:
        clock, provenance = state.clock, self._provenance(window, state.digest)
        if clock is None:
            return Gatherings(time=None, gatherings=[], **provenance)
        found = together(state, window, clock, known)
        return Gatherings(time=instant(clock), gatherings=found, **provenance)

    def predictions(
        self, state: StateView, window: Window, groups: Sequence[Group]
    ) -> tuple[Predictions, ScoredDay]:
        """The present's, and today's that are scored so far. `groups` must be of an earlier day."""
        settings, provenance = self.study.settings, self._provenance(window, state.digest)
        if state.clock is None or not window.places:
            return Predictions(slot_start=None, predictions=[], **provenance), NOTHING_SCORED
        # A study whose last day has passed stays at that day's last slot.
        clock = local_second(state.clock, settings.timezone)
        now = min(clock, (window.period.last + 1) * DAY - 1)
        predictor = DayPredictor(window, groups, now // DAY)
        start = instant(unix_second(now - now % settings.slot, settings.timezone))
        made = Predictions(slot_start=start, predictions=predictor.present(now), **provenance)
        return made, predictor.scored(min(clock, (now // DAY + 1) * DAY))

    def scored_day(
        self, window: Window, groups: Sequence[Group], users: slice = slice(None)
    ) -> ScoredDay:
        """The predictions for the window's last day, of these of its users, with their outcomes."""
        day, chosen = window.period.last, range(len(window.names))[users]
        if not chosen or day not in window.days or not len(window.days[day].day.stays):
            return NOTHING_SCORED
        basis = prediction_basis(window, groups)
        if self._predictor is None or self._predictor[0] != basis:
            # Let go first: a predictor holds the whole window's timeline.
            self._predictor = None
            self._predictor = basis, DayPredictor(window, groups, day)
        return self._predictor[1].scored((day + 1) * DAY, users)

    def provenance(self, window: Window, digest: str) -> Result:
        period, settings = window.period, self.study.settings
        return Result(
            study=self.study.name,
            first_day=day_date(min(period.days)) if period.days else None,
            last_day=day_date(period.last) if period.first <= period.last else None,
            settings=settings.of_results,
            seed=settings.seed,
            version=__version__,
            digest=digest,
        )

    def _provenance(self, window: Window, digest: str) -> dict[str, Any]:
        return asdict(self.provenance(window, digest))


def _of_results(study: Study) -> object:
    return study.name, study.generation, study.settings.of_results, study.roster, study.marks
