"""Events as JSON, the form that HTTP, the public topic and .jsonl files share."""

import sys
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from types import NoneType
from typing import Annotated, Any, ClassVar

import msgspec
import numpy as np
import polars as pl
from msgspec import UNSET, UnsetType

from coterie import limits
from coterie.events.json_bodies import Document

# A number with a fraction is no id: 5188.40 and 5188.4 would be one tower.
Id = str | int
Time = str | int | float
_USER = "It may be left out only with a device's token, which says who the user is."


class Seen(msgspec.Struct, gc=False):
    id: Id
    rssi: float | str | None = None


class _Event(msgspec.Struct, tag_field="type", kw_only=True, gc=False):
    user: Annotated[Id, msgspec.Meta(description=_USER)] | UnsetType = UNSET
    time: Time
    study: str | None = None


class Scan(_Event, tag="scan"):
    """The devices that a user saw. `time` is Unix seconds or milliseconds, or ISO 8601."""

    seen: list[Id | Seen]
    place: ClassVar[None] = None
    end: ClassVar[None] = None


class Association(_Event, tag="association"):
    """The tower or access point that a user joined. A `place` of null is no signal."""

    place: Id | None
    end: Time | None = None
    seen: ClassVar[tuple[()]] = ()


class Unusable(msgspec.Struct, frozen=True):
    """Stands for something that an input could not make an event of, so that it is counted."""

    reason: str = "bad_upload"


Item = Document | Scan | Association | Unusable
"""An event as JSON, or as an input has already read it."""


class _Addressed(msgspec.Struct):
    study: str | None = None


_DECODER: msgspec.json.Decoder[Scan | Association] = msgspec.json.Decoder(Scan | Association)
_ALREADY_READ = (Scan, Association, Unusable)
_UNREAD = {"line": pl.Int64, "scan": pl.Boolean, "problem": pl.String}
_NO_DEVICE = (None,)
_BLANK = r"^[\s\x1c-\x1f]*$"
_LONGEST_REPEATED = 2 * limits.ID_BYTES
_Named = dict[str | None, tuple[list[int], list[Scan | Association]]]
_Unread = dict[str | None, list[tuple[int, bool, str]]]


def event_schema() -> dict[str, Any]:
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, "title": "Coterie event", **msgspec.json.schema(Scan | Association)}


def rows_by_study(
    documents: Iterable[tuple[int, Document]], known: Container[str] | None = None
) -> dict[str | None, pl.DataFrame]:
    """Rows for `check`, under the study that each event names, or None if no `known` one."""
    return next(rows_in_parts(documents, known, sys.maxsize))


def rows_in_parts(
    items: Iterable[tuple[int, Item]],
    known: Container[str] | None,
    sightings: int,
    users: Sequence[str] | None = None,
) -> Iterator[dict[str | None, pl.DataFrame]]:
    """The same, about so many `sightings` at a time, since two bytes of JSON can make a row.

    `users` has, by the events' numbers, the user of one that names none, or "" if it must.
    """
    named: _Named = defaultdict(lambda: ([], []))
    unread: _Unread = defaultdict(list)
    size = 0
    for line, item in items:
        event = _read(item)
        if isinstance(event, Unusable):
            unread[_study_of(item, event, known)].append((line, False, event.reason))
            continue
        if event.user is UNSET:
            if not (users and users[line]):
                unread[_if_known(event.study, known)].append((line, False, "bad_event"))
                continue
            event.user = users[line]
        lines, events = named[event.study]
        lines.append(line)
        events.append(event)
        if (size := size + len(event.seen)) >= sightings:
            yield _tables(named, unread, known)
            named.clear()
            unread.clear()
            size = 0
    yield _tables(named, unread, known)


