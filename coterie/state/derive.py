"""ETC counts and visit sets from facts. Both are sums, so a change is added as a difference."""

from math import gcd
from typing import Self

import msgspec
import polars as pl

from coterie.events.model import NO_END, NO_RSSI
from coterie.ids import NOBODY, STRANGER
from coterie.localtime import local_seconds
from coterie.settings import Settings
from coterie.state.layers import COUNTS, VISITS, Layer
from coterie.state.roster import Roster

# Every zone's offset is a multiple of this, so its grid is the same in local and in Unix time.
_QUARTER_HOUR = 900


class Rules(msgspec.Struct, frozen=True):
    """The settings that the derived layers depend on."""

    timezone: str
    interval: int
    slot: int
    """Visits are kept in slots of a quarter of an hour or less, which add up to longer ones."""
    max_silence: int
    min_rssi: int | None
    roster: str

    @classmethod
    def of(cls, settings: Settings, roster: str = "") -> Self:
        slot = gcd(settings.slot, _QUARTER_HOUR)
        return cls(
            settings.timezone,
            settings.interval,
            slot,
            settings.max_silence,
            settings.min_rssi,
            roster,
        )


def strong(rules: Rules) -> pl.Expr:
    """Whether a sighting counts. One with no reading does."""
    return (pl.col("rssi") >= (rules.min_rssi or NO_RSSI)) | (pl.col("rssi") == NO_RSSI)


def between_people(sightings: pl.DataFrame, roster: Roster) -> pl.DataFrame:
    """A sighting with a side that is off the roster is of a STRANGER. One's own is of NOBODY."""
    if not roster:
        return sightings
    user, peer = roster.owners(sightings, "user"), roster.owners(sightings, "peer")
    return sightings.with_columns(
        user,
        peer=pl.when((pl.col("peer") == NOBODY) | pl.lit((user == peer) & (user != NOBODY)))
        .then(NOBODY)
        .when((user == NOBODY) | (peer == NOBODY))
        .then(STRANGER)
        .otherwise(peer),
    ).cast(sightings.schema)


def counts(sightings: pl.DataFrame, rules: Rules, roster: Roster) -> pl.DataFrame:
    """One for each sighting, not yet summed. A weak one still shows that its user scanned."""
    peer = pl.when(strong(rules)).then("peer").otherwise(NOBODY)
    start = _start_of(rules.interval, rules)
    return (
        between_people(sightings, roster).select(start, "user", peer, amount=1).cast(COUNTS.schema)
    )


def own_end(rules: Rules) -> pl.Expr:
    """When an association ends, unless the user's next comes sooner."""
    end = pl.col("end")
    return pl.when(end == NO_END).then(pl.col("time") + rules.max_silence).otherwise(end)


def visits(associations: pl.DataFrame, rules: Rules, roster: Roster) -> pl.DataFrame:
    """Seconds in each slot, not yet summed, from settled associations in order of time.

    An association lasts until its end, or without one for the maximum silence, but never past
    the user's next.
    """
    time, end, step = pl.col("time"), pl.col("end"), rules.slot
    piece = pl.col("piece")
    return (
        associations.with_columns(
            end=pl.min_horizontal(own_end(rules), time.shift(-1).over("user"))
        )
        .with_columns(roster.owners(associations, "user"))
        .filter(pl.col("place").is_not_null(), end > time, pl.col("user") != NOBODY)
        .with_columns(piece=pl.int_ranges(time // step * step, end, step))
        .explode("piece")
        .with_columns(
            amount=pl.min_horizontal(end, piece + step) - pl.max_horizontal(time, piece),
            closes=end >= piece + step,
            time=piece,
        )
        .select(_start_of(rules.slot, rules), "user", "place", "amount", "closes")
        .cast(VISITS.schema)
    )


def summed(layer: Layer, *parts: pl.DataFrame) -> pl.DataFrame:
    """Add up the parts' amounts, in order of time and without the cells that come to nothing."""
    totals = pl.concat(parts).group_by(layer.key).sum().cast(layer.schema)
    return totals.filter(pl.any_horizontal(pl.exclude(layer.key) != 0)).sort(layer.key)


def negated(amounts: pl.DataFrame) -> pl.DataFrame:
    return amounts.with_columns(-pl.col("^(amount|closes)$"))


def _start_of(length: int, rules: Rules) -> pl.Expr:
    return (local_seconds(pl.col("time"), rules.timezone) // length * length).alias("time")
