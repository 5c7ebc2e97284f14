"""RADIUS accounting, as FreeRADIUS's module `rest` posts it: one packet, or an array of them.

Each packet says when its session began and that it has lasted until now. Associations with one
start merge to the latest end, so a Start, Interim-Updates and a Stop make one stay in any order.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

import msgspec

from coterie import limits
from coterie.errors import InputError
from coterie.events.json_events import Unusable
from coterie.events.stations import NAME_AND_SSID
from coterie.ingest.bystanders import Overheard, Received
from coterie.ingest.inputs.uploads import UNUSABLE, ListReader

_START = ("start", "1")
_OF_A_SESSION = (*_START, "interim-update", "alive", "stop", "2", "3")
_NAME_AND_SSID = re.compile(NAME_AND_SSID)


class _Typed(msgspec.Struct, gc=False):
    """An attribute as `body = 'json'` writes it. Ours gives the bare value, or its bytes."""

    value: list[str | int] = []
    hex: str = ""


_Attribute = str | int | _Typed | None


class _Packet(msgspec.Struct, gc=False, rename=lambda name: name.title().replace("_", "-")):
    acct_status_type: _Attribute
    user_name: _Attribute = None
    calling_station_id: _Attribute = None
    called_station_id: _Attribute = None
    event_timestamp: _Attribute = None
    acct_delay_time: _Attribute = None
    acct_session_time: _Attribute = None


_PACKETS = ListReader(_Packet)


def events(body: bytes, now: int) -> list[Received]:
    """A packet with no time of its own is timed from `now`. Raises InputError if none is one."""
    body = body.strip()
    packets, unusable = _PACKETS.read(body if body.startswith(b"[") else b"[%b]" % body)
    if unusable and not packets:
        raise InputError("This is not RADIUS accounting: send JSON with `Acct-Status-Type`.")
    return [*(event for packet in packets if (event := _event(packet, now))), *unusable]


def _event(packet: _Packet, now: int) -> Received | None:
    try:
        status = _text(packet.acct_status_type).lower()
        if status not in _OF_A_SESSION:
            return None
        length = 0 if status in _START else int(_text(packet.acct_session_time) or 0)
        stamp = _text(packet.event_timestamp)
        end = _seconds(stamp) if stamp else now - int(_text(packet.acct_delay_time) or 0)
        address, login = _text(packet.calling_station_id), _text(packet.user_name)
        place = _access_point(_text(packet.called_station_id)[: 2 * limits.ID_BYTES])
    except ValueError:
        return UNUSABLE
    if end is None:
        return Unusable("bad_time")
    if length < 0:
        return Unusable("bad_end")
    # A desk's computer may stay joined for longer than one association can last.
    start = end - min(length, limits.ASSOCIATION_SECONDS)
    return Overheard(address, login, place, start, end)


def _text(attribute: _Attribute) -> str:
    if type(attribute) is str:
        return attribute
    if isinstance(attribute, _Typed):
        if not attribute.value:
            return bytes.fromhex(attribute.hex).decode(errors="replace")
        attribute = attribute.value[0]
    return "" if attribute is None else str(attribute)


def _seconds(stamp: str) -> int | None:
    """FreeRADIUS prints a date in its own zone, whose abbreviation says little unless it is UTC."""
    if stamp.isdecimal():
        return int(stamp)
    if stamp.endswith((" UTC", " GMT")):
        with suppress(ValueError):
            time = datetime.strptime(stamp[:-4], "%b %d %Y %H:%M:%S").replace(tzinfo=UTC)
            return int(time.timestamp())
    return None


@lru_cache(maxsize=1 << 14)
def _access_point(station: str) -> str:
    return _NAME_AND_SSID.sub(r"\1", station)
