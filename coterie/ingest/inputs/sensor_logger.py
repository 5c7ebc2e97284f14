"""Sensor Logger's HTTP push: a batch of readings, of which Bluetooth and Network are used."""

from typing import Any

import msgspec

from coterie.events.json_events import Association, Item
from coterie.ingest.inputs.uploads import UNREADABLE, UNUSABLE, ListReader, scans

_NANOSECONDS = 10**9


class _Values(msgspec.Struct, gc=False):
    # Other sensors may have fields of these names, and of any type.
    id: Any = None
    rssi: Any = None
    bssid: Any = None


class _Reading(msgspec.Struct, gc=False):
    name: str
    time: int | float | None = None
    values: _Values | list[msgspec.Raw] | None = None


class _Batch(msgspec.Struct):
    payload: msgspec.Raw


_READINGS = ListReader(_Reading)


def events(body: bytes) -> list[Item]:
    try:
        readings, unusable = _READINGS.read(msgspec.json.decode(body, type=_Batch).payload)
    except UNREADABLE:
        return [UNUSABLE]
    sightings, associations = [], []
    for reading in readings:
        # A device that is logged by itself is `bluetooth-ID`. `wifi` lists all that are in range.
        sensor, values = reading.name.partition("-")[0].lower(), reading.values
        if sensor not in ("bluetooth", "network"):
            continue
        if reading.time is None or not isinstance(values, _Values):
            unusable.append(UNUSABLE)
        elif sensor == "network":
            place = values.bssid if isinstance(values.bssid, str) else None
            associations.append(Association(time=reading.time // _NANOSECONDS, place=place))
        elif isinstance(values.id, str):
            rssi = values.rssi if isinstance(values.rssi, (int, float, str)) else None
            sightings.append((reading.time // _NANOSECONDS, values.id, rssi))
        else:
            unusable.append(UNUSABLE)
    return [*scans(sightings), *associations, *unusable]
