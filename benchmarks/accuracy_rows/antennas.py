"""Turns a trace with a place for each building into one with flapping antennas.

It shares nothing with the simulator's network: time is continuous, and there is no geometry.
"""

import numpy as np
import polars as pl

STYLES = ("even", "skewed", "favourite", "corridor")
_USUAL_SILENCE = 1800


def split(
    associations: pl.DataFrame,
    antennas: int,
    seed: int,
    *,
    style: str = "even",
    dwell: float | None = None,
    overlap: float = 0,
    diffuse: bool = False,
) -> pl.DataFrame:
    """From `time`, `user` and `place` to the same, with `building#number` for each place.

    Each record draws an antenna, as do further ones about every `dwell` seconds. All are as likely
    ("even"), or each is less likely than the last ("skewed"), or each user has a "favourite", or
    only a seat's own and its neighbours along a "corridor" are heard. A share, the `overlap`, goes
    to one antenna of the next building, or to any of them if it is `diffuse`.
    """
    random = np.random.default_rng(seed)
    rows = associations.select("time", "user", "place").sort("user", "time")
    buildings = rows["place"].drop_nulls().unique().sort().shuffle(seed)
    rows = rows.with_columns(visit=pl.struct("user", "place").rle_id())
    if dwell:
        length = (pl.col("time").shift(-1).over("user") - pl.col("time")).fill_null(0)
        length = rows.select(length.clip(0, _USUAL_SILENCE)).to_series().to_numpy()
        again = np.repeat(np.arange(len(rows)), random.poisson(length / dwell))
        later = (random.random(len(again)) * length[again]).astype(int)
        more = rows[again].with_columns(pl.col("time") + later).drop_nulls("place")
        rows = pl.concat([rows, more]).unique(["user", "time"], keep="first", maintain_order=True)
    size, user = len(rows), rows["user"].rank("dense").to_numpy()
    building = rows["place"].replace_strict(buildings, range(len(buildings)), default=0).to_numpy()
    antenna = random.integers(antennas, size=size)
    if style == "skewed":
        weights = 1 / np.arange(1, antennas + 1) ** 1.5
        antenna = random.choice(antennas, size, p=weights / weights.sum())
    elif style == "favourite":
        own = random.integers(antennas, size=(user.max() + 1, len(buildings)))[user, building]
        antenna = np.where(random.random(size) < 0.7, own, antenna)
    elif style == "corridor":
        seat = random.integers(antennas, size=size)[rows["visit"].to_numpy()]
        antenna = np.clip(seat + random.choice([-1, 0, 0, 1], size), 0, antennas - 1)
    strays = random.random(size) < overlap
    names = buildings.gather((building + strays) % len(buildings))
    place = names + "#" + pl.Series(np.where(strays & (not diffuse), 0, antenna)).cast(pl.String)
    placed = pl.when(pl.col("place").is_not_null()).then(place)
    return rows.select("time", "user", place=placed).sort("time", "user")


def changes_only(associations: pl.DataFrame) -> pl.DataFrame:
    """Without the records that repeat a user's place."""
    rows = associations.sort("time", "user")
    return rows.filter(pl.col("place").ne_missing(pl.col("place").shift().over("user")))
