"""What a window learns of its places and devices, and how each of its days is then read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import polars as pl

from coterie.durations import DAY
from coterie.places.areas import Areas
from coterie.places.devices import RANKS, rank_devices
from coterie.places.handoffs import HandOffs
from coterie.places.silence import Silences, learn_silences, still_there
from coterie.settings import Settings

_NO_FILLS = pl.DataFrame(
    schema={"device": pl.UInt64, "place": pl.String, "start": pl.Int64, "stop": pl.Int64}
)
_NO_RANKS = RANKS.to_frame()
_WINDOWS_KEPT, _ROWS_KEPT = 64, 1_000_000


def stated_areas(settings: Settings) -> Areas:
    """Those on the owner's map, unless the study uses raw places."""
    return Areas.of_map(None if settings.areas == "places" else settings.places)


@dataclass(frozen=True, eq=False)
class Evidence:
    """The little of one day's visits that is learned from."""

    digest: int
    """Of the visits."""
    places: pl.Series
    handoffs: HandOffs | None
    """None unless areas are inferred."""
    silences: Silences
    devices: pl.DataFrame | None
    """For people with several: the `hours` of each `device` of a `person` at each `place`."""


@dataclass(frozen=True, eq=False)
class Corrections:
    """What is done to a day's visits before they are people's stays."""

    fills: pl.DataFrame = field(default_factory=lambda: _NO_FILLS)
    """Stays to add, where a silent device is still there."""
    ranks: pl.DataFrame = field(default_factory=lambda: _NO_RANKS)

    def __bool__(self) -> bool:
        return bool(self.fills.height or self.ranks.height)

    def same_as(self, other: "Corrections") -> bool:
        if not (self or other):
            return True
        return self.fills.equals(other.fills) and self.ranks.equals(other.ranks)


@dataclass(frozen=True, eq=False)
class Learned:
    """Areas, how long devices' silences last, and which devices move with their people."""

    areas: Areas
    silences: pl.DataFrame
    ranks: pl.DataFrame

    @classmethod
    def of(cls, days: Mapping[int, Evidence], settings: Settings) -> Self:
        """From the evidence of some days, in order."""
        areas = stated_areas(settings).completed(
            [(one.places, one.handoffs) for one in days.values() if one.handoffs]
        )
        silences = {number: one.silences for number, one in days.items()}
        devices = [one.devices for one in days.values() if one.devices is not None]
        return cls(
            areas,
            learn_silences(silences, areas),
            rank_devices(devices, areas),
        )

    def corrections(
        self, days: Mapping[int, Evidence], day: int, until: int | None = None
    ) -> Corrections:
        """For a `day`, by its evidence and the day before's. No fill passes local time `until`."""
        today, yesterday = days.get(day), days.get(day - 1)
        fills, ranks = _NO_FILLS, _NO_RANKS
        logs = [one.silences if one else None for one in (today, yesterday)]
        if self.silences.height and any(logs):
            stop = DAY if until is None else min(until - day * DAY, DAY)
            fills = still_there(logs[0], logs[1], self.silences, stop)
        if self.ranks.height:
            heard = [today.silences.devices["device"]] if today else []
            devices = pl.concat([fills["device"], *heard])
            ranks = self.ranks.filter(pl.col("device").is_in(devices.implode()))
        return Corrections(fills, ranks)


class Learner:
    """Keeps what it has lately learned, since each window is grouped and later scored."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._known: dict[tuple[tuple[int, int], ...], Learned] = {}

    def learn(self, days: Mapping[int, Evidence]) -> Learned:
        key = tuple((number, one.digest) for number, one in days.items())
        learned = self._known.pop(key, None) or Learned.of(days, self._settings)
        self._known[key] = learned
        size = 1 + len(learned.areas.area) + learned.silences.height + learned.ranks.height
        while len(self._known) > min(max(_ROWS_KEPT // size, 2), _WINDOWS_KEPT):
            del self._known[next(iter(self._known))]
        return learned
