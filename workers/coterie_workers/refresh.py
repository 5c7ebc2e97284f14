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
    days = [] if work.study.deleted else work.periods.closed_days()
    chain = list(zip(days, [None, *days], strict=False))
    if work.archive.index.present != _inputs(work):
        _drop_unwanted(work, days)
        for day, previous in chain:
            group_past_day(work, day, previous, announce)
            if work.save_due:
                work.save()
                yield
        if not work.study.deleted:
            window, yesterday = work.window(work.periods.current()), days[-1] if days else None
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
    archive, methods = work.archive, work.study.settings.methods
    if not archive.valid:
        archive.clear()
    for method in archive.index.history.keys() - methods:
        archive.drop_method(method)
    for method in methods:
        for day in archive.index.history.setdefault(method, {}).keys() - days:
            archive.drop_day(method, day)
    for day in archive.index.scored.keys() - {*days, work.periods.today}:
        archive.drop_scored(day)
    index = archive.index
    index.revision, index.present, index.complete = work.study.revision, "", None
