"""Follows a study's shards, and says what their folds changed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from coterie.live.people import Keys, positions
from coterie.registry.study import Study
from coterie.state.changes import Change, Gap
from coterie.state.derive import between_people
from coterie.state.digest import DayHashes, combined
from coterie.state.layers import COUNTS, LAYERS, SIGHTINGS, USERS, VISITS, Layer
from coterie.state.shard import Shard, shard_spaces
from coterie.state.stored import StoredState
from coterie.store import Store, Transaction, transact
from coterie.window.rolling import StaleStateError

_EMPTY = {layer: layer.empty() for layer in LAYERS}


@dataclass(frozen=True)
class News:
    """What some folds changed, of participants and not of their devices."""

    sightings: pl.DataFrame
    counts: pl.DataFrame
    visits: pl.DataFrame
    """Both are signed differences. The visits are as they are kept, by device."""
    reporters: pl.DataFrame
    """The rows of the state's users who may have reported."""
    gap: Gap | None
    """The range of time in which more has changed than the tables say."""


class _Look(NamedTuple):
    stamp: int
    hashes: dict[str, DayHashes]
    change: Change | Gap
    users: pl.DataFrame


class Feed:
    """`state` is as of the last poll. Raises StaleStateError while a shard lags the study."""

    def __init__(self, store: Store, study: Study) -> None:
        self._store, self._study, self._spaces = store, study, shard_spaces(study.shards)
        self._versions = [""] * study.shards
        self._stamps = [-1] * study.shards
        self._hashes: list[dict[str, DayHashes]] = [{}] * study.shards
        self._devices = USERS.empty()
        self.state = StoredState.read(store, study)
        self.poll(["?"] * study.shards)

    def poll(self, versions: Sequence[str]) -> News | None:
        """Look at the shards whose versions are new. None if the study has not changed."""
        looks = {}
        for shard, version in enumerate(versions):
            look = partial(self._look, self._stamps[shard])
            if version != self._versions[shard] and (
                found := transact(self._store, self._spaces[shard], look)
            ):
                looks[shard] = found
        self._versions[: len(versions)] = versions
        if not looks:
            return None
        for shard, one in looks.items():
            self._stamps[shard], self._hashes[shard] = one.stamp, one.hashes
        reported, roster = pl.concat(one.users for one in looks.values()), self.state.roster
        self._note(reported)
        self.state = replace(
            self.state,
            users=roster.participants(self._devices),
            hashes={
                layer.name: combined(own[layer.name] for own in self._hashes) for layer in LAYERS
            },
        )
        changes = [one.change for one in looks.values() if isinstance(one.change, Change)]
        gaps = [one.change for one in looks.values() if isinstance(one.change, Gap)]
        sightings = pl.concat([_EMPTY[SIGHTINGS], *(one.sightings for one in changes)])
        return News(
            between_people(sightings.sort("time"), roster) if roster else sightings,
            pl.concat([_EMPTY[COUNTS], *(one.counts for one in changes)]),
            pl.concat([_EMPTY[VISITS], *(one.visits for one in changes)]),
            roster.participants(reported).drop_nulls("time") if roster else reported,
            Gap(min(one.first for one in gaps), max(one.last for one in gaps)) if gaps else None,
        )

    def visits(self, start: int, stop: int, users: Keys | None) -> pl.DataFrame:
        """As they are kept: everyone's, or these participants' from the shards that have them."""
        if users is None:
            return self.state.kept_rows(VISITS, start, stop)
        devices, roster = users, self.state.roster
        if roster:
            own = roster.table.filter(pl.col("participant").is_in(pl.Series(users).implode()))
            devices, users = own["device"].to_numpy(), own["visitor"].to_numpy()
        read = partial(self._rows, VISITS, start, stop - 1, users)
        shards = np.unique(devices % np.uint64(len(self._spaces))).tolist()
        parts = [transact(self._store, self._spaces[shard], read) for shard in shards]
        return parts[0] if len(parts) == 1 else pl.concat([_EMPTY[VISITS], *parts]).sort("time")

    def _rows(
        self, layer: Layer, first: int, last: int, users: Keys, transaction: Transaction
    ) -> pl.DataFrame:
        return Shard(transaction, self._study).rows(layer, first, last, users)

    def _look(self, stamp: int, transaction: Transaction) -> _Look | None:
        shard = Shard(transaction, self._study)
        if shard.head.stamp == stamp:
            return None
        if not shard.head.reflects(self._study) or shard.head.old_writes:
            raise StaleStateError
        hashes = {layer.name: combined(shard.pages(layer).hashes()) for layer in LAYERS}
        change = shard.changes_since(stamp)
        users = change.users if isinstance(change, Change) else shard.users()
        return _Look(shard.head.stamp, hashes, change, users)

    def _note(self, reported: pl.DataFrame) -> None:
        """Bring the table of devices, which is in order of key, up to date with their times."""
        at = positions(self._devices["user"].to_numpy(), reported["user"].to_numpy())
        if (at < 0).any():
            both = pl.concat([self._devices, reported]).sort("user", "time")
            self._devices = both.unique("user", keep="last", maintain_order=True).rechunk()
        else:
            times = self._devices["time"].to_numpy().copy()
            np.maximum.at(times, at, reported["time"].to_numpy())
            self._devices = self._devices.with_columns(time=times)
