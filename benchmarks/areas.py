"""What areas and learned silences cost: the CPU time of a settled pass and of a live step.

Each is beside that of raw places and a fixed silence, on a simulated campus on a Tuesday morning.
"""

import tempfile
import time
from contextlib import closing
from itertools import islice
from pathlib import Path
from statistics import median

import click
import polars as pl
from prometheus_client import CollectorRegistry

from accuracy_rows.printing import table
from coterie.metrics import LiveMetrics
from coterie.registry.records import StoredRecords
from coterie.registry.studies import Studies
from coterie.state.versions import StudyVersions
from coterie.store.sqlite_store import SqliteStore
from coterie_replay.campus import Campus
from coterie_replay.network import Network
from coterie_replay.simulator import Simulator
from coterie_workers.live_study import LiveStudy
from simulated_study import SECRET, SimulatedStudy, warm_up

RAW = {"areas": "places", "max_silence": "30m"}
PASSES, STEPS = 5, 40


def seconds(action, *arguments):
    began = time.process_time()
    action(*arguments)
    return time.process_time() - began


def measure(path, hours, settings):
    """Catching up, the median pass after ten more minutes, and one association's fold and step."""
    with closing(SqliteStore(path)) as store:
        Studies(StoredRecords(store), SECRET).ensure("default", settings)
    with closing(SimulatedStudy(path, processes=0)) as study:
        study.ingest(hours[:-1])
        catching_up, passes = seconds(study.catch_up), []
        *parts, last = hours[-1].iter_slices(-(-len(hours[-1]) // (PASSES + 1)))
        for part in parts:
            study.ingest([part])
            passes.append(seconds(study.catch_up))
        lane = LiveStudy(study.store, study.study, LiveMetrics(CollectorRegistry()), id, time.time)
        versions = StudyVersions(study.store, study.study.shards)

        def step(*records):
            study.ingest(records)
            lane.turn(versions.read(["default"])["default"])

        while not lane.following:
            step()
            time.sleep(0.05)
        steps = [seconds(step, one) for one in last.filter(~pl.col("scan"))[:STEPS].iter_slices(1)]
    return catching_up, median(passes), 1000 * median(steps)


@click.command(help=__doc__)
@click.option("--users", default=300, show_default=True)
@click.option("--weeks", default=1, show_default=True)
@click.option("--antennas", default=(1, 6), multiple=True, show_default=True)
def main(users, weeks, antennas):
    def rows(folder):
        for each in antennas:
            campus = Campus(users, 7 * weeks + 2, 8, stable=True, network=Network(each))
            hours = list(islice(Simulator(campus).hours(), (7 * weeks + 1) * 24 + 11))
            for name, settings in (("raw places", RAW), ("areas", {})):
                yield each, name, *measure(folder / f"{each} {name}.sqlite", hours, settings)

    with tempfile.TemporaryDirectory() as folder:
        warm_up(Path(folder))
        columns = ["Antennas a building", "By", "Catching up, s", "A pass, s", "One event, ms"]
        table(f"{users:,} simulated users", columns, rows(Path(folder)))


if __name__ == "__main__":
    main()
