"""`coterie analyze`, from the start of the process to its end."""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import chain, islice
from pathlib import Path

import polars as pl

from costs import cost_of_command, median, print_row
from coterie.durations import DAY
from coterie.evaluation.labels import read_labels
from coterie_replay.campus import Campus
from coterie_replay.trace_files import write_trace
from coterie_stack.process import free_port
from coterie_stack.services import COTERIE
from measures import ami, true_groups
from method_rows.repeating import check
from simulated_study import cache, simulated_hours

_K, _REPEATS = "5", 3
_USERS, _DAYS, _MANY_DAYS = 10_000, 3, 43
_SECRET = {"COTERIE_SECRET": "the secret of the benchmark"}
_PEERS = Path(__file__).parents[1] / "method_peers"


def analyze(data):
    [trace] = data.glob("reality-mining/*.bz2")
    _beside_scripts("`analyze`, `auto`", "Reality Mining", trace, None)
    _beside_scripts("`analyze`, ETCS", "Reality Mining", trace, None, _K)
    with tempfile.TemporaryDirectory() as folder:
        write_trace(Campus(_USERS, _DAYS, 11, stable=True), Path(folder))
        teams = list(read_labels(Path(folder, "truth.csv")).values())
        given = f"Scans of {_USERS:,} simulated users, {_DAYS} days"
        _beside_scripts("`analyze`, `auto`", given, Path(folder, "scans.csv"), teams)


def _beside_scripts(path, given, trace, teams, *k):
    """With k both sides run ETCS, and must agree. Without it the scripts run igraph's Leiden."""
    method = ["--method", "etcs-spectral", "--k", *k] if k else []
    commands = {"Coterie": [*COTERIE, "analyze", trace, "--json", *method]} | {
        name: [sys.executable, _PEERS / f"{name.lower()}_script.py", trace, *k]
        for name in ("pandas", "Polars")
    }
    runs = [{name: _run(own) for name, own in commands.items()} for _ in range(_REPEATS)]
    groups, ours = _groups(runs[0]["Coterie"][0]), median([run["Coterie"][1] for run in runs])
    for name in ("pandas", "Polars"):
        theirs = json.loads(runs[0][name][0])
        if teams:
            check(ami(groups, teams) >= ami(theirs, teams), "the script's groups are better")
            quality = f"AMI {ami(theirs, teams):.3f} against our {ami(groups, teams):.3f}"
        else:
            check(not k or ami(groups, theirs) > 0.9, "the groups differ")
            quality = f"AMI {ami(groups, theirs):.3f} with ours"
        peer = f"{name} and {'scikit-learn' if k else 'igraph'}, {quality}"
        print_row(path, given, ours, peer, median([run[name][1] for run in runs]), 2)


def long_trace():
    """A file of scans and one of associations for each day. The campus repeats after 35."""
    with tempfile.TemporaryDirectory(dir=cache()) as folder:
        hours, events = chain(simulated_hours(_USERS), simulated_hours(_USERS)), 0
        for day in range(_MANY_DAYS):
            records = pl.concat(islice(hours, 24))
            records = records.with_columns(pl.col("time") + day // 35 * 35 * DAY)
            scans, associations = records.filter("scan"), records.filter(~pl.col("scan"))
            scans.select("time", "user", "peer", "rssi").write_csv(f"{folder}/scans-{day}.csv")
            associations.select("time", "user", "place").write_csv(f"{folder}/places-{day}.csv")
            events += records.height
        output, cost = _run([*COTERIE, "analyze", folder, "--json"])
    score = ami(_groups(output), true_groups(Campus(_USERS, 35, 8, stable=True), "team"))
    check(score > 0.95, f"the teams are found with AMI {score:.3f}")
    given, target = f"{events:,} simulated rows", "4 GB" + ", **short**" * (cost.peak_mb > 4096)
    print(f"| `analyze`, AMI {score:.3f} | {given} | {cost} | | | | {target} |", flush=True)


def first_run(data):
    """With nothing compiled by Numba, and again."""
    trace = data / "sociopatterns/primaryschool.csv.gz"
    for name, seconds in (
        ("`analyze`", lambda folder: _run([*COTERIE, "analyze", trace], folder)[1].wall),
        ("`demo`, until its first groups", _first_groups),
    ):
        with tempfile.TemporaryDirectory() as folder:
            first, second = seconds(folder), seconds(folder)
        target = "3 s more" + ", **short**" * (first > second + 3)
        cells = f"{first:.1f} s | The second run | {second:.1f} s | | {target}"
        print(f"| {name} | With nothing compiled | {cells} |", flush=True)


def _first_groups(compiled):
    command, began = [*COTERIE, "demo", "--port", str(free_port())], time.perf_counter()
    options = {"env": _variables(compiled), "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as demo:
        check(any("groups by auto" in line for line in demo.stdout), "the demo gave no groups")
        seconds = time.perf_counter() - began
        demo.terminate()
        demo.communicate()
    return seconds


def _run(command, compiled=None):
    return cost_of_command(command, env=_variables(compiled), stderr=subprocess.DEVNULL)


def _variables(compiled):
    return os.environ | _SECRET | ({"NUMBA_CACHE_DIR": compiled} if compiled else {})


def _groups(output):
    return [group["members"] for group in json.loads(output)["groups"]]
