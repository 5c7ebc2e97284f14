"""Digests. A table's hash is the sum of its rows', so its layout in the store is no matter."""

from collections.abc import Iterable, Mapping
from hashlib import blake2b

import msgspec
import numpy as np
import polars as pl

from coterie.coding import starts_of_runs
from coterie.durations import DAY
from coterie.ids import keys_of
from coterie.state.layers import LAYERS

DayHashes = dict[int, int]
_MULTIPLIERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def day_hashes(rows: pl.DataFrame, length: int = DAY) -> DayHashes:
    """Hash each day, or other `length` of time, of a table that is in order of time."""
    if rows.is_empty():
        return {}
    # Polars has a row hash of its own, but does not keep it from one release to the next.
    hashes, shifted = np.ones(rows.height, np.uint64), np.empty(rows.height, np.uint64)
    for column in rows:
        if column.name in ("amount", "closes"):
            continue
        numbers = keys_of(column, are_places=True) if column.dtype == pl.String else column
        hashes += numbers.to_numpy().astype(np.uint64, copy=False)
        for multiplier in _MULTIPLIERS:
            hashes *= multiplier
            hashes ^= np.right_shift(hashes, np.uint64(29), out=shifted)
    # A participant's devices lie in several shards, so a cell in parts must hash as it does whole.
    if "amount" in rows:
        weights = rows["amount"].to_numpy().astype(np.uint64)
        if "closes" in rows:
            weights += rows["closes"].to_numpy().astype(np.uint64) << np.uint64(32)
        hashes *= weights
    days = rows["time"].to_numpy() // length
    starts = np.flatnonzero(starts_of_runs(days))
    return dict(zip(days[starts].tolist(), np.add.reduceat(hashes, starts).tolist(), strict=True))


def combined(parts: Iterable[DayHashes]) -> DayHashes:
    """The hashes of the parts' rows taken together, without the days whose amounts cancel out."""
    total: DayHashes = {}
    for part in parts:
        for day, value in part.items():
            total[day] = total.get(day, 0) + value
    return {day: own for day, value in total.items() if (own := value % 2**64)}


def state_digest(hashes: Mapping[str, DayHashes]) -> str:
    """One digest of all layers' day hashes."""
    return digest_of([sorted(hashes[layer.name].items()) for layer in LAYERS])


def digest_of(value: object) -> str:
    """A short hash of anything that JSON can hold."""
    return blake2b(msgspec.json.encode(value), digest_size=16).hexdigest()
