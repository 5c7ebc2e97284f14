"""Reads the health of running studies, again and again, at little cost."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl

from coterie.localtime import span_of_days
from coterie.registry.study import Study
from coterie.registry.tokens import Grant, Tokens
from coterie.results.queries import NotReadyError
from coterie.state.layers import USERS
from coterie.state.stored import StoredState
from coterie.store import Store
from coterie.upkeep.health import LIVE_FOR, Health
from coterie.upkeep.hearing import Hearing
from coterie.upkeep.off_roster import off_roster

# An answer that took many rows to bring up to date serves for a second for each so many.
_ROWS_A_SECOND, _FEW_ROWS, _LONGEST_SECONDS = 50_000, 250_000, 300


@dataclass(frozen=True)
class Findings:
    """A running study's health, and those who send from `off_roster`."""

    health: Health
    off_roster: pl.DataFrame


@dataclass
class _Watch:
    lock: threading.Lock = field(default_factory=threading.Lock)
    hearing: Hearing = field(default_factory=lambda: Hearing("UTC"))
    latest: Findings | None = None
    serves_until: float = 0


class HealthReader:
    """Safe to share between threads."""

    def __init__(self, store: Store, tokens: Tokens, wall: Callable[[], float] = time.time) -> None:
        self._store, self._tokens, self._wall = store, tokens, wall
        self._watches: dict[str, _Watch] = defaultdict(_Watch)

    def findings(self, study: Study, seconds: float = 20, *, fresh: bool = False) -> Findings:
        """A large study's may be some minutes old unless `fresh`; `judged_at` says how old.

        The first reading goes through all of a study's events. It raises NotReadyError after about
        so many `seconds`, and the next call goes on from there.
        """
        watch, deadline = self._watches[study.name], time.monotonic() + seconds
        if not watch.lock.acquire(timeout=seconds):
            raise NotReadyError
        try:
            latest = watch.latest
            held = latest and latest.health.study.revision == study.revision and not fresh
            if latest and held and time.monotonic() < watch.serves_until:
                return latest
            if watch.hearing.timezone != study.settings.timezone:
                watch.hearing = Hearing(study.settings.timezone)
            watch.hearing.rows_read = 0
            watch.latest = self._read(study, watch.hearing, deadline)
            # The first reading says nothing of what the next will cost.
            rows = watch.latest.health.reports.height + (watch.hearing.rows_read if held else 0)
            rest = min(rows / _ROWS_A_SECOND, _LONGEST_SECONDS) if rows > _FEW_ROWS else 0
            watch.serves_until = time.monotonic() + rest
            return watch.latest
        finally:
            watch.lock.release()

    def _read(self, study: Study, hearing: Hearing, deadline: float) -> Findings:
        state, wall = StoredState.read(self._store, study), int(self._wall())
        reports = hearing.reports(state, deadline)
        grants = [one for one in self._tokens.by_id(study, fresh=False).values() if not one.revoked]
        live = _is_live(study, reports, grants, wall)
        # With no roster, a token is all that says who should be reporting.
        awaited = [] if study.roster else [one.user for one in grants if one.user]
        reporters = state.reporters() if study.roster else USERS.empty()
        return Findings(
            Health.of(state, study, reports, wall if live else None, awaited),
            off_roster(study, reports, reporters),
        )


def _is_live(study: Study, reports: pl.DataFrame, grants: list[Grant], wall: int) -> bool:
    if span_of_days(None, study.settings.last_day, study.settings.timezone)[1] <= wall:
        return False
    has_senders = any(one.role in ("device", "gateway") for one in grants)
    return has_senders or (reports["time"] > wall - LIVE_FOR).any()
