"""Keeps the last few past days' pictures and profiles, each of which takes a window to make."""

import threading
from datetime import date

from coterie.pipeline.past import DayViews, views_of
from coterie.results.index import Entry
from coterie.results.queries import NotReadyError, Results
from coterie.settings import Method

_KEPT, _PATIENCE_SECONDS = 8, 20


class PastViews:
    """Makes one day's at a time, since a large study's window takes much memory."""

    def __init__(self) -> None:
        self._making = threading.Lock()
        self._kept: dict[object, DayViews] = {}

    def of(self, results: Results, method: Method, day: date | None) -> DayViews | None:
        """None if that day is the present, whose views the workers keep."""
        present = results.outline(method)
        if day is None or (present and present.last_day == day):
            return None
        if not (grouping := results.grouping(method, day)):
            return DayViews(None, {})
        study, ids = results.study, Entry.of(grouping).outcome
        key = study.name, study.generation, study.revision, method, day, grouping.digest, ids
        if found := self._kept.get(key):
            return found
        if not self._making.acquire(timeout=_PATIENCE_SECONDS):
            raise NotReadyError
        try:
            found = self._kept.get(key) or views_of(results, grouping)
            self._kept = dict([*self._kept.items(), (key, found)][-_KEPT:])
        finally:
            self._making.release()
        return found
