"""Time spent at places, gathered into slots.

`stays` has the columns time (local), user, place and amount (seconds). Users and places are
numbered in the order of their ids.
"""

import polars as pl

UNDEFINED = -1
"""The place of a slot in which no place holds enough of the time."""


def in_slots(stays: pl.DataFrame, slot: int) -> pl.DataFrame:
    """Add up stays by slot. The column `slot` counts slots from the epoch."""
    return stays.group_by("user", "place", slot=pl.col("time") // slot).agg(pl.col("amount").sum())


def slot_places(stays: pl.DataFrame, slot: int, min_share: float) -> pl.DataFrame:
    """Where each user spent most of each slot, if over `min_share` of it; ties to the least."""
    return (
        in_slots(stays, slot)
        .filter(pl.col("amount") > min_share * slot)
        .sort("slot", "user", "amount", "place", descending=[False, False, True, False])
        .unique(["slot", "user"], keep="first", maintain_order=True)
        .select("slot", "user", "place")
    )
