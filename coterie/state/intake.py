"""JSON events for any mix of studies, to facts and refusals. HTTP and the public topic share it."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from coterie.events.checks import check
from coterie.events.json_events import Document, rows_by_study
from coterie.events.model import Events
from coterie.events.times import TimeReader
from coterie.ids import Secret
from coterie.registry.studies import Studies
from coterie.registry.study import DEFAULT_STUDY, Study
from coterie.state.facts import Facts


@dataclass(frozen=True)
class Intake:
    facts: dict[Study, Facts]
    refused: list[tuple[int, str]]
    """The number and the reason of each refused event."""


def intake(
    documents: Iterable[tuple[int, Document]],
    studies: Studies,
    unnamed: str = DEFAULT_STUDY,
    sender: str | None = None,
) -> Intake:
    """Events that name no study go to `unnamed`. So does the count of those for an unknown one.

    If there is a `sender`, only their own events for that study are taken.
    """
    known = {
        study.name: study for study in studies.all() if sender is None or study.name == unnamed
    }
    fallback = known.get(unnamed) or studies.get(unnamed)
    parts: dict[Study, list[pl.DataFrame]] = defaultdict(list)
    for name, found in rows_by_study(documents, known).items():
        parts[fallback if name is None else known[name]].append(found)
    events: dict[Study, Events] = {}
    for study, own in parts.items():
        rows = pl.concat(own)
        if sender is not None:
            rows = _only_of(sender, rows, study, studies.secret)
        times = TimeReader(study.settings.timezone, is_file=False)
        events[study] = check(rows, times, time.time(), study.kept_from)
    return Intake(
        {study: Facts.of(own, studies.secret) for study, own in events.items()},
        sorted(line for own in events.values() for line in own.refused_lines),
    )


def _only_of(sender: str, rows: pl.DataFrame, study: Study, secret: Secret) -> pl.DataFrame:
    devices = [own.device for own in study.roster if own.participant == sender and not own.last_day]
    users = secret.names_of(rows["user"])
    foreign = pl.when(~users.is_in([sender, *devices])).then(pl.lit("not_own_event"))
    return rows.with_columns(problem=pl.coalesce("problem", foreign))
