"""Writes a simulated trace and its truth to a folder."""

from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path

import msgspec
import polars as pl
from tqdm import tqdm

from coterie.events.model import NO_END, NO_RSSI
from coterie.outputs import Kind, check_outputs, replacing
from coterie_replay.campus import Campus
from coterie_replay.simulator import FIRST_DAY, Simulator

_OPENINGS = {
    "scans.csv": rb"time,user,peer,rssi\n\d+,u\d+,",
    "associations.csv": rb"time,user,place(,end)?\n\d+,u\d+[,-]",
    "truth.csv": rb"user,group\nu\d+,team-",
    "truth.json": rb'\{\s*"simulated": true',
}
_LISTS = {
    "truth.areas.csv": rb"place,area\ndorm-0",
    "roster.csv": rb"device,participant\nu\d+,u",
}


def write_trace(campus: Campus, folder: Path) -> None:
    """Write scans.csv, associations.csv, truth.json, and truth.csv with the last day's teams.

    Several antennas a building add truth.areas.csv, and laptops add roster.csv.

    Raises InputError if that would replace files which are not an earlier simulation's.
    """
    folder.mkdir(parents=True, exist_ok=True)
    simulator, network = Simulator(campus), campus.network
    lists = {"truth.areas.csv": simulator.places()} if network.antennas > 1 else {}
    lists |= {"roster.csv": pl.DataFrame(campus.roster())} if campus.laptops else {}
    _check_folder(folder, lists)
    ends = [pl.when(pl.col("end") != NO_END).then("end")] * (network.logging == "sessions")
    hours = tqdm(simulator.hours(), total=24 * campus.days, unit=" hours", disable=None)
    rssi = pl.when(pl.col("rssi") != NO_RSSI).then("rssi")
    with (
        replacing(folder / "scans.csv") as scans,
        replacing(folder / "associations.csv") as towers,
        replacing(folder / "truth.csv") as last_teams,
        replacing(folder / "truth.json") as truth,
    ):
        for hour, records in enumerate(hours):
            seen = records.filter("scan").select("time", "user", "peer", rssi)
            seen.write_csv(scans, include_header=hour == 0)
            placed = records.filter(~pl.col("scan")).select("time", "user", "place", *ends)
            placed.write_csv(towers, include_header=hour == 0)
        truth.write(msgspec.json.format(msgspec.json.encode(_truth(campus))))
        names, teams = campus.names, campus.on(campus.days - 1, "team")
        labels = sorted((names[user], team.id) for team in teams for user in team.members)
        pl.DataFrame(labels, ["user", "group"], orient="row").write_csv(last_teams)
    for name, rows in lists.items():
        with replacing(folder / name) as file:
            rows.write_csv(file)


def _check_folder(folder: Path, lists: Iterable[str]) -> None:
    openings = _OPENINGS | {name: _LISTS[name] for name in lists}
    kinds = {name: Kind("a simulated trace", opening) for name, opening in openings.items()}
    truth = folder / "truth.json"
    # A real trace can have the same columns and ids. Only the truth beside it tells them apart.
    if not (truth.is_file() and kinds["truth.json"].recognises(truth)):
        kinds = dict.fromkeys(kinds, kinds["truth.json"])
    check_outputs((folder / name, kind) for name, kind in kinds.items())


def _truth(campus: Campus) -> dict[str, object]:
    names = campus.names
    return {
        "simulated": True,
        "seed": campus.seed,
        "groups": [
            {
                "id": group.id,
                "kind": group.kind,
                "members": [names[user] for user in group.members],
                "place": group.place,
                "first_day": FIRST_DAY + timedelta(group.first_day),
                "last_day": FIRST_DAY
                + timedelta(campus.days - 1 if group.last_day is None else group.last_day),
            }
            for group in campus.groups
        ],
        "changes": [
            {**vars(change), "day": FIRST_DAY + timedelta(change.day)} for change in campus.changes
        ],
    }
