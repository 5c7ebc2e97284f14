"""JSON events for any mix of studies, to facts and refusals. HTTP and the public topic share it."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from coterie.events.checks import check
from coterie.events.json_events import Item, rows_in_parts
from coterie.events.times import TimeReader
from coterie.ids import Secret
from coterie.ingest.senders import Sender, vetted
from coterie.registry.studies import Studies
from coterie.registry.study import DEFAULT_STUDY, Study
from coterie.state.facts import Facts

_SIGHTINGS_AT_ONCE = 250_000


@dataclass(frozen=True)
class Intake:
    facts: dict[Study, Facts]
    refused: list[tuple[int, str]]
    """The number and the reason of each refused event."""
    costs: Counter[Sender]
    """The records to charge to each sender's allowance, once the facts are stored."""
    refused_by_study: Counter[tuple[str, str]]
    """The refused events again, by the study that each was counted under and the reason."""


def intake(
    documents: Iterable[tuple[int, Item]],
    studies: Studies,
    unnamed: str = DEFAULT_STUDY,
    senders: Sequence[Sender] | None = None,
    *,
    fresh: bool = True,
) -> Intake:
    """Events that name no study go to `unnamed`. So does the count of those for an unknown one.

    If there are `senders`, by the events' numbers, only their own events for that study are taken.
    A caller that has just read the studies needs no `fresh` ones.
    """
    every = studies.all(fresh=fresh)
    known = {study.name: study for study in every if senders is None or study.name == unnamed}
    fallback = known.get(unnamed) or studies.get(unnamed)
    facts: dict[Study, list[Facts]] = defaultdict(list)
    refused: list[tuple[int, str]] = []
    costs: Counter[Sender] = Counter()
    by_study: Counter[tuple[str, str]] = Counter()
    users = None if senders is None else [sender.user for sender in senders]
    for part in rows_in_parts(documents, known, _SIGHTINGS_AT_ONCE, users):
        tables: dict[Study, list[pl.DataFrame]] = defaultdict(list)
        for name, found in part.items():
            tables[fallback if name is None else known[name]].append(found)
        for study, own in tables.items():
            rows = pl.concat(own, how="vertical_relaxed")
            times = TimeReader(study.settings.timezone, is_file=False)
            events = check(rows, times, time.time(), study.kept_from)
            if senders is not None:
                events, charged = vetted(events, rows["line"], senders, study, studies.secret)
                costs.update(charged)
            facts[study].append(Facts.of(events, studies.secret, study.erasures))
            refused += events.refused_lines
            by_study.update((study.name, reason) for _, reason in events.refused_lines)
    whole = {study: Facts.joined(own) if own[1:] else own[0] for study, own in facts.items()}
    return Intake(whole, sorted(refused), costs, by_study)


def intake_of_replay(rows: pl.DataFrame, study: Study, secret: Secret) -> Intake:
    """The same for the owner's `replayed` rows."""
    times = TimeReader(study.settings.timezone, unit="s", is_file=False)
    events = check(rows, times, time.time(), study.kept_from, is_tidy=True)
    by_study = Counter((study.name, reason) for _, reason in events.refused_lines)
    facts = {study: Facts.of(events, secret, study.erasures)}
    return Intake(facts, events.refused_lines, Counter(), by_study)
