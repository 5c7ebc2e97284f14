"""The rules that settle facts, whatever their order."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from coterie import limits
from coterie.coding import Codes, order_of, sort_key, starts_of_runs
from coterie.ids import ANONYMOUS, NOBODY
from coterie.state.layers import SIGHTINGS, Layer
from coterie.state.roster import Roster


@dataclass(frozen=True)
class Merge:
    rows: pl.DataFrame
    """Settled and in order of time."""
    sources: Codes
    """Where each of them was: among the held rows, or counting on from those, the arrived."""
    is_new: NDArray[np.bool_]
    is_displaced: NDArray[np.bool_]
    """For each held row, whether it gave way to a new one."""
    crowded_out: int


def merge(layer: Layer, held: pl.DataFrame, arrived: pl.DataFrame, roster: Roster) -> Merge:
    """The union of settled `held` rows and any `arrived` ones."""
    both = pl.concat([held, arrived], rechunk=True)
    key = sort_key(both[name] for name in layer.key)
    order = order_of(key)
    wins = starts_of_runs(key[order])
    if not wins.all():
        tied = ~wins | np.append(~wins[1:], False)
        order[tied] = _best_first(layer, both, key, order[tied])
    sources = order[wins]
    rows = both[sources]
    if surplus := _surplus_strangers(rows, roster) if layer is SIGHTINGS else []:
        sources = np.delete(sources, surplus)
        rows = both[sources]
    is_new, is_displaced = sources >= held.height, np.ones(held.height, bool)
    is_displaced[sources[~is_new]] = False
    return Merge(rows, sources, is_new, is_displaced, len(surplus))


def _best_first(layer: Layer, rows: pl.DataFrame, key: Codes, tied: Codes) -> Codes:
    """The strongest sighting wins; or the latest end, then the least place. Or else the first."""
    rivals = rows[tied]
    merits = (
        [-rivals["rssi"].cast(int)] if layer is SIGHTINGS else [-rivals["end"], rivals["place"]]
    )
    return tied[order_of(sort_key([pl.Series(key[tied]), *merits]))]


def _surplus_strangers(sightings: pl.DataFrame, roster: Roster) -> list[int]:
    """Of the addresses in a scan that are on no roster, all but the strongest."""
    most, peer = limits.STRANGERS_IN_A_SCAN, pl.col("peer")
    bare = sightings["peer"].to_numpy() >= ANONYMOUS
    times, users = (sightings[name].to_numpy()[bare] for name in ("time", "user"))
    # In sorted rows, a scan with too many has two that lie this far apart.
    if not ((times[most:] == times[:-most]) & (users[most:] == users[:-most])).any():
        return []
    strangers = sightings.with_row_index().filter(bare)
    strangers = strangers.filter(~peer.is_in(roster.table["device"].implode()))
    # Equally strong ones take turns from scan to scan, so that none is always left out.
    turn = (peer % 65_521).cast(pl.Int64) * (pl.col("time") % 65_519 + 1) % 65_521
    rank = pl.int_range(pl.len()).over("time", "user")
    ranked = strangers.sort("rssi", turn, peer, descending=True)
    return ranked.filter(rank >= most)["index"].to_list()


def record_count(layer: Layer, rows: pl.DataFrame) -> int:
    """Sightings or associations. A scan that saw no one is a fact, but neither of those."""
    return int((rows["peer"] != NOBODY).sum()) if layer is SIGHTINGS else rows.height
