"""The tables of a study's state. Users and peers are keys (see coterie.ids)."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray


def band_of(users: NDArray[np.uint64], bands: int) -> NDArray[np.int64]:
    """Which of so many equal ranges of keys each user is in. It does not depend on their shard."""
    return (users >> np.uint64(32)).astype(np.int64) * bands >> 32


@dataclass(frozen=True, eq=False)
class Layer:
    """One of the state's tables: its name in the store, its columns and its key."""

    name: str
    schema: pl.Schema
    key: tuple[str, ...]
    """No two rows of a settled table agree on all of these."""

    def empty(self) -> pl.DataFrame:
        return self.schema.to_frame()

    def __reduce__(self) -> str:
        """Pickled by name, since layers are told apart by identity."""
        return self.name.upper()


_TIME_AND_USER = {"time": pl.Int64(), "user": pl.UInt64()}

# Facts, in Unix time. A scan that saw no one is a sighting of NOBODY.
SIGHTINGS = Layer(
    "sightings",
    pl.Schema({**_TIME_AND_USER, "peer": pl.UInt64(), "rssi": pl.Int8()}),
    ("time", "user", "peer"),
)
ASSOCIATIONS = Layer(
    "associations",
    pl.Schema({**_TIME_AND_USER, "place": pl.String(), "end": pl.Int64()}),
    ("time", "user"),
)

# Derived, in local time: `time` is where the interval or the slot starts.
COUNTS = Layer(
    "counts",
    pl.Schema({**_TIME_AND_USER, "peer": pl.UInt64(), "amount": pl.Int32()}),
    ("time", "user", "peer"),
)
"""ETC counts: the amount is sightings."""
VISITS = Layer(
    "visits",
    pl.Schema({**_TIME_AND_USER, "place": pl.String(), "amount": pl.Int32(), "closes": pl.Int8()}),
    ("time", "user", "place"),
)
"""Visit sets: the amount is seconds at the place. `closes` is 1 if there at the slot's end.

As they are kept, the user is one of `Roster.visitors`, and some rows are `markers`.
"""

LAYERS = (SIGHTINGS, ASSOCIATIONS, COUNTS, VISITS)

USERS = Layer("users", pl.Schema({**_TIME_AND_USER, "name": pl.String()}), ("user",))
"""Those who report, each with the time of their latest event."""
