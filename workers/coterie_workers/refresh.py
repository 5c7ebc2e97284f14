"""The order of a pass: past groups, since ids descend from them; the present; past predictions."""

import time
from collections.abc import Iterator

from coterie.state.digest import digest_of
from coterie.version import __version__
from coterie_workers.context import Pass
from coterie_workers.group_jobs import Announce, group_past_day, group_present
from coterie_workers.prediction_jobs import predict_present, score_past_day

# After this long, scoring the past gives way to a new look at the present.
_BACKLOG_SECONDS = 20


def needed(work: Pass) -> bool:
    return not work.archive.index.complete or work.archive.index.present != _inputs(work)


def refresh(work: Pass, announce: Announce) -> Iterator[None]:
    """Yield after each save, where the pass may be left."""
    if not work.archive.valid:
        work.archive.clear()
    final, history = work.archive.index.final, work.archive.index.history
    days = [] if work.study.deleted else [day for day in work.periods.closed_days() if day > final]
    last_final = max((day for own in history.values() for day in own if day <= final), default=None)
    chain = list(zip(days, [last_final, *days], strict=False))
    if work.archive.index.present != _inputs(work):
        _drop_unwanted(work, days)
        for day, previous in chain:
            group_past_day(work, day, previous, announce)
            if work.save_due:
                work.save()
                yield
        if not work.study.deleted:
            window, yesterday = work.window(work.periods.current()), [last_final, *days][-1]
            group_present(work, window, yesterday)
            work.save()
            yield
            predict_present(work, window, yesterday)
        work.archive.index.present = _inputs(work)
        work.save()
        yield
    deadline = time.monotonic() + _BACKLOG_SECONDS
    for day, previous in chain:
        score_past_day(work, day, previous)
        if work.save_due:
            work.save()
            yield
            if time.monotonic() > deadline:
                return
    work.archive.index.complete = work.state.digest
    work.save()


def _inputs(work: Pass) -> str:
    return digest_of([work.state.digest, work.study.revision, len(work.study.marks), __version__])


def _drop_unwanted(work: Pass, days: list[int]) -> None:
    archive, index, methods = work.archive, work.archive.index, work.study.settings.methods
    for method in index.history.keys() - methods:
        archive.drop_method(method)
    for method in methods:
        for day in index.history.setdefault(method, {}).keys() - days:
            if day > index.final:
                archive.drop_day(method, day)
    for day in index.scored.keys() - {*days, work.periods.today}:
        if day > index.final:
            archive.drop_scored(day)
    index.revision, index.present, index.complete = work.study.revision, "", None
