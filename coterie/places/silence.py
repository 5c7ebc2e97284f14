"""Learns how long a device's silence means that it is still at its last place.

| A device that | is taken to stay for |
|---|---|
| repeats its place every few minutes | the usual half-hour: longer silence is no signal |
| logs only changes | as long as nearly all such devices' silences last |
| logs only when in use | as long as such devices are mostly found not to have left |
| logs sessions, and lost an end | as long as most long sessions last |

Each device has its own kind, and each kind one length, from LENGTHS.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from coterie.durations import DAY, HOUR
from coterie.numerics.arrays import Bools, Ints, run_starts
from coterie.places.areas import Areas
from coterie.places.stays import Stays

LENGTHS = np.array([HOUR // 2, HOUR, 2 * HOUR, 4 * HOUR, 8 * HOUR, 16 * HOUR, DAY])
SILENCES = pl.Schema({"device": pl.UInt64(), "kind": pl.String(), "silence": pl.Int64()})
_USUAL = int(LENGTHS[0])
_SHORT = 2 * HOUR
_ENOUGH = 20
_DEAF, _DEAF_HOURS = 0.002, 4


@dataclass(frozen=True, eq=False)
class Markers:
    """What a day's visits say beside the stays. See coterie.state.markers for the amounts."""

    lapsed: Stays
    nowhere: Stays
    sessions: Stays


@dataclass(frozen=True, eq=False)
class Silences:
    """How the devices logged on one day. Times are seconds into it."""

    devices: pl.DataFrame
    """Each `device`'s `seconds` of stays, its `unbroken` long stays and its long `sessions`.

    It was first heard at `stop`, at the place `next`, and at no other just then if `alone`.
    """
    gaps: pl.DataFrame
    """A `device`'s stay at a `place` ran out at `start`. The rest is as above, or null."""
    sessions: Ints
    """How many long sessions fit in each of LENGTHS, and in no shorter one."""

    @classmethod
    def of(
        cls,
        turns: Stays,
        markers: Markers,
        piece: int,
        keys: NDArray[np.uint64],
        places: pl.Series,
    ) -> Self:
        """From pieces that are `in_turn`. Their numbers are positions in `keys` and `places`."""
        lapsed, nowhere = markers.lapsed, markers.nowhere
        # Of a device that never fell silent, only its first piece is needed.
        starts, needed = run_starts(turns.user), np.zeros(len(keys), np.int32)
        needed[turns.user[starts]], needed[lapsed.user] = turns.time[starts], DAY
        some = turns.where(turns.time <= needed.take(turns.user))
        cells = np.concatenate([own.user * np.int64(DAY) + own.time for own in (some, nowhere)])
        order = np.argsort(cells, kind="stable")
        first = run_starts(cells[order])
        taken = np.add.reduceat(np.append(some.amount, nowhere.amount)[order], first)
        place = np.append(some.place, np.full(len(nowhere), len(places)))[order[first]]
        cell, alone = cells[order[first]], np.diff(first, append=len(order)) == 1
        device, names = cell // DAY, pl.concat([places, pl.Series([None], dtype=pl.String)])

        def heard(at: Ints, stop: Ints) -> dict[str, object]:
            return {"stop": stop, "next": names.gather(place[at]), "alone": alone[at]}

        # Time that is unaccounted for in a piece is taken to lie before the device was heard.
        free, start = np.maximum(piece - taken, 0), lapsed.time + np.minimum(lapsed.amount, piece)
        at = np.searchsorted(cell, lapsed.user * np.int64(DAY) + lapsed.time)
        at = np.minimum(at, len(cell) - 1)
        at_once = taken[at] > lapsed.amount
        later = np.minimum(at + ~at_once, len(cell) - 1)
        is_over = at_once | (later > at) & (device[later] == lapsed.user)
        stop = np.where(at_once, start, cell[later] % DAY) + free[later]
        ends = pl.DataFrame(heard(later, stop)).select(pl.when(pl.Series(is_over)).then(pl.all()))
        gaps = {"device": keys[lapsed.user], "place": places.gather(lapsed.place), "start": start}

        firsts = run_starts(device)
        full = turns.amount >= piece
        broken = np.flatnonzero(~(full & turns.continues(piece) & np.roll(full, 1)))
        unbroken = broken[np.diff(broken, append=len(turns)) * piece > _USUAL]
        tallies = {
            "seconds": np.bincount(turns.user, turns.amount, len(keys)),
            "unbroken": np.bincount(turns.user[unbroken], minlength=len(keys)),
            "sessions": np.bincount(markers.sessions.user, minlength=len(keys)),
        }
        devices = {name: own[device[firsts]].astype(np.int64) for name, own in tallies.items()}
        earliest = heard(firsts, cell[firsts] % DAY + free[firsts])
        return cls(
            pl.DataFrame({"device": keys[device[firsts]], **devices, **earliest}),
            pl.DataFrame(gaps).cast({"start": pl.Int64}).hstack(ends),
            _by_length(markers.sessions.amount),
        )

    def repeating(self) -> NDArray[np.uint64]:
        """The devices that logged one place twice running, or a long session."""
        gaps, devices = self.gaps, self.devices
        again = gaps["device"].filter(gaps["alone"] & (gaps["next"] == gaps["place"]))
        return np.append(again, devices["device"].filter(devices["unbroken"] > 0))


