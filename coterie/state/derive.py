"""ETC counts and visit sets from facts. Both are sums, so a change is added as a difference."""

from collections.abc import Iterator
from math import gcd
from typing import Self

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from coterie.coding import Codes, order_of, sort_key, starts_of_runs
from coterie.events.model import NO_END, NO_RSSI
from coterie.ids import NOBODY, STRANGER
from coterie.localtime import ALWAYS, local_seconds
from coterie.settings import Settings
from coterie.state.layers import COUNTS, Layer
from coterie.state.markers import LAPSED, NOWHERE, SESSION
from coterie.state.resuming import resumptions
from coterie.state.roster import Roster

# Every zone's offset is a multiple of this, so its grid is the same in local and in Unix time.
_QUARTER_HOUR = 900
USUAL_SILENCE = 1800
"""How long visits take an association with no end to last, unless the study says."""


class Rules(msgspec.Struct, frozen=True):
    """The settings that the derived layers depend on."""

    timezone: str
    interval: int
    slot: int
    """Visits are kept in slots of a quarter of an hour or less, which add up to longer ones."""
    max_silence: int
    min_rssi: int | None
    roster: str
    edition: int = 0
    """Of the derivation itself. Raising it makes stored counts and visits be derived again."""
    markers: bool = False
    """Whether the visits hold those of `coterie.state.markers`."""

    @classmethod
    def of(cls, settings: Settings, roster: str = "") -> Self:
        slot = gcd(settings.slot, _QUARTER_HOUR)
        return cls(
            settings.timezone,
            settings.interval,
            slot,
            settings.max_silence or USUAL_SILENCE,
            settings.min_rssi,
            roster,
            edition=1,
            markers=settings.max_silence is None,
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


def stay_ends(associations: pl.DataFrame, rules: Rules) -> Codes:
    """When each of the settled associations, in order of time, is over or interrupted.

    An association lasts until its end, or without one for the maximum silence, but gives way to
    the user's next.
    """
    times, users = associations["time"], associations["user"]
    order = order_of(sort_key([users]))
    followed = ~starts_of_runs(users.to_numpy()[order])[1:]
    following = np.full(len(order), ALWAYS[1])
    following[order[:-1][followed]] = times.to_numpy()[order[1:][followed]]
    own = associations.select(own_end(rules)).to_series().to_numpy()
    ends: Codes = np.minimum(own, following)
    return ends


def visits(associations: pl.DataFrame, rules: Rules, roster: Roster) -> pl.DataFrame:
    """Seconds in each slot, not yet summed, from settled associations in order of time."""
    first = slices(associations, stay_ends(associations, rules), rules, roster)
    return pl.concat([first, *resumed_visits(associations, rules, roster)])


def resumed_visits(associations: pl.DataFrame, rules: Rules, roster: Roster) -> list[pl.DataFrame]:
    """The visits of sessions that go on after an interruption, as one table or none."""
    stays = resumptions(associations)
    if stays is None:
        return []
    unmarked = msgspec.structs.replace(rules, markers=False)
    return [slices(stays, stays["end"].to_numpy(), unmarked, roster)]


def still_going(associations: pl.DataFrame, time: int, rules: Rules) -> pl.DataFrame:
    """Of associations before `time`: stays that may go on past it, and what interrupted them."""
    start, is_last = pl.col("time"), pl.col("user").is_last_distinct()
    last_move = start.filter(pl.col("end") == NO_END).max().over("user").fill_null(ALWAYS[0])
    going = (own_end(rules) > time) & (is_last | (start > last_move))
    return (
        associations.with_columns(going=going)
        .filter(pl.col("going").cum_max().over("user"))
        .drop("going")
    )


def slices(associations: pl.DataFrame, ends: Codes, rules: Rules, roster: Roster) -> pl.DataFrame:
    """Seconds in each slot, not yet summed, of stays whose `ends` are known."""
    times, step = associations["time"].to_numpy(), rules.slot
    users, places = roster.visitors(associations).to_numpy(), associations["place"]
    counted = places.is_not_null().to_numpy() & (ends > times) & (users != NOBODY)
    lengths = ((ends - 1) // step - times // step + 1) * counted
    stay = np.repeat(np.arange(len(times)), lengths)
    firsts = np.cumsum(lengths) - lengths
    starts = ((times // step - firsts)[stay] + np.arange(len(stay))) * step
    stops = np.minimum(ends[stay], starts + step)
    amounts, names = stops - np.maximum(times[stay], starts), places.gather(stay)
    closes = (stops == starts + step).astype(np.int8)
    for rows, at, amount, name in _markers(associations, ends, users != NOBODY, rules):
        stay, starts = np.append(stay, rows), np.append(starts, at - at % step)
        amounts, names = np.append(amounts, amount), names.append(name)
        closes = np.append(closes, np.zeros(len(rows), np.int8))
    pieces = {
        "time": starts,
        "user": users[stay],
        "place": names,
        "amount": amounts.astype(np.int32),
        "closes": closes,
    }
    return pl.DataFrame(pieces).with_columns(_start_of(step, rules))


def _markers(
    associations: pl.DataFrame, ends: Codes, wanted: NDArray[np.bool_], rules: Rules
) -> Iterator[tuple[Codes, Codes, Codes, pl.Series]]:
    """For each kind that occurs: the associations' rows, and its times, amounts and ids."""
    if not rules.markers:
        return
    times, stated, places = (associations[name] for name in ("time", "end", "place"))
    start, end, placed = times.to_numpy(), stated.to_numpy(), places.is_not_null().to_numpy()
    lapses = (end == NO_END) & (ends == start + rules.max_silence)
    if len(rows := np.flatnonzero(wanted & placed & lapses)):
        names = pl.Series([LAPSED]) + places.gather(rows)
        yield rows, ends[rows] - 1, (ends[rows] - 1) % rules.slot + 1, names
    for name, marked, amounts in (
        (NOWHERE, ~placed | (end == start) & (end != NO_END), rules.slot - start % rules.slot),
        (SESSION, placed & (end - start > rules.max_silence), end - start),
    ):
        if len(rows := np.flatnonzero(wanted & marked)):
            yield rows, start[rows], amounts[rows], pl.Series([name]).new_from_index(0, len(rows))


def summed(layer: Layer, *parts: pl.DataFrame) -> pl.DataFrame:
    """Add up the parts' amounts, in order of time and without the cells that come to nothing."""
    rows = pl.concat(parts, rechunk=True)
    key = sort_key(rows[name] for name in layer.key)
    order = order_of(key)
    # Rolled back by one, the starts of the cells are their ends.
    lasts = np.flatnonzero(np.roll(starts_of_runs(key[order]), -1))
    totals = {
        name: np.diff(rows[name].to_numpy()[order].cumsum()[lasts], prepend=0)
        for name in layer.schema
        if name not in layer.key
    }
    kept = np.logical_or.reduce([total != 0 for total in totals.values()])
    cells = pl.DataFrame([rows[name] for name in layer.key])[order[lasts[kept]]]
    return cells.hstack(
        [pl.Series(name, total[kept], layer.schema[name]) for name, total in totals.items()]
    )


def negated(amounts: pl.DataFrame) -> pl.DataFrame:
    """Counts or visits with their signs turned, to be taken out of a sum."""
    return amounts.with_columns(-pl.col("^(amount|closes)$"))


def _start_of(length: int, rules: Rules) -> pl.Expr:
    return (local_seconds(pl.col("time"), rules.timezone) // length * length).alias("time")
