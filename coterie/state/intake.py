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
from coterie.state.facts import Facts
from coterie.studies import DEFAULT_STUDY, Studies, Study


@dataclass(frozen=True)
class Intake:
    facts: dict[Study, Facts]
    refused: list[tuple[int, str]]
    """The number and the reason of each refused event."""


def intake(
    documents: Iterable[tuple[int, Document]],
    studies: Studies,
    secret: Secret,
    unnamed: str = DEFAULT_STUDY,
) -> Intake:
    """Events that name no study go to `unnamed`. So does the count of those for an unknown one."""
    known = {study.name: study for study in studies.all()}
    fallback = known.get(unnamed) or studies.get(unnamed)
    rows: dict[Study, list[pl.DataFrame]] = defaultdict(list)
    for name, found in rows_by_study(documents, known).items():
        rows[fallback if name is None else known[name]].append(found)
    events: dict[Study, Events] = {
        study: check(
            pl.concat(parts), TimeReader(study.settings.timezone, is_file=False), time.time()
        )
        for study, parts in rows.items()
    }
    return Intake(
        {study: Facts.of(own, secret) for study, own in events.items()},
        sorted(line for own in events.values() for line in own.refused_lines),
    )
