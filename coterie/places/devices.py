"""Of a person's several devices, follows the one that moves with them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from coterie.coding import order_of
from coterie.durations import DAY
from coterie.numerics.arrays import Ints, run_starts
from coterie.places.areas import Areas
from coterie.places.stays import Stays

LEFT_BEHIND = 1
"""The rank of a device that is never followed. One of which nothing is known has 0."""
RANKS = pl.Schema({"device": pl.UInt64(), "person": pl.UInt64(), "rank": pl.Int64()})


def rank_devices(days: Sequence[pl.DataFrame], areas: Areas) -> pl.DataFrame:
    """RANKS in order of key: the more a device moves, the further below 0 it is.

    Each day has the `hours` of each `device` of a `person` at each `place`. A device moves as
    much as its day is spread over areas (the entropy), and one that moves less than half as much
    as its person's best is LEFT_BEHIND.
    """
    if not any(map(len, days)):
        return RANKS.to_frame()
    rows = pl.concat(one.with_columns(day=number) for number, one in enumerate(days))
    rows = rows.with_columns(areas.of_column(rows["place"]))
    hours, moves = pl.col("hours"), pl.col("moves")
    surprise = (hours.sum().over("device", "day") / hours).log()
    place = (-moves.rank("ordinal").cast(pl.Int64)).over("person")
    return (
        rows.group_by("device", "person", "day", "place")
        .agg(hours.sum())
        # Whole numbers, so that the order of summing decides no tie.
        .with_columns(moves=(hours * surprise * 10**6).cast(pl.Int64))
        .group_by("device", "person")
        .agg(moves.sum() // hours.sum())
        .sort("device")
        .select(
            "device",
            "person",
            rank=pl.when(2 * moves < moves.max().over("person")).then(LEFT_BEHIND).otherwise(place),
        )
        .cast(RANKS)
    )


def followed(stays: Stays, person: Ints, rank: Ints) -> Stays:
    """People's stays from their devices': in each piece, those of the lowest rank that has any.

    `person` and `rank` are by device. The pieces come in no order.
    """
    stays = stays.where(rank[stays.user] != LEFT_BEHIND)
    turn = np.argsort(np.argsort(rank, kind="stable"))[stays.user]
    cell = person[stays.user] * np.int64(DAY) + stays.time
    order = order_of(cell)
    first = run_starts(cell[order])
    best = np.repeat(np.minimum.reduceat(turn[order], first), np.diff(first, append=len(order)))
    chosen = stays.take(order[turn[order] == best])
    return chosen.renumbered(users=person)
