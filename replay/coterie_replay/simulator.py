"""What the phones of a simulated campus record: Bluetooth scans and tower associations."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import polars as pl

from coterie.durations import DAY, HOUR
from coterie.events.model import NO_END, NO_RSSI, RECORDS
from coterie.localtime import day_number
from coterie.numerics.arrays import Bools, Floats, Ints
from coterie_replay.campus import Campus, TrueGroup
from coterie_replay.network import Network, Roaming

FIRST_DAY = date(2026, 1, 5)
"""A Monday. The campus keeps UTC."""

_TICK = 300
_TICKS = DAY // _TICK
_TICKS_AN_HOUR = 3600 // _TICK
_USERS_PER_DORM, _USERS_PER_CANTEEN = 25, 150
_LOOKS_PER_SCAN = 4
_ABSENT, _PHONE_OFF, _MISSED_SCAN, _MISSED_DEVICE = 0.08, 0.03, 0.15, 0.2
_UNPLANNED_MEETING = 0.6
_PASSER_BY, _BYSTANDER, _FAR_TOWER = 0.03, 0.1, 0.02


class Simulator:
    """The same campus always gives the same records."""

    def __init__(self, campus: Campus) -> None:
        self._campus = campus
        users, random = campus.users, np.random.default_rng([campus.seed, 0])
        dorms = [f"dorm-{number}" for number in range(-(-users // _USERS_PER_DORM))]
        canteens = [f"canteen-{number}" for number in range(-(-users // _USERS_PER_CANTEEN))]
        places = list(dict.fromkeys([*dorms, *canteens, *(group.place for group in campus.groups)]))
        places += dict.fromkeys(
            _meeting_room(team) for team in campus.groups if team.kind == "team"
        )
        self._place_number = {place: number for number, place in enumerate(places)}
        self._places, self._names = pl.Series("place", places), pl.Series("user", campus.names)
        self._dorms, self._canteens = len(dorms), len(canteens)
        self._home = random.permutation(users) % len(dorms)
        # Phones do not scan in step.
        self._phase = random.integers(0, 60, users)

    def places(self) -> pl.DataFrame:
        """The true map: each `place`, and its building as the `area`."""
        return self._campus.network.places(self._places.to_list())

    def positions(self) -> Iterator[pl.DataFrame]:
        """For each day, the building (`area`) that each `user` is truly in from each `time` on."""
        for day in range(self._campus.days):
            where = self._whereabouts(day, self._random_of(day))
            tick, user = np.nonzero(np.diff(where, axis=0, prepend=-1))
            rows = self._rows(_start_of(day), tick, user)
            yield rows.with_columns(area=self._places[where[tick, user]])

    def hours(self) -> Iterator[pl.DataFrame]:
        """The records of each hour, in order of time. The scans do not depend on the network."""
        campus = self._campus
        devices = campus.users + len(campus.laptops)
        roaming = Roaming(campus.network, len(self._places), devices, campus.seed)
        for day in range(campus.days):
            random = self._random_of(day)
            where = self._whereabouts(day, random)
            switched_on = random.random(campus.users) >= _PHONE_OFF
            # A phone logs its tower on every move, and every quarter of an hour.
            logs = (np.diff(where, axis=0, prepend=-1) != 0) | (np.arange(_TICKS) % 3 == 0)[:, None]
            is_tidy = campus.network == Network()
            roamed = None if is_tidy else self._roamed(roaming, day, where, switched_on)
            for first in range(0, _TICKS, _TICKS_AN_HOUR):
                hour, start = slice(first, first + _TICKS_AN_HOUR), _start_of(day) + first * _TICK
                scans = self._scans(where[hour], switched_on, start, random)
                towers = self._associations(where[hour], logs[hour] & switched_on, start, random)
                if roamed is not None:
                    towers = roamed.filter(pl.col("time").is_between(start, start + HOUR, "left"))
                records = pl.concat([scans, towers], how="diagonal").with_columns(
                    pl.col("rssi").fill_null(NO_RSSI), pl.col("end").fill_null(NO_END)
                )
                yield (
                    records.select(RECORDS.names()).cast(RECORDS).sort("time", maintain_order=True)
                )

    def _random_of(self, day: int) -> np.random.Generator:
        return np.random.default_rng([self._campus.seed, 1, day])

    def _roamed(self, roaming: Roaming, day: int, where: Ints, switched_on: Bools) -> pl.DataFrame:
        """A day's associations of phones and laptops, as the campus's network logs them."""
        campus, desks = self._campus, self._home.copy()
        for team in campus.on(day, "team"):
            desks[team.members] = self._place_number[team.place]
        laptops = len(campus.laptops)
        log = roaming.day(
            np.hstack([where, np.tile(desks[:laptops], (_TICKS, 1))]),
            np.append(switched_on, np.ones(laptops, bool)),
            np.append(self._phase, self._phase[:laptops] + 60),
        )
        return log.select(
            pl.col("time") + _start_of(day),
            pl.when(pl.col("end") != NO_END).then(pl.col("end") + _start_of(day)),
            user=pl.Series([*campus.names, *campus.laptops]).gather(log["device"]),
            place=self.places()["place"].gather(log["place"]),
            scan=False,
        )

    def _whereabouts(self, day: int, random: np.random.Generator) -> Ints:
        """The place of each user, a row for each tick."""
        users, minute = self._campus.users, np.arange(_TICKS)[:, None] * (_TICK // 60)
        where = np.tile(self._home.astype(np.int32), (_TICKS, 1))

        def go(people: Ints, place: str, start: float | Floats, end: float | Floats) -> None:
            there = (minute >= start) & (minute < end)
            where[:, people] = np.where(there, self._place_number[place], where[:, people])

        meeting = [group for group in self._campus.on(day) if day % 7 in group.weekdays]
        # Teams come first, so that a lecture or a coffee takes people out of the office.
        for group in sorted(meeting, key=lambda group: group.kind != "team"):
            present = group.members[random.random(len(group.members)) >= _ABSENT]
            early, late = random.normal(0, 20 if group.kind == "team" else 0, (2, len(present)))
            go(present, group.place, group.start + early, group.end + late)
            if group.kind == "team" and random.random() < _UNPLANNED_MEETING:
                start = random.uniform(group.start, group.end - 120)
                go(present, _meeting_room(group), start, start + random.uniform(45, 120))
        lunch = random.uniform(705, 795, users)
        eating = (minute >= lunch) & (minute < lunch + 30) & (random.random(users) < 0.6)
        canteen = self._dorms + random.integers(0, self._canteens, users)
        return np.where(eating, canteen, where)

    def _scans(
        self, where: Ints, switched_on: Bools, start: int, random: np.random.Generator
    ) -> pl.DataFrame:
        """At home people are in their own rooms, and see no one."""
        tick, user = np.nonzero((where >= self._dorms) & switched_on)
        room = tick * len(self._places) + where[tick, user]
        order = np.argsort(room, kind="stable")
        tick, user, room = tick[order], user[order], room[order]
        first, stop = np.searchsorted(room, room), np.searchsorted(room, room, "right")
        scanning = np.flatnonzero(random.random(len(user)) >= _MISSED_SCAN)
        look = np.repeat(scanning, _LOOKS_PER_SCAN)
        look = look[random.random(len(look)) >= _MISSED_DEVICE]
        passing = scanning[random.random(len(scanning)) < _PASSER_BY]
        scan = np.concatenate([look, passing])
        peer = user[
            np.concatenate(
                [random.integers(first[look], stop[look]), random.choice(len(user), len(passing))]
            )
        ]
        scan, peer = np.divmod(np.unique(scan * len(self._names) + peer), len(self._names))
        scan, peer = scan[user[scan] != peer], peer[user[scan] != peer]
        crowded = scanning[random.random(len(scanning)) < _BYSTANDER]
        strangers = ["02:" + random.bytes(5).hex(":") for _ in crowded]
        empty = np.setdiff1d(scanning, np.concatenate([scan, crowded]))
        peers = pl.concat(
            [self._names[peer], pl.Series([*strangers, *[None] * len(empty)], dtype=pl.String)]
        )
        scan = np.concatenate([scan, crowded, empty])
        rssi = np.clip(random.normal(-70, 9, len(scan)), -100, -35).astype(np.int8)
        return self._rows(start, tick[scan], user[scan]).with_columns(
            scan=True, peer=peers, rssi=pl.when(peers.is_not_null()).then(pl.Series(rssi))
        )

    def _associations(
        self, where: Ints, logs: Bools, start: int, random: np.random.Generator
    ) -> pl.DataFrame:
        tick, user = np.nonzero(logs)
        strays = random.random(len(user)) < _FAR_TOWER
        tower = (where[tick, user] + strays * random.integers(1, 4, len(user))) % len(self._places)
        rows = self._rows(start, tick, user)
        return rows.with_columns(
            scan=False, place=self._places[tower], end=pl.lit(NO_END, pl.Int64)
        )

    def _rows(self, start: int, tick: Ints, user: Ints) -> pl.DataFrame:
        return pl.DataFrame(
            {"time": start + tick * _TICK + self._phase[user], "user": self._names[user]}
        )


def _start_of(day: int) -> int:
    return (day_number(FIRST_DAY) + day) * DAY


def _meeting_room(team: TrueGroup) -> str:
    return team.place.replace("office", "room")
