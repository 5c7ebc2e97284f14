"""One day's counts and visits in small arrays, and what is derived from the day alone."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from coterie.coding import coded
from coterie.durations import DAY, HOUR
from coterie.ids import NOBODY, keys_of
from coterie.numerics.arrays import Bools, Encounters, Floats, Ints
from coterie.places.areas import NO_AREAS, Areas
from coterie.places.company import shared_visits
from coterie.places.stays import PackedStays, Stays, closing_places, slot_places
from coterie.settings import Settings
from coterie.state.derive import Rules
from coterie.state.digest import day_hashes
from coterie.state.roster import NO_ROSTER, Roster
from coterie.window.learning import Corrections, Evidence
from coterie.window.visits import DeviceVisits, Keys

ABSENT = -1
"""The number of someone who is not among a window's users."""
# A young window is read in two ways: by all that it has learned, and by what it knew at dawn.
_VIEWS_KEPT = 2


def within_hours(local_time: Any, settings: Settings) -> Any:
    """Of an array or a Polars expression."""
    (opens, closes), hour = settings.hours, local_time % DAY // HOUR
    after, before = hour >= opens, hour < closes
    return after & before if opens < closes else after | before


def numbered(values: pl.Series, known: pl.Series) -> Ints:
    """Each value's position in `known`, or ABSENT."""
    if values.is_empty() or known.is_empty():
        return np.full(len(values), ABSENT, np.int32)
    numbers = pl.Series(np.arange(len(known), dtype=np.int32))
    return values.replace_strict(known, numbers, default=ABSENT, return_dtype=pl.Int32).to_numpy()


