"""Commands, Python calls, exports and API calls, on a small and a large study."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import chdir
from functools import partial
from pathlib import Path

import click
import httpx

from costs import cost_of, cost_of_command
from coterie_stack.process import free_port
from coterie_stack.services import COTERIE, Service

OFFLINE = (
    "--help",
    "inspect campus",
    "analyze campus",
    "analyze campus --report report.html",
    "evaluate groups campus --labels campus/truth.csv --method auto",
    "occupancy campus",
    "evaluate prediction campus --hours 9-18 --score-from 2026-01-07",
)
PYTHON = ("coterie.read('campus', window=2).history()",)
EXPORTS = (
    "events.jsonl",
    "memberships.csv",
    "similarities.parquet",
    "predictions.parquet",
    "graph.graphml",
)
OPERATING = (
    "status",
    "health",
    "report --out study.html",
    "study create other",
    "study set other --window 7",
    "study delete other --yes",
    "token create {user}",
    "backup backup --data-dir store",
    "restore backup --data-dir restored",
    "forget {user} --yes",
)
CALLS = (
    "status",
    "groups",
    "groups?day=2026-01-05",
    "groups/picture",
    "groups/{group}/profile",
    "history",
    "areas",
    "occupancy",
    "health",
    "changes",
    "gatherings",
    "users",
    "users/{user}/profile",
    "users/{user}/prediction",
    "predictions",
    "predictions?limit=100",
    "predictions/scores",
    "predictions/scored?day=2026-01-06",
    "../metrics",
)


def command(text, **names):
    _, cost = cost_of_command([*COTERIE, *text.format(**names).split()], stderr=subprocess.DEVNULL)
    return f"{cost.wall:.2f} s, {cost.peak_mb:,.0f} MB"


def repeated(action):
    times = []
    for _ in range(5):
        start = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - start))
    return f"{statistics.median(times):,.0f} ms; first {times[0]:,.0f}"


def download(api, file):
    with api.stream("GET", f"export/{file}") as response:
        return sum(map(len, response.raise_for_status().iter_bytes()))


def timings(users, days):
    yield "`simulate`", command(f"simulate --users {users} --days {days} --seed 8 --out campus")
    for text in OFFLINE:
        yield f"`{text.replace(' campus ', ' ').removesuffix(' campus')}`", command(text)
    for text in PYTHON:
        _, cost = cost_of_command([sys.executable, "-W", "ignore", "-c", f"import coterie; {text}"])
        yield f"`{text}`", f"{cost.wall:.2f} s, {cost.peak_mb:,.0f} MB"
    with Service(["up", "--data-dir", "store"], Path.cwd(), free_port(), {}) as service:
        os.environ["COTERIE_URL"] = service.wait_until_ready().url
        api, start = httpx.Client(base_url=f"{service.url}/api/", timeout=600), time.perf_counter()
        yield "`replay`, over HTTP", command("replay campus")
        while not api.get("status").json()["analysed"]:
            time.sleep(0.5)
        yield "From the start of that until `analysed`", f"{time.perf_counter() - start:.0f} s"
        group = api.get("groups?limit=1").json()["groups"][0]
        names = {"group": group["id"], "user": group["members"][0]}
        # So that each first call finds nothing in memory.
        service.stop()
        service.start().wait_until_ready()
        for path in CALLS:
            call = partial(lambda at: api.get(at).raise_for_status(), path.format(**names))
            yield f"GET `{path.removeprefix('..')}`", repeated(call)
        for file in EXPORTS:
            # So that each export's memory is its own.
            service.stop()
            service.start().wait_until_ready()
            _, cost = cost_of(partial(download, api, file), service.child.pid)
            yield f"Export of `{file}`", f"{cost.wall:.2f} s, {cost.peak_mb:,.0f} MB"
        for text in OPERATING:
            yield f"`{text.partition(' --')[0].removesuffix(' backup')}`", command(text, **names)


@click.command(help=__doc__)
@click.option("--users", "sizes", multiple=True, default=[100, 10_000])
@click.option("--days", default=3)
def main(sizes, days):
    os.environ["COTERIE_SECRET"] = "the secret of the benchmark"
    rows = defaultdict(list)
    for users in sizes:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for name, figure in timings(users, days):
                click.echo(f"{users:,} users, {name}: {figure}", err=True)
                rows[name].append(figure)
    print(
        "| | "
        + " | ".join(f"{users:,} users" for users in sizes)
        + " |\n|"
        + "---|" * (len(sizes) + 1)
    )
    for name, figures in rows.items():
        print(f"| {name} | {' | '.join(figures)} |")


main()
