"""Shared visits as encounters, for the users and days that have no scans."""

import numpy as np
import polars as pl

from coterie.methods.arrays import Encounters, Ints

_PARTNERS = 8
_NIGHT_ENDS = 6 * 3600
_MIX = np.uint64(0x9E3779B97F4A7C15)


def shared_visits(
    stays: pl.DataFrame, scanners: Ints, interval: int, min_stay: float
) -> Encounters:
    """Pair up those at one place in one interval of a day, unless both scanned that day.

    `stays` has time (into the day), user, key, place and amount. In a crowd each user is paired
    with a few others, chosen anew each interval by `key`, so the result grows with the crowd and
    not with its square. Sharing a home counts once a day, or it would outweigh all else.
    """
    amount, own = pl.col("amount"), ("user", "place")
    night = amount.filter(pl.col("time") < _NIGHT_ENDS).sum().over(own)
    visits = (
        stays.filter(
            (night < _NIGHT_ENDS / 2) | (pl.col("time") // interval == _NIGHT_ENDS // 2 // interval)
        )
        .group_by("user", "key", "place", interval=pl.col("time") // interval)
        .agg(amount.sum())
        .filter(amount > min_stay)
    )
    shuffle = (
        visits["key"].to_numpy() ^ (visits["interval"].to_numpy().astype(np.uint64) * _MIX)
    ) * _MIX
    visits = visits.with_columns(shuffle=shuffle).sort("interval", "place", "shuffle")
    crowd = visits.select(pl.struct("interval", "place").rle_id()).to_series().to_numpy()
    first, size = np.searchsorted(crowd, crowd), np.bincount(crowd)[crowd]
    row, step = np.nonzero(np.arange(1, _PARTNERS + 1) <= size[:, None] // 2)
    user, scanned = visits["user"].to_numpy(), np.isin(visits["user"].to_numpy(), scanners)
    other = first[row] + (row - first[row] + step + 1) % size[row]
    row, other = (rows[~(scanned[row] & scanned[other])] for rows in (row, other))
    return Encounters(
        user[row], user[other], visits["interval"].to_numpy()[row], np.ones(len(row), int)
    )
