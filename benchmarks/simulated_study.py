"""A simulated campus in a SQLite store, and a worker on it."""

import atexit
import os
import shutil
import tempfile
import threading
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import lru_cache
from itertools import chain, islice
from multiprocessing import get_context
from pathlib import Path

import polars as pl

from coterie.events.model import Events
from coterie.ids import Secret
from coterie.ingest.sink import StoreSink
from coterie.metrics import WorkerMetrics, new_registry
from coterie.pipeline.executors import Processes
from coterie.registry.records import StoredRecords
from coterie.registry.studies import Studies
from coterie.results.queries import Results
from coterie.state.facts import Facts
from coterie.state.stored import StoredState
from coterie.store.sqlite_store import SqliteStore
from coterie_replay.campus import Campus
from coterie_replay.simulator import Simulator
from coterie_workers.worker import Worker

SECRET = Secret("the secret of the benchmark")
_RECORDS_A_WRITE = 2_000_000
_WORTH_KEEPING = range(1000, 50_000)


def simulated_hours(users, first=0):
    """From this hour on. Those of a large campus are kept in `cache`, unless it is too large."""
    while _hour_path(users, first).exists():
        yield pl.read_parquet(_hour_path(users, first))
        first += 1
    hours = Simulator(Campus(users, 35, 8, stable=True)).hours()
    for hour, records in enumerate(islice(hours, first, None) if first < 35 * 24 else (), first):
        if users in _WORTH_KEEPING:
            records.write_parquet(_hour_path(users, hour))
        yield records


def _hour_path(users, hour):
    return cache() / f"{users}-users-hour-{hour}.parquet"


@lru_cache
def cache():
    """The folder BENCH_CACHE keeps simulated inputs from one benchmark to the next."""
    if not os.environ.get("BENCH_CACHE"):
        os.environ["BENCH_CACHE"] = tempfile.mkdtemp()
        atexit.register(shutil.rmtree, os.environ["BENCH_CACHE"])
    return Path(os.environ["BENCH_CACHE"])


def ingested(users, weeks):
    """A store to copy, with the events until a Monday morning and no results.

    The hour that follows is kept too.
    """
    if not (path := cache() / f"{users}-users-{weeks}-weeks.sqlite").exists():
        with closing(SimulatedStudy(draft := path.with_suffix(".draft"))) as study:
            hours, count = simulated_hours(users), until_monday_morning(weeks)
            study.ingest(islice(hours, count))
        next(hours).write_parquet(_hour_path(users, count))
        draft.rename(path)
    return path


def analysed_path(users, weeks):
    return cache() / f"{users}-users-{weeks}-weeks-analysed.sqlite"


def analysed(users, weeks):
    """The same with its results."""
    if not (path := analysed_path(users, weeks)).exists():
        draft = Path(shutil.copy(ingested(users, weeks), path.with_suffix(".draft")))
        with closing(SimulatedStudy(draft)) as study:
            study.catch_up()
        draft.rename(path)
    return path


def until_monday_morning(weeks):
    """In hours. The campus is then at work, so that the present has gatherings and moves."""
    return weeks * 7 * 24 + 11


def warm_up(folder):
    """Load the libraries and the compiled code, which a worker does once in its life."""
    with closing(SimulatedStudy(folder / "warm-up.sqlite")) as small:
        small.ingest(islice(simulated_hours(60), 35))
        small.catch_up()


def apart(action, *arguments):
    """Run it in a new process, whose peak memory is then its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(action, *arguments).result()


class SimulatedStudy:
    def __init__(self, path, processes=None):
        self._processes, self._worker = processes, None
        self.store = SqliteStore(path)
        self._studies, self._registry = Studies(StoredRecords(self.store), SECRET), new_registry()
        self.study, self._metrics = self._studies.get("default"), WorkerMetrics(self._registry)
        self.results = Results(self.store, self.study)
        self.restart_worker()

    def ingest(self, hours):
        """Returns the number of records."""
        waiting, count = [], 0
        for records in chain(hours, [None]):
            if waiting and (records is None or sum(map(len, waiting)) >= _RECORDS_A_WRITE):
                facts = Facts.of(Events(pl.concat(waiting)), SECRET)
                StoreSink(self.store).write({self.study: facts})
                waiting, count = [], count + sum(map(len, waiting))
            waiting.append(records)
        return count

    def restart_worker(self):
        if self._worker:
            self._worker.close()
        self._worker = Worker(
            self.store, self._studies, self._metrics, pool=Processes(self._processes)
        )

    def catch_up(self):
        """Run the worker until every result, past and present, reflects the state."""
        digest = StoredState.read(self.store, self.study).digest
        busy = False
        while busy or self.results.up_to_date_with() != digest:
            busy = self._worker.round(threading.Event(), look=not busy)
            labels = {"study": self.study.name}
            failures = self._registry.get_sample_value("coterie_worker_failures_total", labels)
            if failures or not self._worker.healthy:
                raise RuntimeError("The worker failed.")

    def job_seconds(self):
        return Counter(
            {
                sample.labels["task"]: sample.value
                for family in self._registry.collect()
                for sample in family.samples
                if sample.name == "coterie_worker_job_seconds_sum"
            }
        )

    def close(self):
        self._worker.close()
        self.store.close()
