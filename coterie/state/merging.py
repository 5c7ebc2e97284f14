"""The rules that settle facts, whatever their order."""

from dataclasses import dataclass

import polars as pl

from coterie import limits
from coterie.ids import ANONYMOUS, NOBODY
from coterie.state.layers import ASSOCIATIONS, SIGHTINGS, Layer
from coterie.state.roster import Roster

# Of two facts with one key, the strongest sighting wins; or the latest end, then the least place.
_PREFERENCE = {SIGHTINGS: {"rssi": True}, ASSOCIATIONS: {"end": True, "place": False}}


@dataclass(frozen=True)
class Merge:
    rows: pl.DataFrame
    """Settled and in order of time."""
    added: pl.DataFrame
    displaced: pl.DataFrame
    """Held rows that gave way to added ones."""
    crowded_out: int


def merge(layer: Layer, held: pl.DataFrame, arrived: pl.DataFrame, roster: Roster) -> Merge:
    """The union of settled `held` rows and any `arrived` ones."""
    order = {**dict.fromkeys(layer.key, False), **_PREFERENCE[layer], "new": False}
    both = pl.concat([held.with_columns(new=False), arrived.with_columns(new=True)])
    both = both.sort(list(order), descending=list(order.values()), nulls_last=True)
    changes = (pl.col(name).ne_missing(pl.col(name).shift()) for name in layer.key)
    wins, new = both.select(pl.any_horizontal(changes)).to_series(), both.drop_in_place("new")
    surplus = _surplus_strangers(both, wins, roster) if layer is SIGHTINGS else []
    if surplus:
        wins = wins.scatter(surplus, False)
    return Merge(
        both.filter(wins), both.filter(wins & new), both.filter(~wins & ~new), len(surplus)
    )


def _surplus_strangers(sightings: pl.DataFrame, wins: pl.Series, roster: Roster) -> list[int]:
    """Of the addresses in a scan that are on no roster, all but the strongest."""
    peer = pl.col("peer")
    strangers = sightings.with_row_index().filter(wins & (sightings["peer"] >= ANONYMOUS))
    if strangers.height <= limits.STRANGERS_IN_A_SCAN:
        return []
    strangers = strangers.filter(~peer.is_in(roster.table["device"].implode()))
    # Equally strong ones take turns from scan to scan, so that none is always left out.
    turn = (peer % 65_521).cast(pl.Int64) * (pl.col("time") % 65_519 + 1) % 65_521
    rank = pl.int_range(pl.len()).over("time", "user")
    ranked = strangers.sort("rssi", turn, peer, descending=True)
    return ranked.filter(rank >= limits.STRANGERS_IN_A_SCAN)["index"].to_list()


def record_count(layer: Layer, rows: pl.DataFrame) -> int:
    """Sightings or associations. A scan that saw no one is a fact, but neither of those."""
    return int((rows["peer"] != NOBODY).sum()) if layer is SIGHTINGS else rows.height
