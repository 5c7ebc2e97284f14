"""Facts: events with keys for ids."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl
from msgspec.structs import replace

from coterie.coding import coded, order_of, sort_key, starts_of_runs
from coterie.events.ledger import FORGOTTEN, SELF_SIGHTING, Ledger
from coterie.events.model import NO_RSSI, Events
from coterie.ids import NOBODY, Secret, keys_of
from coterie.localtime import ALWAYS
from coterie.registry.study import Erasure
from coterie.state.erasure import without
from coterie.state.frames import rows_at
from coterie.state.layers import ASSOCIATIONS, SIGHTINGS, USERS
from coterie.state.merging import record_count


@dataclass(frozen=True)
class Facts:
    """Sightings, associations and the users who reported them, ready to be folded."""

    sightings: pl.DataFrame = field(default_factory=SIGHTINGS.empty)
    associations: pl.DataFrame = field(default_factory=ASSOCIATIONS.empty)
    users: pl.DataFrame = field(default_factory=USERS.empty)
    ledger: Ledger = field(default_factory=Ledger)
    """What was ignored or rejected on the way here."""

    @classmethod
    def of(cls, events: Events, secret: Secret, erasures: Sequence[Erasure] = ()) -> Self:
        """This is the edge: no hardware address goes further."""
        records = events.records
        ids, codes = coded(pl.concat([records["user"], records["peer"]]))
        names = secret.pseudonymise(ids)
        keys, (own_ids, peer_ids) = keys_of(names).to_numpy(), np.split(codes, 2)
        users, peers = keys[own_ids], keys[peer_ids]
        of_self = peers == users
        peers[of_self] = NOBODY
        times, scan = records["time"].to_numpy(), records["scan"]
        rssi = np.where(peers == NOBODY, np.int8(NO_RSSI), records["rssi"].to_numpy())
        sightings = pl.DataFrame({"time": times, "user": users, "peer": peers, "rssi": rssi})
        associations = pl.DataFrame(
            {"time": times, "user": users, "place": records["place"], "end": records["end"]}
        ).filter(~scan)
        latest = np.full(len(ids), ALWAYS[0])
        np.maximum.at(latest, own_ids, times)
        reporters = pl.DataFrame({"time": latest, "user": keys, "name": names}).filter(
            latest > ALWAYS[0]
        )
        own = int(of_self.sum())
        facts = cls(
            sightings.filter(scan),
            associations.with_columns(secret.pseudonymise(associations["place"])),
            # Two spellings of one address are one user.
            reporters if names is ids else latest_by_user(reporters),
            Ledger(ignored={SELF_SIGHTING: own} if own else {}, rejected=events.rejected),
        )
        if names is ids or not erasures:
            return facts
        # An earlier format marked an address that it did not recognise under the key of its text.
        renamed = dict(zip(keys_of(ids), keys.tolist(), strict=True))
        return facts.without(
            [
                replace(one, key=renamed[one.key])
                for one in erasures
                if renamed.get(one.key, one.key) != one.key
            ]
        )

    def without(self, erasures: Sequence[Erasure]) -> Self:
        """The forgotten are left out, and counted as such."""
        sightings, associations = (
            without(rows, erasures) for rows in (self.sightings, self.associations)
        )
        gone = record_count(SIGHTINGS, self.sightings) - record_count(SIGHTINGS, sightings)
        gone += self.associations.height - associations.height
        users = without(self.users, [one for one in erasures if one.is_whole])
        return type(self)(
            sightings, associations, users, self.ledger + Ledger(ignored={FORGOTTEN: gone})
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            pl.concat([part.sightings for part in parts]),
            pl.concat([part.associations for part in parts]),
            latest_by_user(pl.concat([part.users for part in parts])),
            sum((part.ledger for part in parts), Ledger()),
        )

    def by_shard(self, shards: int) -> Iterator[tuple[int, Self]]:
        """Split by user. The ledger goes with the first part."""
        tables = [
            in_shards(rows, shards) for rows in (self.sightings, self.associations, self.users)
        ]
        for shard, ledger in self.ledgers(shards).items():
            sightings, associations, users = (
                rows.slice(edges[shard], edges[shard + 1] - edges[shard]) for rows, edges in tables
            )
            yield shard, type(self)(sightings, associations, users, ledger)

    def ledgers(self, shards: int) -> dict[int, Ledger]:
        """The shards that these facts go to, each with its part of the ledger."""
        reached = np.unique(self.users["user"].to_numpy() % shards).tolist()
        ledgers = dict.fromkeys(reached, Ledger())
        if self.ledger != Ledger():
            ledgers[min(reached, default=0)] = self.ledger
        return ledgers


def in_shards(rows: pl.DataFrame, shards: int) -> tuple[pl.DataFrame, list[int]]:
    """The rows by shard, and where each shard's begin and the last one's end."""
    numbers = (rows["user"].to_numpy() % shards).astype(np.min_scalar_type(shards))
    order = numbers.argsort(kind="stable")
    edges = np.searchsorted(numbers[order], np.arange(shards + 1, dtype=numbers.dtype))
    return rows[order], edges.tolist()


def latest_by_user(rows: pl.DataFrame) -> pl.DataFrame:
    """A table of users with one row each, the latest, in order of key."""
    order = order_of(sort_key([rows["user"], rows["time"]]))
    lasts = np.roll(starts_of_runs(rows["user"].to_numpy()[order]), -1)
    return rows_at(pl.DataFrame([rows[name] for name in USERS.schema]), order[lasts])
