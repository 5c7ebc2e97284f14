"""The API calls of each view, and the page's first draw, on a large simulated study."""

import statistics
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import click
import httpx

from coterie.analysis.queries import Results
from coterie.events.model import Events
from coterie.ids import Secret
from coterie.metrics import WorkerMetrics, new_registry
from coterie.registry.records import StoredRecords
from coterie.registry.studies import Studies
from coterie.state.facts import Facts
from coterie.state.ingest import StoreSink
from coterie.store.sqlite_store import SqliteStore
from coterie_replay.campus import Campus
from coterie_replay.simulator import Simulator
from coterie_stack.browser import DRAWN, chromium
from coterie_stack.process import free_port
from coterie_stack.services import Service
from coterie_workers.worker import Worker

SECRET = Secret("the secret of the benchmark")


def prepare(folder, users, hours):
    with closing(SqliteStore(folder / "coterie.sqlite")) as store:
        studies, registry = Studies(StoredRecords(store), SECRET), new_registry()
        study = studies.get("default")
        for _, records in zip(range(hours), Simulator(Campus(users, 28, 8)).hours(), strict=False):
            StoreSink(store).write({study: Facts.of(Events(records), SECRET)})
        worker = Worker(store, studies, WorkerMetrics(registry))
        while not Results(store, study).up_to_date_with():
            worker.round(threading.Event())
    for family in registry.collect():
        for sample in family.samples:
            if sample.name == "coterie_worker_job_seconds_sum":
                print(f"Workers, {sample.labels['task']}: {sample.value:.0f} s")


def milliseconds(action, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - start))
    return f"{statistics.median(times):.0f} | {max(times):.0f}"


@click.command(help=__doc__)
@click.option("--users", default=10_000)
@click.option("--hours", default=7 * 24 + 11)
def main(users, hours):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        prepare(folder, users, hours)
        variables = {"COTERIE_SECRET": SECRET.text}
        with Service(["up", "--data-dir", scratch], folder, free_port(), variables) as service:
            api = httpx.Client(base_url=f"{service.wait_until_ready().url}/api/", timeout=60)
            group = api.get("groups?limit=1").json()["groups"][0]
            user = f"users/{group['members'][0]}"
            paths = ["status", "studies", "groups", "groups/picture", "gatherings?limit=10"]
            paths += [f"groups/{group['id']}/profile", "history", "groups?day=2026-01-05"]
            paths += [
                "users?limit=25",
                f"{user}/profile",
                f"{user}/prediction",
                "predictions/scores",
            ]
            print("| Call | Median, ms | Slowest of 10 |\n|---|---|---|")
            for path in paths:
                timing = milliseconds(lambda at=path: api.get(at).raise_for_status(), 10)
                print(f"| `{path}` | {timing} |")
            with chromium() as browser:

                def first_draw():
                    with browser.new_page() as page:
                        page.goto(service.url)
                        page.wait_for_selector(f"{DRAWN} canvas")

                print(
                    f"| The first view, in a new browser context | {milliseconds(first_draw, 10)} |"
                )


main()
