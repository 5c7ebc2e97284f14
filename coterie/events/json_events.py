"""Events as JSON, the form that HTTP, the public topic and .jsonl files share."""

from collections import defaultdict
from collections.abc import Container, Iterable
from typing import Any

import msgspec
import polars as pl

from coterie import limits
from coterie.errors import InputError
from coterie.events.checks import TEXT_FIELDS
from coterie.events.model import NO_END, NO_RSSI

# A number with a fraction is no id: 5188.40 and 5188.4 would be one tower.
Id = str | int
Time = str | int | float


class Seen(msgspec.Struct, gc=False):
    id: Id
    rssi: float | str | None = None


class _Event(msgspec.Struct, tag_field="type", kw_only=True, gc=False):
    user: Id
    time: Time
    study: str | None = None


class Scan(_Event, tag="scan"):
    """The devices that a user saw. `time` is Unix seconds or milliseconds, or ISO 8601."""

    seen: list[Id | Seen]


class Association(_Event, tag="association"):
    """The tower or access point that a user joined. A `place` of null is no signal."""

    place: Id | None
    end: Time | None = None


_DECODER: msgspec.json.Decoder[Scan | Association] = msgspec.json.Decoder(Scan | Association)
_ROWS = pl.Schema(
    {"line": pl.Int64, "scan": pl.Boolean, **dict.fromkeys((*TEXT_FIELDS, "problem"), pl.String)}
)
_Row = tuple[Any, ...]
Document = bytes | str | msgspec.Raw


def event_schema() -> dict[str, Any]:
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, "title": "Coterie event", **msgspec.json.schema(Scan | Association)}


def split_documents(body: bytes) -> list[tuple[int, Document]]:
    """Number, from 0, the events in an array, in JSON Lines, or in one object over many lines."""
    try:
        if body.lstrip().startswith(b"["):
            return list(enumerate(msgspec.json.decode(body, type=list[msgspec.Raw])))
        return [(0, msgspec.json.decode(body, type=msgspec.Raw))]
    except (ValueError, RecursionError) as error:
        if body.lstrip().startswith(b"["):
            raise InputError(f"the array of events is not valid JSON ({error})") from None
    return [(index, line) for index, line in enumerate(body.splitlines()) if line.strip()]


def rows_by_study(
    documents: Iterable[tuple[int, Document]], known: Container[str] | None = None
) -> dict[str | None, pl.DataFrame]:
    """Rows for `check`, under the study that each event names, or None if no `known` one."""
    rows: dict[str | None, list[_Row]] = defaultdict(list)
    for line, document in documents:
        try:
            event = _DECODER.decode(document)
        except msgspec.ValidationError:
            rows[None].append(_refused(line, "bad_event"))
        except (ValueError, RecursionError):
            rows[None].append(_refused(line, "bad_json"))
        else:
            if known is None or event.study is None or event.study in known:
                rows[event.study] += _rows(line, event)
            else:
                rows[None] += [_refused(line, "unknown_study")] * len(_rows(line, event))
    return {study: pl.DataFrame(found, _ROWS, orient="row") for study, found in rows.items()}


def _refused(line: int, reason: str) -> _Row:
    return (line, False, *[None] * len(TEXT_FIELDS), reason)


def _rows(line: int, event: Scan | Association) -> list[_Row]:
    time, user = str(event.time), str(event.user)
    if isinstance(event, Association):
        return [(line, False, time, user, None, None, _text(event.place), _text(event.end), None)]
    if len(event.seen) > limits.DEVICES_IN_A_SCAN:
        return [_refused(line, "scan_too_large")] * len(event.seen)
    rows: list[_Row] = []
    for device in event.seen:
        peer, rssi = (device.id, device.rssi) if isinstance(device, Seen) else (device, None)
        problem = None if str(peer).strip() else "bad_peer"
        rows.append((line, True, time, user, str(peer), _text(rssi), None, None, problem))
    return rows or [(line, True, time, user, None, None, None, None, None)]


def _text(value: Time | None) -> str | None:
    return None if value is None else str(value)


def to_json_lines(records: pl.DataFrame) -> bytes:
    """Write records as events that read back to the same records, one a line."""
    rssi, end, peer = pl.col("rssi"), pl.col("end"), pl.col("peer")
    device = pl.struct(id=peer, rssi=pl.when(rssi != NO_RSSI).then(rssi))
    part = pl.int_range(pl.len()).over("user", "time") // limits.DEVICES_IN_A_SCAN
    scans = (
        records.filter("scan")
        # An empty scan stays an event of its own beside a full one of the same second.
        .group_by("user", "time", part=pl.when(peer.is_not_null()).then(part), maintain_order=True)
        .agg(seen=device.filter(peer.is_not_null()))
        .select("user", "time", "seen", type=pl.lit("scan"))
    )
    associations = records.filter(~pl.col("scan")).select(
        "user", "time", "place", pl.when(end != NO_END).then(end), type=pl.lit("association")
    )
    return (scans.write_ndjson() + associations.write_ndjson()).encode()
