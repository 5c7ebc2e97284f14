"""Areas, learned silences and several devices, on simulated networks and on StudentLife.

`split` turns a trace of buildings into one of flapping antennas. It shares nothing with the
simulator's network: time is continuous, and there is no geometry.
"""

import warnings
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

import measures as m
from accuracy_rows.printing import table
from coterie import TraceWarning
from coterie.api import load
from coterie.durations import DAY
from coterie.evaluation.agreement import best_match
from coterie.views.areas import area_map, list_areas
from coterie_replay.campus import Campus
from coterie_replay.network import Network
from coterie_replay.simulator import Simulator

SEEDS = (11, 12)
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


def _dataset(log, **settings):
    with warnings.catch_warnings(action="ignore", category=TraceWarning):
        return load([log], settings)


def _log(campus):
    rows = pl.concat(m.stream_of(campus, False))
    return rows.select("time", "user", "place", pl.col("end").replace(0, None))


def _building(places):
    return places.str.replace(r"(#|/ap)\d+$", "")


def simulated(data):
    campuses = [Campus(100, 28, seed, stable=True) for seed in SEEDS]
    tidy = {campus.seed: _log(campus) for campus in campuses}

    def roaming(*network):
        return lambda seed: _log(Campus(100, 28, seed, stable=True, network=Network(*network)))

    def splitting(antennas, **options):
        return lambda seed: split(tidy[seed], antennas, seed, **options)

    def scores(make, campus):
        dataset = _dataset(log := make(campus.seed))
        teams, raw = m.true_groups(campus, "team"), _dataset(log, areas="places", max_silence="30m")
        f1 = best_match(m.found_in(dataset, "socialdbc"), m.true_groups(campus))[2]
        return m.ami(m.found_in(raw), teams), m.ami(m.found_in(dataset), teams), f1

    cases = {
        "Tidy": tidy.get,
        "Tidy, only changes": lambda seed: changes_only(tidy[seed]),
        **{f"Simulator, {count} antennas": roaming(count) for count in (2, 6, 12)},
        **{f"Simulator, 6, {kind}": roaming(6, kind) for kind in ("changes", "sessions", "use")},
        **{f"Split, {count}": splitting(count) for count in (2, 6, 12)},
        **{f"Split, 12, {kind}": splitting(12, style=kind) for kind in ("favourite", "corridor")},
        **{f"Split, {n}, 10% next door": splitting(n, overlap=0.1, dwell=300) for n in (2, 6)},
    }
    rows = (
        (name, *np.mean(list(map(partial(scores, make), campuses)), axis=0))
        for name, make in cases.items()
    )
    columns = ["Log", "Teams' AMI by raw places", "By areas", "SocialDBC's F1 by areas"]
    table("Simulated, 100 users, 28 days, no scans and no map", columns, rows)


def studentlife(data):
    tidy = m.studentlife(data).select("time", "user", "place")
    groups = m.found_in(whole := _dataset(tidy, **m.NEW_YORK))
    grouped = {name for group in groups for name in group}
    groups += [[name] for name in whole.window.names if name not in grouped]

    def row(name, log):
        dataset = _dataset(log, **m.NEW_YORK)
        places = area_map(list_areas(dataset.window))
        parts = places.group_by("area", building=_building(pl.col("place"))).agg(pl.sum("hours"))
        alone = parts.filter(pl.len().over("area") == 1)["hours"].sum()
        main = parts.group_by("area").agg(pl.max("hours"))["hours"].sum()
        shares = (part / parts["hours"].sum() for part in (alone, main))
        agreement = m.ami(m.found_in(dataset), groups)
        return name, parts["area"].n_unique(), *shares, agreement, _kept_ids(log)

    cases = {
        "As it is": lambda: tidy,
        "Split in 6": lambda: split(tidy, 6, SEEDS[0]),
        "Split in 6, 5% next door": lambda: split(tidy, 6, SEEDS[0], overlap=0.05),
    }
    columns = ["Log", "Areas", "Time in areas of one building", "In an area's main building"]
    columns += ["AMI with the tidy groups", "Time whose area keeps its id"]
    table("StudentLife", columns, (row(name, make()) for name, make in cases.items()))


def _kept_ids(log):
    """The share of the time at places whose area has the id that it had the day before."""
    dataset, kept, spent = _dataset(log, window=28, **m.NEW_YORK), 0, 0
    windows = map(dataset.window_ending_on, dataset.periods.days_with_data[1:])
    for before, window in pairwise(windows):
        places, hours = window.places, window.hours_by_place()
        kept += hours[np.equal(before.areas.of(places), window.areas.of(places))].sum()
        spent += hours.sum()
    return kept / spent


def laptops(data):
    def row(name, share, antennas):
        campus = Campus(60, 14, SEEDS[0], stable=True, network=Network(antennas, laptops=share))
        dataset = _dataset(_log(campus), roster=campus.roster())
        truth = pl.concat(Simulator(campus).positions()).rename({"area": "place"})
        true = _dataset(truth, max_silence="24h").window
        line = true.timeline(max(true.days))
        scored = pl.concat(dataset.scored(dataset.periods.days_with_data[7:14])).filter(lead=0)
        user = scored["user"].cast(pl.String).replace_strict(true.names, range(len(true.names)))
        slot = (scored["slot_start"] - min(true.days) * DAY) // line.slot
        actual = pl.Series(true.places).gather(line.places[user, slot])
        guess = scored["area/auto/first"].cast(pl.String)
        reported = (guess == scored["area/actual"].cast(pl.String)).fill_null(False).mean()
        places = area_map(list_areas(dataset.window)).sort("hours").unique("area", keep="last")
        building = guess.replace(places["area"], _building(places["place"]))
        return name, antennas, reported, (building == actual).fill_null(False).mean()

    devices = {"Phone alone": 0, "Phone and desk laptop": 1}
    rows = (row(*one, antennas) for antennas in (1, 6) for one in devices.items())
    columns = ["Devices", "Antennas", "Top 1 by area, as reported", "Against the true positions"]
    table("Simulated, 60 users, the second of two weeks", columns, rows)


TABLES = [simulated, studentlife, laptops]
