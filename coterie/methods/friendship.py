"""Frequency, regularity and longevity of a pair's meetings (Nguyen et al. 2017, section 6.1).

`sightings` has the columns time, user and peer.
"""

import numpy as np
import polars as pl

from coterie.methods.arrays import Bools, Floats, Ints, Matrix, matrix, membership
from coterie.methods.ers import min_max, rates, symmetric

_GAP_TOLERANCE = 1.5
"""Sightings up to this many scan periods apart are one meeting."""


def scan_period(sightings: pl.DataFrame) -> int:
    """The shortest gap between a user's scans that is common. Missed scans make longer ones."""
    scans = sightings.select("user", "time").unique().sort("user", "time")
    gaps = (
        scans.select(pl.col("time").diff().over("user")).to_series().drop_nulls().sort().to_numpy()
    )
    if not len(gaps):
        return 1
    # Scans drift by seconds, so gaps within a fifth of each other count as alike.
    first, stop = np.searchsorted(gaps, gaps), np.searchsorted(gaps, 1.2 * gaps, "right")
    common = gaps[np.argmax(2 * (stop - first) >= (stop - first).max())]
    return round(float(np.median(gaps[(gaps >= common) & (gaps <= 1.4 * common)])))


def friendship(sightings: pl.DataFrame, active: Bools, period: int) -> dict[str, Matrix]:
    """Each measure for each pair, made symmetric and scaled to [0, 1]."""
    time, pair = pl.col("time"), ("user", "peer")
    begins = (time.diff() > _GAP_TOLERANCE * period).fill_null(True).cum_sum().over(pair)
    gap = (pl.col("start") - pl.col("end").shift()).drop_nulls()
    # Times are known only to a scan period, which bounds how regular a pair can be shown to be.
    variance = gap.var(ddof=0).clip(period**2 / 12)
    pairs = (
        sightings.sort(*pair, "time")
        .group_by(*pair, meeting=begins, maintain_order=True)
        .agg(start=time.min(), end=time.max(), count=pl.len())
        .group_by(pair)
        .agg(
            pl.col("count").sum(),
            regularity=pl.when(pl.len() > 2).then(gap.mean() / variance).otherwise(0),
            longevity=pl.col("count").mean() * period / 2,
        )
    )
    counts, regularity, longevity = (
        matrix(
            pairs["user"].to_numpy(),
            pairs["peer"].to_numpy(),
            pairs[name].to_numpy(),
            (len(active),) * 2,
        )
        for name in ("count", "regularity", "longevity")
    )
    measures = {
        "frequency": rates(counts, active),
        "regularity": regularity,
        "longevity": longevity,
    }
    return {name: min_max(symmetric(values)) for name, values in measures.items()}


def friendship_scores(measure: Matrix, members: Matrix) -> Floats:
    """The measure's mean over the pairs of each group, given as a row of its members."""
    sizes = members.sum(axis=1)
    return np.asarray((members @ measure).multiply(members).sum(axis=1) / (sizes * (sizes - 1)))


def friendship_score(measure: Matrix, groups: list[Ints]) -> float:
    """Its mean over the pairs inside any group."""
    pairs = np.array([len(group) * (len(group) - 1) for group in groups])
    return float(
        friendship_scores(measure, membership(groups, measure.shape[0]))
        @ pairs
        / max(pairs.sum(), 1)
    )
