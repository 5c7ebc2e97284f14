"""Checks the events that came with a token: whose they are, and what they cost."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from coterie import limits
from coterie.durations import DAY
from coterie.events.model import Events
from coterie.ids import Secret
from coterie.ingest.allowance import Allowance
from coterie.ingest.holders import holders_of
from coterie.registry.study import Study

_QUARTER_HOUR = 900


@dataclass(frozen=True, eq=False)
class Sender:
    """Whose events a token may post, and what it may still add."""

    user: str
    """Empty for a gateway, which posts for everyone on the roster."""
    allowance: Allowance


class _Event(NamedTuple):
    line: int
    records: int
    user: str
    time: int
    end: int
    place: str | None


def vetted(
    events: Events, lines: pl.Series, senders: Sequence[Sender], study: Study, secret: Secret
) -> tuple[Events, Counter[Sender]]:
    """Refuse what is not the sender's own, or is at one new place too many.

    `lines` numbers the rows that `events` was checked from, and `senders` goes by those numbers.
    Also returns how many records each sender should be charged, refused ones included.
    """
    numbers = lines.to_numpy()
    kept = np.isin(numbers, [line for line, _ in events.refused_lines], invert=True)
    holders, refused = holders_of(study), []
    own: dict[Sender, list[_Event]] = defaultdict(list)
    for event in _whole_events(events.records, numbers[kept], secret):
        sender = senders[event.line]
        if holders.allow(sender.user, event.user, event.time, event.end):
            own[sender].append(event)
        else:
            refused.append((event, "not_own_event" if sender.user else "not_on_roster"))
    costs: Counter[Sender] = Counter()
    for line, records in Counter(numbers.tolist()).items():
        costs[senders[line]] += records
    for sender, sent in own.items():
        surplus = sender.allowance.take_places(one.place for one in sent if one.place is not None)
        refused += [(one, "too_many_places") for one in sent if one.place in surplus]
        costs[sender] += _surcharge([one for one in sent if one.place not in surplus])
    return _without(events, numbers[kept], refused) if refused else events, costs


def _whole_events(
    records: pl.DataFrame, lines: np.typing.NDArray[np.int64], secret: Secret
) -> list[_Event]:
    numbers, firsts, sizes = np.unique(lines, return_index=True, return_counts=True)
    rows = records[firsts]
    columns = (secret.pseudonymise(rows["user"]), rows["time"], rows["end"], rows["place"])
    return list(map(_Event, numbers.tolist(), sizes.tolist(), *(one.to_list() for one in columns)))


def _surcharge(events: list[_Event]) -> int:
    """A long stay is stored as many visits, and each further day has a page to be written again."""
    visits = sum(max(one.end - one.time, 0) // _QUARTER_HOUR for one in events)
    days = len({one.time // DAY for one in events})
    return visits + limits.RECORDS_FOR_A_DAY * max(days - 1, 0)


def _without(
    events: Events, lines: np.typing.NDArray[np.int64], refused: list[tuple[_Event, str]]
) -> Events:
    rejected = Counter(events.rejected)
    for event, reason in refused:
        rejected[reason] += event.records
    return Events(
        events.records.filter(np.isin(lines, [event.line for event, _ in refused], invert=True)),
        dict(rejected),
        [*events.refused_lines, *((event.line, reason) for event, reason in refused)],
    )