def _read(item: Item) -> Scan | Association | Unusable:
    if isinstance(item, _ALREADY_READ):
        return item
    if len(item) > limits.LINE_BYTES:
        return Unusable("event_too_large")
    try:
        return _DECODER.decode(item)
    except msgspec.ValidationError:
        return Unusable("bad_event")
    except (ValueError, RecursionError):
        return Unusable("bad_json")


def _study_of(item: Item, fault: Unusable, known: Container[str] | None) -> str | None:
    """The known study that a malformed event names, if that much of it can be read."""
    if known is not None and fault.reason == "bad_event" and isinstance(item, Document):
        with suppress(ValueError, RecursionError):
            return _if_known(msgspec.json.decode(item, type=_Addressed).study, known)
    return None


def _if_known(study: str | None, known: Container[str] | None) -> str | None:
    return study if study is not None and known is not None and study in known else None


def _tables(
    named: _Named, unread: _Unread, known: Container[str] | None
) -> dict[str | None, pl.DataFrame]:
    unknown = [] if known is None else [one for one in named if not (one is None or one in known)]
    strays = [named.pop(study) for study in unknown]
    rows = {study: _rows(*own) for study, own in named.items()}
    refused = [(study, pl.DataFrame(own, _UNREAD, orient="row")) for study, own in unread.items()]
    if strays:
        # As one table, however many names they have.
        lines, events = (list(chain.from_iterable(part)) for part in zip(*strays, strict=True))
        refused.append((None, _rows(lines, events).with_columns(problem=pl.lit("unknown_study"))))
    for study, own in refused:
        rows[study] = pl.concat([rows.get(study, _rows([], [])), own], how="diagonal_relaxed")
    return rows


def _rows(lines: list[int], events: list[Scan | Association]) -> pl.DataFrame:
    """A column at a time, since Polars takes a list of values far faster than a list of rows."""
    seen = [event.seen or _NO_DEVICE for event in events]
    sizes = np.fromiter(map(len, seen), np.int64, len(seen))
    devices: list[Any] = list(chain.from_iterable(seen))
    columns = {
        "line": pl.Series(lines, dtype=pl.Int64),
        "scan": pl.Series([type(event) is Scan for event in events], dtype=pl.Boolean),
        "time": _repeatable(_numbers([event.time for event in events])),
        "user": _repeatable(_texts([event.user for event in events])),
        "place": _texts([event.place for event in events]),
        "end": _numbers([event.end for event in events]),
    }
    peers = _texts([one.id if type(one) is Seen else one for one in devices])
    # With no expressions, each of which costs a small post more than its events do.
    problem = pl.Series("problem", dtype=pl.String).clear(len(peers))
    if peers.count() and (blank := peers.str.contains(_BLANK)).any():
        problem = problem.set(blank, "bad_peer")
    if (crowded := sizes > limits.DEVICES_IN_A_SCAN).any():
        problem = problem.set(pl.Series(np.repeat(crowded, sizes)), "scan_too_large")
    rssi = _numbers([one.rssi if type(one) is Seen else None for one in devices])
    rows = pl.DataFrame(columns)
    if len(devices) > len(events):
        rows = rows[np.repeat(np.arange(len(events)), sizes)]
    return rows.hstack([peers.alias("peer"), rssi.alias("rssi"), problem])


def _repeatable(values: pl.Series) -> pl.Series:
    """Null, and so refused, where a text is far too long: each of a scan's rows would repeat it."""
    if values.dtype != pl.String:
        return values
    too_long = values.str.len_bytes() > _LONGEST_REPEATED
    return values.set(too_long, None) if too_long.any() else values


def _texts(values: list[Any]) -> pl.Series:
    if not set(map(type, values)) <= {str, NoneType}:
        values = [None if one is None else str(one) for one in values]
    return pl.Series(values, dtype=pl.String)


def _numbers(values: list[Any]) -> pl.Series:
    """As text if any of them is, or is too large for a float."""
    if str not in set(map(type, values)):
        with suppress(OverflowError):
            return pl.Series(values, dtype=pl.Float64)
    return _texts(values)
