"""What the inputs share: reading a list in which any item may be bad, and making scans."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Generic, TypeVar

import msgspec

from coterie.events.json_bodies import split_documents
from coterie.events.json_events import Id, Scan, Seen, Unusable

Row = TypeVar("Row")
UNUSABLE = Unusable()
UNREADABLE = (ValueError, RecursionError)
"""What decoding raises, for bad JSON and for JSON of another shape."""


class ListReader(Generic[Row]):
    """Reads a JSON array of one type of row."""

    def __init__(self, row: type[Row]) -> None:
        self._one = msgspec.json.Decoder(row, strict=False)
        self._all = msgspec.json.Decoder(list[row], strict=False)  # type: ignore[valid-type]

    def read(self, array: bytes | msgspec.Raw) -> tuple[list[Row], list[Unusable]]:
        """The rows that can be read, and a stand-in for each of the others."""
        with suppress(*UNREADABLE):
            return self._all.decode(array), []
        try:
            items = split_documents(bytes(array))
        except UNREADABLE:
            return [], [UNUSABLE]
        rows, unusable = [], []
        for _, item in items:
            try:
                rows.append(self._one.decode(item))
            except UNREADABLE:
                unusable.append(UNUSABLE)
        return rows, unusable


def scans(sightings: Iterable[tuple[float, str | None, float | str | None]]) -> list[Scan]:
    """One scan for each second, from the second, the device and the RSSI of each sighting."""
    seen: dict[float, list[Id | Seen]] = defaultdict(list)
    for second, device, rssi in sightings:
        own = seen[second]
        if device:
            own.append(Seen(device, rssi))
    return [Scan(time=second, seen=own) for second, own in seen.items()]