def learn_silences(days: Mapping[int, Silences], areas: Areas) -> pl.DataFrame:
    """The devices whose silence lasts longer than the usual, as SILENCES in order of key."""
    if sum(one.gaps.height for one in days.values()) < _ENOUGH:
        return SILENCES.to_frame()
    devices = pl.concat(one.devices.with_columns(day=number) for number, one in days.items())
    gaps = _across_midnight(days, devices)
    kinds, lengths = _kinds(devices, gaps), {}
    for (kind,), own in gaps.join(kinds, on="device").partition_by("kind", as_dict=True).items():
        if kind == "sessions":
            lengths[kind] = _holding(np.sum([one.sessions for one in days.values()], axis=0), 0.75)
        elif kind == "changes" and own["stop"].count() >= _ENOUGH:
            lengths[kind] = _holding(_by_length(own["length"].to_numpy()), 0.98)
        elif kind == "use":
            over = own.filter(pl.col("stop").is_not_null() | (pl.col("length") > DAY))
            same = areas.of_column(over["place"]) == areas.of_column(over["next"])
            since, length = (over["start"] - _USUAL).to_numpy(), over["length"].to_numpy()
            lengths[kind] = _not_left(
                length, same.fill_null(False).to_numpy(), _watched(since, length)
            )
    silence = pl.col("kind").replace_strict(lengths, default=_USUAL, return_dtype=pl.Int64)
    return kinds.with_columns(silence=silence).filter(pl.col("silence") > _USUAL).sort("device")


def still_there(
    today: Silences | None, yesterday: Silences | None, silences: pl.DataFrame, until: int
) -> pl.DataFrame:
    """The stays that fill a day's silences up to `until`: `device`, `place`, `start` and `stop`."""
    parts = [today.gaps] if today else []
    if yesterday:
        going = yesterday.gaps.filter(pl.col("stop").is_null())
        going = going.with_columns(pl.col("start") - DAY)
        if today:
            going = going.update(today.devices.select("device", "stop"), on="device")
        parts.append(going)
    runs_out = pl.col("start") - _USUAL + pl.col("silence")
    return (
        pl.concat(parts)
        .join(silences, on="device", maintain_order="left")
        .select(
            "device",
            "place",
            pl.col("start").clip(0),
            pl.min_horizontal("stop", runs_out, until),
        )
        .filter(pl.col("start") < pl.col("stop"))
    )