class Day:
    """Users and places have the day's own numbers, so nothing here depends on the other days.

    What a window learns from all its days comes in through `corrected` and `by_area`.
    """

    def __init__(
        self,
        number: int,
        counts: pl.DataFrame,
        visits: pl.DataFrame,
        settings: Settings,
        roster: Roster = NO_ROSTER,
    ):
        """`visits` are as the state keeps them: by device, and with markers."""
        self.number, self.settings = number, settings
        names, place = coded(visits["place"])
        hashed = visits.with_columns(place=keys_of(names, are_places=True).to_numpy()[place])
        self.slot_hashes = day_hashes(hashed, settings.slot)
        self.hashes = day_hashes(counts).get(number, 0), sum(self.slot_hashes.values()) % 2**64
        columns = [counts["user"], counts["peer"], visits["user"]]
        if roster:
            columns.append(pl.Series(roster.persons(visits["user"].unique().to_numpy())))
        keys, numbers = coded(pl.concat(columns))
        self.keys = keys.to_numpy()
        """Of all users, peers and devices, in order."""
        user, peer, visitor, _ = np.split(
            numbers.astype(np.int32), np.cumsum([len(own) for own in columns[:3]])
        )

        time, real = self._into_day(counts), self.keys != NOBODY
        counted = within_hours(time, settings) & real[user]
        self.counts = Encounters(
            user[counted],
            peer[counted],
            (time[counted] // settings.interval).astype(np.int16),
            counts["amount"].to_numpy()[counted],
        )
        """Those in the hours that count."""
        self.scanned = self._marked(self.counts.user)
        self.sighted = self._marked(self.counts.user[real[self.counts.peer]])

        amount, closes = visits["amount"].to_numpy(), visits["closes"].to_numpy() > 0
        rows = Stays(number, visitor, place, self._into_day(visits), amount, closes)
        self._visits = own = DeviceVisits(rows, self.keys, names, roster, settings)
        self.places = own.places
        self._stays = self._heard = (
            own.stays if own.are_of_people else PackedStays(own.corrected(Corrections())[0])
        )
        self.reported = self.scanned | self._marked(self.counted_stays().user)
        self.involved = self.reported | self._marked(self.counts.peer)
        self._corrected: list[tuple[Corrections, Day]] = []
        self._by_area: list[tuple[Areas, list[str], Day]] = []

    @property
    def stays(self) -> Stays:
        """Those of all hours. They are unpacked anew each time."""
        return self._stays.unpacked()

    @property
    def visitors(self) -> Ints:
        """The users who have stays."""
        return self._stays.users

    @cached_property
    def evidence(self) -> Evidence | None:
        return self._visits.evidence(self.hashes[1])

    def corrected(self, corrections: Corrections) -> "Day":
        """With silences filled and devices chosen. Equal corrections give the same object."""
        if not corrections:
            return self
        for known, day in self._corrected:
            if known.same_as(corrections):
                return day
        stays, keys, places = self._visits.corrected(corrections)
        day = self._with(stays, places)
        day._widen(keys)
        day.involved = day.involved | day._marked(day.visitors)
        self._corrected = [(corrections, day), *self._corrected][:_VIEWS_KEPT]
        return day

    def by_area(self, areas: Areas) -> "Day":
        """With areas for places. The same areas of its own places give the same object."""
        if not areas.area or not len(self.places):
            return self
        for known, _, day in self._by_area:
            if known is areas:
                return day
        ids = areas.of(places := self.places.to_list())
        if ids == places:
            return self
        alike = [day for _, known, day in self._by_area if known == ids]
        day = alike[0] if alike else self._merged(pl.Series(ids))
        self._by_area = [(areas, ids, day), *self._by_area][:_VIEWS_KEPT]
        return day

    def counted_stays(self) -> Stays:
        return self._counted(self.stays)

    @cached_property
    def hours_reported(self) -> Ints:
        hours, stays = np.zeros((len(self.keys), 24), bool), self._counted(self._heard.unpacked())
        starts = self.counts.interval * np.int32(self.settings.interval)
        hours[self.counts.user, starts // HOUR] = hours[stays.user, stays.time // HOUR] = True
        return np.asarray(hours.sum(axis=1, dtype=np.int8))

    @cached_property
    def slots(self) -> tuple[Ints, Ints]:
        """For each of the visitors and each slot: its main place, and the place at its end."""
        settings, users = self.settings, len(self.visitors)
        row = np.zeros(len(self.keys), np.int32)
        row[self.visitors] = np.arange(users)
        stays = self.stays.renumbered(users=row)
        return (
            slot_places(stays, users, settings.slot, settings.min_share),
            closing_places(stays, users, settings.slot, Rules.of(settings).slot),
        )

    @cached_property
    def place_seconds(self) -> Floats:
        """The time that everyone spent at each of the places, in all hours."""
        stays = self.stays
        return np.bincount(stays.place, stays.amount, len(self.places))

    def _counted(self, stays: Stays) -> Stays:
        if self.settings.hours == (0, 24):
            return stays
        return stays.where(within_hours(stays.time, self.settings))

    def _merged(self, ids: pl.Series) -> "Day":
        areas = ids.unique().sort()
        return self._with(Stays.added(self.stays.renumbered(places=numbered(ids, areas))), areas)

    def _with(self, stays: Stays, places: pl.Series) -> "Day":
        day = copy(self)
        day._stays, day.places, day._corrected, day._by_area = PackedStays(stays), places, [], []
        for cached in ("slots", "place_seconds"):
            vars(day).pop(cached, None)
        return day

    def _widen(self, keys: Keys) -> None:
        """Make room for users who say nothing all day, and are still where they were yesterday."""
        if len(keys) == len(self.keys):
            return
        at, own = np.searchsorted(keys, self.keys).astype(np.int32), self.counts
        self.keys, self.counts = keys, replace(own, user=at[own.user], peer=at[own.peer])
        self._heard = PackedStays(self._heard.unpacked().renumbered(users=at))
        self.scanned, self.sighted, self.reported, self.involved = (
            self._marked(at[marks])
            for marks in (self.scanned, self.sighted, self.reported, self.involved)
        )
        vars(self).pop("hours_reported", None)

    def _into_day(self, rows: pl.DataFrame) -> Ints:
        return np.asarray(rows["time"].to_numpy() - self.number * DAY, np.int32)

    def _marked(self, users: Ints) -> Bools:
        marks = np.zeros(len(self.keys), bool)
        marks[users] = True
        return marks


@dataclass(frozen=True, eq=False)
class WindowDay:
    """A day, of a window's users only and with the window's numbers for them."""

    day: Day
    numbers: Ints
    """For each of the day's keys."""
    areas: Areas = NO_AREAS
    """Those in which visits are shared."""

    def by_area(self) -> "WindowDay":
        return replace(self, day=self.day.by_area(self.areas), areas=NO_AREAS)

    @property
    def identity(self) -> tuple[Day, bytes]:
        """The same in every window that has the same ones of the day's users."""
        return self.day, np.packbits((self.numbers != ABSENT) & self.day.involved).tobytes()

    def encounters(self) -> Encounters:
        return self._renumbered(self.day.counts)

    def company(self) -> Encounters:
        """Encounters and, for those who did not scan, shared visits."""
        day, settings = self.day, self.day.settings
        stays = day.by_area(self.areas).counted_stays()
        stays = stays.where(self.numbers[stays.user] != ABSENT)
        if day.scanned[stays.user].all():
            return self.encounters()
        least = settings.min_share * min(settings.slot, settings.interval)
        shared = shared_visits(stays, day.keys, day.scanned, settings.interval, least)
        both = zip(vars(day.counts).values(), vars(shared).values(), strict=True)
        return self._renumbered(Encounters(*map(np.concatenate, both)))

    def _renumbered(self, cells: Encounters) -> Encounters:
        user, peer = self.numbers[cells.user], self.numbers[cells.peer]
        kept = (user != ABSENT) & (peer != ABSENT)
        return Encounters(user[kept], peer[kept], cells.interval[kept], cells.count[kept])
