"""Makes a study's results from its state."""

from collections.abc import Sequence
from typing import Any

from coterie.analysis.grouping import find_groups, identified
from coterie.analysis.period import Period
from coterie.analysis.prediction import predict
from coterie.analysis.results import Group, Grouping, Predictions
from coterie.analysis.window import Window, Windows
from coterie.localtime import day_date, instant, local_second, unix_second
from coterie.settings import Method
from coterie.state.view import StateView
from coterie.studies import Study
from coterie.version import __version__


class Analyst:
    """Keeps its running sums between calls, but no result depends on the calls before it."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._windows = Windows(study.settings)

    def window(self, state: StateView, period: Period | None) -> Window:
        return self._windows.window(state, period or Period(0, -1, {}))

    def grouping(
        self, window: Window, method: Method, previous: Sequence[Group], digest: str | None = None
    ) -> Grouping:
        """Given the whole state's `digest`, the result is the provisional one of the present."""
        groups = identified(find_groups(window, method), previous, window.period.last)
        grouped = {name for group in groups for name in group.members}
        return Grouping(
            method=method,
            provisional=digest is not None,
            groups=groups,
            noise=[name for name in window.names if name not in grouped],
            **self._provenance(window, digest or window.period.digest),
        )

    def predictions(self, state: StateView, window: Window, groups: Sequence[Group]) -> Predictions:
        """`groups` must come from the days before the clock's."""
        settings, provenance = self.study.settings, self._provenance(window, state.digest)
        if state.clock is None or not window.places:
            return Predictions(slot_start=None, predictions=[], **provenance)
        slot = local_second(state.clock, settings.timezone) // settings.slot
        start = instant(unix_second(slot * settings.slot, settings.timezone))
        return Predictions(
            slot_start=start, predictions=predict(window, groups, slot), **provenance
        )

    def _provenance(self, window: Window, digest: str) -> dict[str, Any]:
        period, settings = window.period, self.study.settings
        return {
            "study": self.study.name,
            "first_day": day_date(period.first) if period.days else None,
            "last_day": day_date(period.last) if period.first <= period.last else None,
            "settings": settings,
            "seed": settings.seed,
            "version": __version__,
            "digest": digest,
        }