def _across_midnight(days: Mapping[int, Silences], devices: pl.DataFrame) -> pl.DataFrame:
    """All gaps, with the `length` of each from when its device was last heard."""
    gaps = pl.concat(one.gaps.with_columns(day=number) for number, one in days.items())
    tomorrow = devices.select("device", pl.col("day") - 1, pl.col("stop") + DAY, "next", "alone")
    going = gaps.filter(pl.col("stop").is_null()).update(tomorrow, on=["device", "day"])
    # One that is still going on is as likely past its middle as before it.
    known = pl.when((pl.col("day") + 1).is_in(list(days))).then(2 * DAY).otherwise(DAY)
    since = pl.col("start") - _USUAL
    length = (pl.col("stop") - since).fill_null(2 * (known - since))
    return pl.concat([gaps.drop_nulls("stop"), going]).with_columns(length=length)


def _kinds(devices: pl.DataFrame, gaps: pl.DataFrame) -> pl.DataFrame:
    again = pl.col("alone") & (pl.col("next") == pl.col("place"))
    short = pl.col("next").is_not_null() & pl.col("alone") & (pl.col("length") <= _SHORT)
    of_gaps = gaps.group_by("device").agg(
        lapses=pl.len(), again=again.sum(), short=short.sum(), same=(short & again).sum()
    )
    table = devices.group_by("device").agg(
        pl.col("seconds", "unbroken", "sessions").sum(), days=pl.len()
    )
    table = table.join(of_gaps, on="device", how="left").fill_null(0)
    repeats, chances = pl.col("same") + pl.col("unbroken"), pl.col("short") + pl.col("unbroken")
    # A device with few chances to repeat itself is taken to log as the others do.
    usual = (repeats.sum() / (chances.sum() + 1)).clip(0, 0.25)
    hours_a_lapse = pl.col("seconds") / HOUR / pl.col("lapses")
    is_sparse = hours_a_lapse < 1.25
    # Among many antennas, even a device that logs all the time seldom repeats one.
    rarely = pl.when(is_sparse).then(0.1).when(hours_a_lapse < 30).then(0.03)
    # One check-in a day, or the same place time after time, is no log of changes.
    moves = (pl.col("seconds") > 1.25 * _USUAL * pl.col("days")) & (
        2 * pl.col("again") < pl.col("lapses")
    )
    kind = (
        pl.when((pl.col("sessions") > 0) & (4 * pl.col("sessions") >= pl.col("lapses")))
        .then(pl.lit("sessions"))
        .when(moves & (repeats + 4 * usual <= rarely * (chances + 4)))
        .then(pl.lit("changes"))
        .when(is_sparse)
        .then(pl.lit("use"))
        .otherwise(pl.lit("steady"))
    )
    return table.select("device", kind=kind)


def _by_length(seconds: Ints) -> Ints:
    return np.bincount(np.searchsorted(LENGTHS[:-1], seconds), minlength=len(LENGTHS))


def _holding(counts: Ints, share: float) -> int:
    """The shortest of LENGTHS that this share of the counted fit in."""
    return int(LENGTHS[np.searchsorted(np.cumsum(counts), share * counts.sum())])


def _watched(since: Ints, lengths: Ints) -> Bools:
    """Whether each silence lies within the hours of the day at which such devices are heard."""
    hour = since // HOUR % 24
    is_deaf = np.bincount(hour, minlength=24) <= _DEAF * len(hour)
    deaf = np.cumsum(np.tile(is_deaf, 2))
    return np.asarray(deaf[hour + np.minimum(lengths // HOUR, 24)] - deaf[hour] < _DEAF_HOURS)


def _not_left(lengths: Ints, same: Bools, watched: Bools) -> int:
    """The longest of LENGTHS up to which two in three silent devices have not yet left.

    One that is next heard in another area is as likely to have left at any moment of its silence.
    One that is back after hours that are not `watched`, as at an office next morning, did not stay.
    """
    for length, longer in pairwise(LENGTHS):
        silent = lengths > length
        middle = (length + np.minimum(lengths[silent], longer)) / 2
        there = np.where(same[silent], 1, 1 - middle / lengths[silent]) * watched[silent]
        if len(there) < _ENOUGH or there.mean() < 2 / 3:
            return int(length)
    return DAY
