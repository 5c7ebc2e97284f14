"""Keeps the forgotten out of facts."""

from collections.abc import Sequence

import polars as pl

from coterie.events.model import NO_RSSI
from coterie.ids import NOBODY
from coterie.registry.study import Erasure


def without(rows: pl.DataFrame, erasures: Sequence[Erasure]) -> pl.DataFrame:
    """Their own rows go. Where another saw them, all that stays is that the other scanned."""

    def erased(column: str) -> pl.Expr:
        whole = [one.key for one in erasures if one.is_whole]
        spans = (
            (pl.col(column) == pl.lit(one.key, pl.UInt64))
            & pl.col("time").is_between(one.start, one.stop - 1)
            for one in erasures
            if not one.is_whole
        )
        return pl.any_horizontal(
            pl.col(column).is_in(pl.Series(whole, dtype=pl.UInt64).implode()), *spans
        )

    if not erasures:
        return rows
    kept = rows.filter(~erased("user"))
    if "peer" not in rows.columns:
        return kept
    return kept.with_columns(
        pl.when(~erased("peer")).then("peer").otherwise(NOBODY),
        pl.when(~erased("peer")).then("rssi").otherwise(NO_RSSI),
    ).cast(rows.schema)
