"""Who is who: turns the keys of devices into those of participants."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import polars as pl

from coterie.ids import NOBODY, keys_of
from coterie.localtime import ALWAYS, span_of_days
from coterie.registry.study import Study
from coterie.state.digest import digest_of
from coterie.state.layers import USERS

_COLUMNS = {"device": pl.String, "name": pl.String, "start": pl.Int64, "stop": pl.Int64}


@dataclass(frozen=True)
class Roster:
    """With an empty one, each device stands for itself and those who report take part."""

    table: pl.DataFrame
    digest: str

    @classmethod
    @lru_cache(maxsize=64)
    def of(cls, study: Study) -> Self:
        rows = [
            (
                own.device,
                own.participant,
                *span_of_days(own.first_day, own.last_day, study.settings.timezone),
            )
            for own in study.roster
        ]
        # A participant may also report, and be seen, under their own id.
        devices = {own.device for own in study.roster}
        rows += [
            (name, name, *ALWAYS) for name in {own.participant for own in study.roster} - devices
        ]
        table = pl.DataFrame(rows, _COLUMNS, orient="row").sort("start")
        table = table.with_columns(keys_of(table["device"]), participant=keys_of(table["name"]))
        return cls(table, digest_of(study.roster) if rows else "")

    def __bool__(self) -> bool:
        return bool(self.digest)

    def owners(self, rows: pl.DataFrame, column: str) -> pl.Series:
        """Whose each device was at its row's time, or NOBODY. `rows` are in order of time."""
        if not self:
            return rows[column]
        held = rows.select("time", device=column).join_asof(
            self.table, left_on="time", right_on="start", by="device", check_sortedness=False
        )
        owner = pl.when(pl.col("time") < pl.col("stop")).then("participant").otherwise(NOBODY)
        return held.select(owner.cast(pl.UInt64).alias(column)).to_series()

    def participants(self, reporters: pl.DataFrame) -> pl.DataFrame:
        """As the table of users. One who has never reported has no time."""
        if not self:
            return reporters
        time, devices = pl.col("time"), reporters.select("time", device="user")
        latest = pl.min_horizontal(time, pl.col("stop") - 1).filter(time >= pl.col("start")).max()
        joined = self.table.join(devices, on="device", how="left")
        return joined.group_by("name", user="participant").agg(latest).select(USERS.schema.names())
