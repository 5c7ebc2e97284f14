"""Who is who: turns the keys of devices into those of participants."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from coterie.ids import NOBODY, keys_of
from coterie.localtime import ALWAYS, span_of_days
from coterie.registry.study import Study
from coterie.state.digest import digest_of
from coterie.state.layers import USERS

_COLUMNS = {
    "device": pl.String,
    "name": pl.String,
    "start": pl.Int64,
    "stop": pl.Int64,
    "carried": pl.Boolean,
    "listed": pl.Boolean,
}
_MIX = np.uint64(0x9E3779B97F4A7C15)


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
                own.carried,
                True,
            )
            for own in study.roster
        ]
        # A participant may also report, and be seen, under their own id.
        devices = {own.device for own in study.roster}
        rows += [(name, name, *ALWAYS, False, False) for name in study.participants - devices]
        table = pl.DataFrame(rows, _COLUMNS, orient="row").sort("start")
        table = table.with_columns(keys_of(table["device"]), participant=keys_of(table["name"]))
        apart = pl.Series(table["device"].to_numpy() ^ table["participant"].to_numpy() * _MIX)
        is_only = pl.col("listed") & (pl.col("listed").sum().over("participant") == 1)
        table = table.with_columns(visitor=pl.when(is_only).then("participant").otherwise(apart))
        return cls(table, digest_of(["by device", study.roster]) if rows else "")

    def __bool__(self) -> bool:
        return bool(self.digest)

    def owners(self, rows: pl.DataFrame, column: str) -> pl.Series:
        """Whose each device was at its row's time, or NOBODY. `rows` are in order of time."""
        if not self:
            return rows[column]
        return self._holding(rows, column, "participant").alias(column)

    def visitors(self, associations: pl.DataFrame) -> pl.Series:
        """The key that each one's visits are kept under, or NOBODY. They are in order of time.

        A participant's only device has their key, and each of several has one of its own, so that
        a window can follow the one that moves. Beside a carried device the others have none.
        """
        if not self:
            return associations["user"]
        keys = self._holding(associations, "user", "visitor")
        if not self.table["carried"].any():
            return keys
        spans = self.table.filter("carried").select(
            "participant", "start", pl.col("stop").cum_max().over("participant")
        )
        owners = associations.select("time", participant=self.persons(keys.to_numpy()))
        carrying = owners.join_asof(
            spans, left_on="time", right_on="start", by="participant", check_sortedness=False
        )
        is_carried = self._holding(associations, "user", "carried") > 0
        return keys.set(
            (carrying["time"] < carrying["stop"]).fill_null(False) & ~is_carried, NOBODY
        )

    def persons(self, visitors: NDArray[np.uint64]) -> NDArray[np.uint64]:
        """The participant behind each of the `visitors`' keys. Any other key stays as it is."""
        keys, persons = self._by_visitor
        if not len(keys):
            return visitors
        at = np.minimum(np.searchsorted(keys, visitors), len(keys) - 1)
        return np.where(keys[at] == visitors, persons[at], visitors)

    @cached_property
    def _by_visitor(self) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
        table = self.table.sort("visitor")
        return table["visitor"].to_numpy(), table["participant"].to_numpy()

    def _holding(self, rows: pl.DataFrame, column: str, field: str) -> pl.Series:
        """A field of the table's row for each device at its own row's time, or NOBODY."""
        held = rows.select("time", device=column).join_asof(
            self.table.select("device", "start", "stop", field),
            left_on="time",
            right_on="start",
            by="device",
            check_sortedness=False,
        )
        own = pl.when(pl.col("time") < pl.col("stop")).then(pl.col(field).cast(pl.UInt64))
        return held.select(own.otherwise(NOBODY).cast(pl.UInt64)).to_series()

    def participants(self, reporters: pl.DataFrame) -> pl.DataFrame:
        """As the table of users. One who has never reported has no time."""
        if not self:
            return reporters
        time, devices = pl.col("time"), reporters.select("time", device="user")
        latest = pl.min_horizontal(time, pl.col("stop") - 1).filter(time >= pl.col("start")).max()
        joined = self.table.join(devices, on="device", how="left")
        return joined.group_by("name", user="participant").agg(latest).select(USERS.schema.names())


NO_ROSTER = Roster(pl.DataFrame(schema={"visitor": pl.UInt64, "participant": pl.UInt64}), "")
