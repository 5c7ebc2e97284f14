"""AWARE: a form whose field `data` has rows of one table, and the settings for a phone."""

import binascii
import re
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from coterie.events.json_events import Association, Item
from coterie.events.missing import NO_PLACE
from coterie.ingest.inputs.uploads import UNUSABLE, ListReader, scans

# Android sends these as text, with "" for a null, and iOS as numbers.
_Number = int | str | None
_AS_QUOTED_PRINTABLE = bytes.maketrans(b"%+", b"= ")
_SETTINGS = {
    "status_webservice": "true",
    # With both of these, the phone asks for no table and sends each row once.
    "webservice_simple": "true",
    "webservice_remove_data": "true",
    "webservice_silent": "true",
    "webservice_wifi_only": "false",
    # In minutes. The others are in seconds.
    "frequency_webservice": "15",
    "status_bluetooth": "true",
    "frequency_bluetooth": "120",
    "status_wifi": "true",
    "frequency_wifi": "120",
}


class _Row(msgspec.Struct, gc=False):
    timestamp: float
    """Unix milliseconds."""


class _Bluetooth(_Row):
    bt_address: str | None
    bt_rssi: float | str | None = None


class _Wifi(_Row):
    bssid: str | None = None


class _Gsm(_Row):
    cid: _Number
    lac: _Number = None


class _Cdma(_Row):
    base_station_id: _Number
    system_id: _Number = None
    network_id: _Number = None


def events(table: str, form: bytes) -> list[Item]:
    """The events of an `insert`. Tables with neither peers nor places give none."""
    if table not in _TABLES:
        return []
    if (data := field(form, b"data")) is None:
        return [UNUSABLE]
    reader, convert = _TABLES[table]
    rows, unusable = reader.read(data)
    return [*convert(rows), *unusable]


def field(form: bytes, name: bytes) -> bytes | None:
    """A field of a URL-encoded form.

    >>> field(b"device_id=7&data=%5B1%2C+2%5D", b"data")
    b'[1, 2]'
    """
    if not (found := re.search(rb"(?:^|&)%b=([^&]*)" % name, form)):
        return None
    # urllib takes a Python step for each escape, and a row has about forty.
    return binascii.a2b_qp(found[1].replace(b"=", b"%3D").translate(_AS_QUOTED_PRINTABLE))


def configuration(join_url: str) -> list[dict[str, Any]]:
    """The answer to a phone that joins."""
    settings = _SETTINGS | {"webservice_server": join_url}
    sensors = [{"setting": name, "value": value} for name, value in settings.items()]
    return [{"sensors": sensors, "plugins": []}]


def _sightings(rows: list[_Bluetooth]) -> Sequence[Item]:
    # The address `disabled` says that the radio was off, so there was no scan.
    on = (row for row in rows if row.bt_address != "disabled")
    return scans((row.timestamp // 1000, row.bt_address, row.bt_rssi) for row in on)


def _access_points(rows: list[_Wifi]) -> Sequence[Item]:
    return [Association(time=row.timestamp // 1000, place=row.bssid) for row in rows]


def _gsm_cells(rows: list[_Gsm]) -> Sequence[Item]:
    return [_at_cell(row, row.lac, row.cid) for row in rows]


def _cdma_cells(rows: list[_Cdma]) -> Sequence[Item]:
    return [_at_cell(row, row.system_id, row.network_id, row.base_station_id) for row in rows]


def _at_cell(row: _Row, *parts: _Number) -> Association:
    """Named as in AWARE's files: the parts joined by dots, and no place without the last."""
    known = ["" if str(part) in NO_PLACE else str(part) for part in parts]
    return Association(time=row.timestamp // 1000, place=".".join(known) if known[-1] else None)


_TABLES: dict[str, tuple[ListReader[Any], Callable[[Any], Sequence[Item]]]] = {
    "bluetooth": (ListReader(_Bluetooth), _sightings),
    "sensor_wifi": (ListReader(_Wifi), _access_points),
    "gsm": (ListReader(_Gsm), _gsm_cells),
    "cdma": (ListReader(_Cdma), _cdma_cells),
}
