"""One day's visits by device: what is learned from them, and the stays that they give people."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from coterie.coding import order_of
from coterie.durations import HOUR
from coterie.numerics.arrays import Ints
from coterie.places.devices import followed
from coterie.places.handoffs import HandOffs, in_turn
from coterie.places.silence import Markers, Silences
from coterie.places.stays import UNDEFINED, PackedStays, Stays, slot_places
from coterie.settings import Settings
from coterie.state.derive import Rules
from coterie.state.markers import LAPSED, MARKER, NOWHERE, SESSION
from coterie.state.roster import Roster
from coterie.window.learning import Corrections, Evidence

Keys = NDArray[np.uint64]


class DeviceVisits:
    """Devices are numbered by `keys` and places by `places`, which are both in order."""

    def __init__(
        self, rows: Stays, keys: Keys, names: pl.Series, roster: Roster, settings: Settings
    ) -> None:
        """`rows` are in order of time, and their places are positions in `names`, markers too."""
        self.keys, self._roster, self._settings = keys, roster, settings
        self._rules, texts = Rules.of(settings), names.to_list()
        # Made anew, or the few names would keep all the rows' text in memory.
        places = sorted(text for text in texts if not text.startswith(MARKER))
        self.places, number = (
            pl.Series(places, dtype=pl.String),
            {p: n for n, p in enumerate(places)},
        )
        kinds = {LAPSED: 1, NOWHERE: 2, SESSION: 3}
        kind = np.array([kinds.get(text[:2], 0) for text in texts], np.int8)[rows.place]
        numbers = np.array([number.get(text.removeprefix(LAPSED), 0) for text in texts], np.int32)
        rows = rows.renumbered(places=numbers)
        marked = rows.where(kind > 0)
        self._markers = Markers(*(marked.where(kind[kind > 0] == one) for one in kinds.values()))
        key = rows.user.astype(np.int64) * len(places) + rows.place
        order = order_of(key)
        self.stays = PackedStays(rows.take(order[kind[order] == 0] if len(marked) else order))

    @property
    def are_of_people(self) -> bool:
        """Whether each device has its person's key, and so is their only one."""
        devices = self.keys[self.stays.users]
        return bool((self._roster.persons(devices) == devices).all())

    def evidence(self, digest: int) -> Evidence | None:
        """None for a day with no visits."""
        stays, piece = self.stays.unpacked(), self._rules.slot
        if not (len(stays) or len(self._markers.nowhere)):
            return None
        turns, handoffs = in_turn(stays, piece), None
        silences = Silences.of(turns, self._markers, piece, self.keys, self.places)
        if self._settings.areas == "auto":
            repeats = np.isin(self.keys, silences.repeating())
            handoffs = HandOffs.of(turns, len(self.places), self.keys, repeats)
        return Evidence(digest, self.places, handoffs, silences, self._by_place(stays))

    def corrected(self, corrections: Corrections) -> tuple[Stays, Keys, pl.Series]:
        """People's stays, with their keys and places, to which a fill from yesterday may add."""
        stays, places, fills = self.stays.unpacked(), self.places, corrections.fills
        keys, parts = self.keys, []
        if fills.height:
            devices = fills["device"].to_numpy()
            wider = np.union1d(keys, np.append(devices, self._roster.persons(devices)))
            keys = wider if len(wider) > len(keys) else keys
            places = pl.concat([places, fills["place"]]).unique().sort()
            stays = stays.renumbered(
                np.searchsorted(keys, self.keys), _positions(self.places, places)
            )
            where = np.searchsorted(keys, devices), _positions(fills["place"], places)
            span = fills["start"].to_numpy(), fills["stop"].to_numpy()
            parts.append(Stays.spanning(stays.day, *where, *span, self._rules.slot))
        stays = Stays.added(stays, *parts) if parts else stays
        persons = self._roster.persons(keys)
        if corrections.ranks.height or (persons[stays.user] != keys[stays.user]).any():
            rank = np.zeros(len(keys), np.int32)
            ranks = corrections.ranks.filter(np.isin(corrections.ranks["device"], keys))
            rank[np.searchsorted(keys, ranks["device"])] = ranks["rank"]
            stays = Stays.added(followed(stays, np.searchsorted(keys, persons), rank))
        return stays, keys, places

    def _by_place(self, stays: Stays) -> pl.DataFrame | None:
        if self.are_of_people:
            return None
        # By main places, so that a few minutes on the antenna next door is no move.
        main = slot_places(stays, len(self.keys), HOUR, min_share=0)
        device, hour = np.nonzero(main != UNDEFINED)
        rows = pl.DataFrame({"device": device, "place": main[device, hour]})
        rows = rows.group_by("device", "place").len("hours")
        devices = self.keys[rows["device"].to_numpy()]
        return rows.with_columns(
            device=devices,
            person=self._roster.persons(devices),
            place=self.places.gather(rows["place"]),
        )


def _positions(names: pl.Series, in_order: pl.Series) -> Ints:
    return in_order.search_sorted(names).to_numpy().astype(np.int32)
