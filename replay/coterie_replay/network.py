"""The campus's antennas, how devices are handed among them, and what the network logs of it."""

from dataclasses import dataclass
from math import ceil, sqrt
from typing import Literal, get_args

import numpy as np
import polars as pl

from coterie.durations import DAY, HOUR
from coterie.errors import InputError
from coterie.events.model import NO_END
from coterie.numerics.arrays import Bools, Floats, Ints

Logging = Literal["periodic", "changes", "use", "sessions"]

MOST_ANTENNAS = 64
_LOOKS_AROUND, _FADING = 0.4, 0.5
_NEXT_DOOR = 0.06
_IN_USE_AWAKE, _IN_USE_ASLEEP, _WAKING = 0.12, 0.01, 7 * HOUR
_LOST_END = 0.1
_HEARTBEAT = 900
_OFF = -1


@dataclass(frozen=True)
class Network:
    """The default is tidy: a place for each building, logged every quarter of an hour."""

    antennas: int = 1
    """In each building."""
    logging: Logging = "periodic"
    laptops: float = 0
    """The share of the users who also have a laptop, which stays on their desk."""

    def __post_init__(self) -> None:
        if not (1 <= self.antennas <= MOST_ANTENNAS and 0 <= self.laptops <= 1):
            raise InputError(f"Give 1 to {MOST_ANTENNAS} antennas, and laptops from 0 to 1.")
        if self.logging not in get_args(Logging):
            raise InputError(f"The kinds of logging are {', '.join(get_args(Logging))}.")

    def places(self, buildings: list[str]) -> pl.DataFrame:
        """Each antenna's `place`, and its building as the `area`."""
        ends = [f"/ap{number}" for number in range(self.antennas)] if self.antennas > 1 else [""]
        rows = [(building + end, building) for building in buildings for end in ends]
        return pl.DataFrame(rows, ["place", "area"], orient="row")


class Roaming:
    """Follows some devices through the days, one after another.

    A building's antennas stand on a grid, and the buildings along a street. A device now and then
    takes the antenna that is strongest at its seat, through fading, or one of the next building.
    """

    def __init__(self, network: Network, buildings: int, devices: int, seed: int) -> None:
        self._network, self._random = network, np.random.default_rng([seed, 2])
        self._across = ceil(sqrt(network.antennas))
        self._grid = np.array(np.divmod(np.arange(network.antennas), self._across))
        street = self._random.permutation(buildings)
        self._next_door = np.empty((2, buildings), int)
        self._next_door[:, street] = np.roll(street, 1), np.roll(street, -1)
        self._habit = self._random.random((2, devices))
        self._building, self._antenna = np.full(devices, _OFF), np.full(devices, _OFF)

    def day(self, where: Ints, switched_on: Bools, phase: Ints) -> pl.DataFrame:
        """The log of `time` and `end` in seconds into the day, and numbers of `device` and `place`.

        `where` has each device's building, with a row for each of the day's equal ticks.
        """
        tick, before = DAY // len(where), self._antenna
        antennas = np.array([self._handed(np.where(switched_on, row, _OFF)) for row in where])
        changes = np.diff(antennas, axis=0, prepend=before[None]) != 0
        clock, logging = np.arange(0, DAY, tick)[:, None], self._network.logging
        if logging == "use":
            chance = np.where(clock < _WAKING, _IN_USE_ASLEEP, _IN_USE_AWAKE)
            logged = self._random.random(where.shape) < chance
        else:
            # Sessions are renewed at midnight.
            again = {"periodic": clock % _HEARTBEAT == 0, "sessions": clock == 0}
            logged = changes | again.get(logging, False)
        device, at = np.nonzero((logged & switched_on).T)
        end = np.full(len(at), NO_END)
        if logging == "sessions":
            is_last = np.diff(device, append=-1) != 0
            end = np.where(is_last, DAY, np.roll(at, -1) * tick) + phase[device]
            end[self._random.random(len(end)) < _LOST_END] = NO_END
        time, place = at * tick + phase[device], antennas[at, device]
        return pl.DataFrame({"time": time, "end": end, "device": device, "place": place})

    def _handed(self, building: Ints) -> Ints:
        """Each device's antenna after one more tick."""
        random, size = self._random, self._network.antennas
        looks = (building != self._building) | (random.random(len(building)) < _LOOKS_AROUND)
        devices = np.flatnonzero(looks & (building != _OFF))
        own = building[devices]
        seat = self._seats(devices, own)
        distance = np.hypot(*(self._grid[:, None] - seat[:, :, None]))
        chosen = own * size + (random.gumbel(0, _FADING, distance.shape) - distance).argmax(axis=1)
        if size > 1:
            side = (2 * seat[1] > self._across - 1).astype(int)
            facing = self._next_door[side, own] * size + (1 - side) * (self._across - 1)
            chosen = np.where(random.random(len(own)) < _NEXT_DOOR, facing, chosen)
        self._building, self._antenna = building, np.where(building == _OFF, _OFF, self._antenna)
        self._antenna[devices] = chosen
        return self._antenna

    def _seats(self, devices: Ints, buildings: Ints) -> Floats:
        """Two rows of coordinates. Everyone has a seat of their own in each building."""
        scattered = (self._habit[:, devices] * (1000 + buildings)) % 1
        return np.asarray(scattered * self._grid.max(axis=1, keepdims=True))
