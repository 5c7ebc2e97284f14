"""Meraki's Scanning API, version 3: the access point that was last nearest to each client."""

from datetime import datetime
from typing import Annotated

import msgspec

from coterie.errors import InputError
from coterie.ingest.bystanders import Overheard, Received
from coterie.ingest.inputs.uploads import UNREADABLE, ListReader


class _Record(msgspec.Struct, gc=False, rename="camel"):
    time: Annotated[datetime, msgspec.Meta(tz=True)]
    nearest_ap_mac: str | None


class _Observation(msgspec.Struct, gc=False, rename="camel"):
    client_mac: str
    latest_record: _Record
    user_id: str | None = None


class _Data(msgspec.Struct):
    observations: msgspec.Raw


class _Post(msgspec.Struct):
    version: str | float
    data: _Data


_OBSERVATIONS = ListReader(_Observation)


def events(body: bytes) -> list[Received]:
    """Wi-Fi clients and Bluetooth beacons alike. Raises InputError for any other body."""
    try:
        post = msgspec.json.decode(body, type=_Post)
    except UNREADABLE:
        raise InputError("This is not a post of Meraki's Scanning API.") from None
    if not str(post.version).startswith("3"):
        raise InputError("Choose version 3 of the Scanning API in Meraki's dashboard.")
    observations, unusable = _OBSERVATIONS.read(post.data.observations)
    return [*map(_overheard, observations), *unusable]


def _overheard(client: _Observation) -> Overheard:
    record = client.latest_record
    time = int(record.time.timestamp())
    return Overheard(client.client_mac, client.user_id or "", record.nearest_ap_mac, time)
