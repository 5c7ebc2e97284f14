"""Finds those who send events that count in no result, because the roster does not have them."""

from difflib import get_close_matches

import polars as pl

from coterie.ids import NOBODY
from coterie.localtime import instant
from coterie.registry.marks import remembered
from coterie.registry.study import Study
from coterie.upkeep.health_records import OffRoster


def off_roster(study: Study, reports: pl.DataFrame, reporters: pl.DataFrame) -> pl.DataFrame:
    """The `name`, last `time` and number of `days` of each, the latest first.

    `reports` are from `Hearing`, and `reporters` is the state's table of devices.
    """
    own = reports.filter(pl.col("user") == NOBODY).group_by("device")
    rows = own.agg(pl.max("time"), days=pl.col("day").n_unique()).join(
        reporters.select("name", device="user"), on="device"
    )
    rows = rows.filter(remembered(rows["name"], study.erasures))
    return rows.select("name", "time", "days").sort("time", "name", descending=[True, False])


def explained(study: Study, rows: pl.DataFrame) -> list[OffRoster]:
    """Rows of `off_roster`, each with the id on the roster that it is nearest to."""
    known = {*study.participants, *(row.device for row in study.roster)}
    by_folded = {one.casefold(): one for one in sorted(known, reverse=True)}
    # Comparing spellings is slow, and among many codes some are always near.
    candidates = list(by_folded) if len(known) * rows.height <= 20_000 else []

    def nearest(name: str) -> str | None:
        folded = name.casefold()
        near = [folded] if folded in by_folded else get_close_matches(folded, candidates, 1, 0.8)
        return by_folded[near[0]] if near and name not in known else None

    return [
        OffRoster(name, instant(time), days, name in known, nearest(name))
        for name, time, days in rows.iter_rows()
    ]
