"""The rules that settle facts, whatever their order."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from coterie.coding import Codes, order_of, sort_key, starts_of_runs
from coterie.ids import NOBODY
from coterie.state.frames import rows_at, stacked
from coterie.state.layers import SIGHTINGS, Layer


@dataclass(frozen=True)
class Merge:
    """Held and arrived facts together, and what became of each."""

    rows: pl.DataFrame
    """Settled and in order of time."""
    sources: Codes
    """Where each of them was: among the held rows, or counting on from those, the arrived."""
    is_new: NDArray[np.bool_]
    is_displaced: NDArray[np.bool_]
    """For each held row, whether it gave way to a new one."""


def merge(layer: Layer, held: pl.DataFrame, arrived: pl.DataFrame) -> Merge:
    """The union of settled `held` rows and any `arrived` ones."""
    both = stacked(held, arrived)
    key = sort_key(both[name] for name in layer.key)
    order = order_of(key)
    wins = starts_of_runs(key[order])
    # Where no RSSI is known, as in most contact traces, the first of equal sightings is the best.
    if not wins.all() and not (layer is SIGHTINGS and both["rssi"].min() == both["rssi"].max()):
        tied = ~wins | np.append(~wins[1:], False)
        order[tied] = _best_first(layer, both, key, order[tied])
    sources = order[wins]
    is_new, is_displaced = sources >= held.height, np.ones(held.height, bool)
    is_displaced[sources[~is_new]] = False
    return Merge(rows_at(both, sources), sources, is_new, is_displaced)


def _best_first(layer: Layer, rows: pl.DataFrame, key: Codes, tied: Codes) -> Codes:
    """The strongest sighting wins; or the latest end, then the least place. Or else the first."""
    rivals = rows_at(rows, tied)
    merits = (
        [-rivals["rssi"].cast(int)] if layer is SIGHTINGS else [-rivals["end"], rivals["place"]]
    )
    return tied[order_of(sort_key([pl.Series(key[tied]), *merits]))]


def record_count(layer: Layer, rows: pl.DataFrame) -> int:
    """Sightings or associations. A scan that saw no one is a fact, but neither of those."""
    return (
        int(np.count_nonzero(rows["peer"].to_numpy() != NOBODY))
        if layer is SIGHTINGS
        else rows.height
    )
