"""OwnTracks in HTTP mode: one message a post. Its coordinates are never read."""

from collections.abc import Container

import msgspec

from coterie.events.json_events import Association, Item, Scan, Seen
from coterie.ingest.inputs.uploads import UNUSABLE, ListReader


class _Message(msgspec.Struct, gc=False, rename={"type": "_type", "bssid": "BSSID"}):
    type: str
    tst: float | None = None
    created_at: float | None = None
    """When the access point was read. `tst` is the time of the fix, which may be hours older."""
    bssid: str | None = None
    inregions: list[str] | None = None
    event: str | None = None
    desc: str | None = None
    uuid: str | None = None
    major: int | None = None
    minor: int | None = None
    rssi: float | None = None


_MESSAGES = ListReader(_Message)


def events(body: bytes, regions: Container[str]) -> list[Item]:
    """The events of a message, or of an array of them.

    Participants name their own regions, such as Home, so only the study's `regions` are places.
    """
    body = body.strip()
    messages, unusable = _MESSAGES.read(body if body.startswith(b"[") else b"[%b]" % body)
    return [*(event for one in messages if (event := _event(one, regions))), *unusable]


def _event(message: _Message, regions: Container[str]) -> Item | None:
    time = message.tst
    if message.type == "location":
        time, place = message.created_at or time, message.bssid
        if not place and message.inregions:
            place = min((name for name in message.inregions if name in regions), default=None)
    elif message.type == "transition" and message.desc in regions:
        place = message.desc if message.event == "enter" else None
    elif message.type == "beacon":
        if time is None or not message.uuid:
            return UNUSABLE
        beacon = f"{message.uuid.upper()}:{message.major}:{message.minor}"
        return Scan(time=time, seen=[Seen(beacon, message.rssi)])
    else:
        return None
    return UNUSABLE if time is None else Association(time=time, place=place)
