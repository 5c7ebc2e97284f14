"""Fills the metrics that come from the store."""

import time
from contextlib import suppress
from typing import get_args

import msgspec

from coterie.errors import UnavailableError
from coterie.events.reasons import REASONS
from coterie.metrics import StudyGauges
from coterie.registry.study import Study
from coterie.results.queries import NotReadyError, Results
from coterie.upkeep.health_records import State
from coterie_dashboard.backend import Backend
from coterie_dashboard.refusals import REQUEST_REASONS

# A scrape must not wait for the first reading of a large study, which later scrapes go on with.
_HEALTH_SECONDS = 4
_HITS = ("top1", "top2", "top1_on_moves")


def fill_gauges(backend: Backend, gauges: StudyGauges) -> None:
    try:
        for gauge, size in zip((gauges.used, gauges.room), backend.store.usage(), strict=True):
            gauge.add_metric([], size)
        studies = backend.studies.all(fresh=False)
        for study in studies:
            _fill_study(backend, study, gauges)
        deadline = time.monotonic() + _HEALTH_SECONDS
        for study in studies:
            with suppress(NotReadyError):
                _fill_health(backend, study, gauges, max(deadline - time.monotonic(), 0.1))
    except UnavailableError:
        gauges.store_up.add_metric([], 0)
    else:
        gauges.store_up.add_metric([], 1)


def _fill_health(backend: Backend, study: Study, gauges: StudyGauges, seconds: float) -> None:
    findings, name = backend.health.findings(study, seconds), study.name
    gauges.live.add_metric([name], findings.health.live)
    gauges.off_roster.add_metric([name], findings.off_roster.height)
    gauges.never_heard.add_metric([name], findings.health.never_heard)
    for one in findings.health.counts().streams:
        gauges.last_heard.add_metric([name, one.stream], one.last_heard.timestamp())
        for state in get_args(State):
            gauges.reporting.add_metric([name, one.stream, state], getattr(one, state))


def _fill_study(backend: Backend, study: Study, gauges: StudyGauges) -> None:
    status, name = backend.statuses.status(study), study.name
    outcomes = msgspec.structs.asdict(status.records)
    gauges.received.add_metric([name], outcomes.pop("received"))
    for outcome, count in outcomes.items():
        gauges.records.add_metric([name, outcome], count)
    for reason, count in status.rejected.items():
        gauges.rejected.add_metric([name, reason], count)
    # With zeros, since Prometheus sees no rise in a series that has only just appeared.
    totals = dict.fromkeys(REQUEST_REASONS, 0) | backend.refusals.of(study).totals
    for reason in totals.keys() - REASONS.keys():
        gauges.refused.add_metric([name, reason], totals[reason])
    gauges.users.add_metric([name], status.users)
    if status.clock:
        gauges.clock.add_metric([name], status.clock.timestamp())
    results = Results(backend.store, study)
    gauges.stray_clocks.add_metric([name], len(results.stray_clocks()))
    latest = results.gatherings()
    gauges.analysed.add_metric([name], latest.time.timestamp() if latest and latest.time else 0)
    for method in study.settings.methods:
        if outline := results.outline(method):
            gauges.groups.add_metric([name, method], len(outline.groups))
    if predictions := results.predictions(slice(0)):
        gauges.predicted.add_metric([name], predictions.total)
    for score in results.scores():
        for measure in ("coverage", *_HITS, *(f"area_{one}" for one in _HITS)):
            if (value := getattr(score, measure)) is not None:
                gauges.accuracy.add_metric([name, score.model, str(score.lead), measure], value)
