"""Facts: events with keys for ids."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

import polars as pl

from coterie.events.model import NO_RSSI, Events
from coterie.ids import NOBODY, Secret, keys_of
from coterie.state.layers import ASSOCIATIONS, SHARDS, SIGHTINGS, USERS
from coterie.state.ledger import SELF_SIGHTING, Ledger


@dataclass(frozen=True)
class Facts:
    sightings: pl.DataFrame = field(default_factory=SIGHTINGS.empty)
    associations: pl.DataFrame = field(default_factory=ASSOCIATIONS.empty)
    users: pl.DataFrame = field(default_factory=USERS.empty)
    ledger: Ledger = field(default_factory=Ledger)
    """What was ignored or rejected on the way here."""

    @classmethod
    def of(cls, events: Events, secret: Secret) -> Self:
        """This is the edge: no hardware address goes further."""
        records = events.records.with_columns(
            secret.pseudonymise(events.records[name]) for name in ("user", "peer", "place")
        )
        records = records.with_columns(
            keys_of(records["user"]), keys_of(records["peer"]), name="user"
        )
        of_self = pl.col("peer") == pl.col("user")
        own = records.select(of_self.sum()).item()
        if own:
            records = records.with_columns(
                peer=pl.when(of_self).then(NOBODY).otherwise("peer"),
            )
        sightings = records.filter("scan").with_columns(
            rssi=pl.when(pl.col("peer") == NOBODY).then(NO_RSSI).otherwise("rssi")
        )
        return cls(
            sightings.select(SIGHTINGS.schema.names()).cast(SIGHTINGS.schema),
            records.filter(~pl.col("scan")).select(ASSOCIATIONS.schema.names()),
            latest_by_user(records),
            Ledger(ignored={SELF_SIGHTING: own} if own else {}, rejected=events.rejected),
        )

    def by_shard(self) -> Iterator[tuple[int, Self]]:
        """Split by user. The ledger goes with the first part."""
        tables = [
            table.with_columns(shard=pl.col("user") % SHARDS).partition_by(
                "shard", as_dict=True, include_key=False
            )
            for table in (self.sightings, self.associations, self.users)
        ]
        ledger = self.ledger
        for shard in sorted(tables[2]) or ([(0,)] if ledger != Ledger() else []):
            sightings, associations, users = (
                table.get(shard, layer.empty())
                for table, layer in zip(tables, (SIGHTINGS, ASSOCIATIONS, USERS), strict=True)
            )
            yield shard[0], type(self)(sightings, associations, users, ledger)
            ledger = Ledger()


def latest_by_user(rows: pl.DataFrame) -> pl.DataFrame:
    latest = rows.group_by("user").agg(pl.col("time").max(), pl.col("name").first())
    return latest.select(USERS.schema.names())
