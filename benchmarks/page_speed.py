"""The page in Chromium: each view's drawing, an event's way to the screen, and ten tabs' cost.

The API has a process of its own, so that its CPU time is the tabs' alone. The live lane follows
the simulated campus's events, which arrive at their own pace. The settled lane is idle.
"""

import statistics
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

import click
import httpx
import polars as pl

from costs import cpu_seconds
from coterie.ingest.sink import StoreSink
from coterie.live.queries import Present
from coterie.metrics import LiveMetrics, new_registry
from coterie.registry.records import StoredRecords
from coterie.registry.studies import Studies
from coterie.store.sqlite_store import SqliteStore
from coterie_dashboard.app import create_app
from coterie_dashboard.backend import Backend
from coterie_dashboard.server import Address, serving
from coterie_stack.browser import DRAWN, chromium
from coterie_stack.process import free_port, listens
from coterie_workers.live import LiveLane
from live_rows.printing import print_figure
from simulated_study import SECRET, SimulatedStudy, simulated_hours

TABS = (
    "now",
    "now",
    "groups",
    "groups",
    "changes",
    "places",
    "people",
    "prediction",
    "health",
    "now",
)
# More than any true gathering has, so that the probe is on the first page of them.
_CROWD, _PROBES, _REPEATS = 160, 8, 3


def serve(path, port):
    store, stop = SqliteStore(path), threading.Event()
    backend = Backend(store, Studies(StoredRecords(store), SECRET), StoreSink(store), stop)
    with serving(create_app(backend, new_registry()), Address("127.0.0.1", port)):
        stop.wait()


@contextmanager
def api_on(path):
    process = get_context("spawn").Process(target=serve, args=(path, port := free_port()))
    process.start()
    try:
        while process.is_alive() and not listens(port):
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}", process.pid
    finally:
        process.kill()


@contextmanager
def arriving(study, records):
    """Yields what tells the campus's time."""
    done, first, began = threading.Event(), records["time"].min(), time.monotonic()

    def now():
        return first + int(time.monotonic() - began)

    def feed(fed=first):
        while not done.wait(0.5):
            due = records.filter(pl.col("time").is_between(fed, fed := now(), "left"))
            study.ingest([due] * bool(len(due)))

    (feeder := threading.Thread(target=feed)).start()
    try:
        yield now
    finally:
        done.set()
        feeder.join()


def drawn(page, url):
    """Seconds from a click to the whole view, in a tab that has not shown it before."""
    page.goto(f"{url.partition('#')[0]}#/manage")
    page.reload()
    page.wait_for_selector(f"{DRAWN} .drop")
    return page.evaluate(
        """(url) => new Promise((done) => {
            const [main, start] = [document.querySelector("main"), performance.now()];
            const look = () => main.ariaBusy === "false" && !main.querySelector(".drop, .loading")
                ? done((performance.now() - start) / 1000) : requestAnimationFrame(look);
            location.href = url;
            look();
        })""",
        url,
    )


def time_views(page, url, group, given):
    for view in (*dict.fromkeys(TABS), f"group?id={group.id}", f"person?id={group.members[0]}"):
        first, *later = (drawn(page, f"{url}/#/{view}") for _ in range(_REPEATS))
        figure = f"{statistics.median(later):.2f} s; the service's first time {first:.2f} s"
        name = f"Drawing `{view.partition('?')[0]}`"
        print_figure(name, given, figure, "under 1 s", statistics.median(later) < 1)


def time_events(page, url, now, given):
    page.goto(f"{url}/#/now")
    delays = []
    for number in range(_PROBES):
        stay = {"type": "association", "time": now(), "place": f"probe-{number}"}
        start = time.perf_counter()
        crowd = [stay | {"user": f"visitor-{at}"} for at in range(_CROWD)]
        httpx.post(f"{url}/api/events", json=crowd).raise_for_status()
        page.wait_for_function(
            "(place) => document.querySelector('main').textContent.includes(place)",
            arg=stay["place"],
        )
        delays.append(time.perf_counter() - start)
        # So that the probes fall at every moment between two pulses.
        time.sleep(1 + number / _PROBES)
    figure = f"median {statistics.median(delays):.2f} s, worst {max(delays):.2f} s"
    print_figure("From posting an event to the screen", given, figure, "2 s", max(delays) < 2)


def share_of_a_core(pid, seconds):
    before = cpu_seconds(pid)
    time.sleep(seconds)
    return (cpu_seconds(pid) - before) / seconds


@click.command(help=__doc__)
@click.option("--users", default=10_000)
@click.option("--days", default=3)
@click.option("--seconds", default=15, help="For which the tabs' cost is measured.")
def main(users, days, seconds):
    hours, given = simulated_hours(users), f"{users:,} users, {days} days"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "coterie.sqlite")
        with closing(study := SimulatedStudy(path)), api_on(path) as (url, pid):
            study.ingest(islice(hours, 24 * days + 11))
            study.catch_up()
            studies = Studies(StoredRecords(study.store), SECRET)
            lane = LiveLane(study.store, studies, LiveMetrics(new_registry()))
            with chromium() as browser, lane.running():
                page = browser.new_page()
                time_views(page, url, study.results.grouping("auto").groups[0], given)
                page.close()
                # Each has a context of its own, as if on another computer.
                tabs = [browser.new_page() for _ in TABS]
                for tab, view in zip(tabs, TABS, strict=True):
                    tab.goto(f"{url}/#/{view}")
                    tab.wait_for_selector(DRAWN)
                shares = {"no events": share_of_a_core(pid, seconds)}
                with arriving(study, next(hours)) as now:
                    while Present(study.results).gatherings()[1] != "live":
                        time.sleep(0.5)
                    shares["events arriving"] = share_of_a_core(pid, seconds)
                    time_events(tabs[0], url, now, given)
    for when, share in shares.items():
        print_figure(f"Ten tabs, {when}", given, f"{share:.1%} of a core", "5%", share < 0.05)


if __name__ == "__main__":
    main()
