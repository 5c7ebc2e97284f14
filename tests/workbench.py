"""A study with its worker, in this process."""

import threading
from collections import Counter

from coterie.ingest.sink import StoreSink
from coterie.metrics import WorkerMetrics, new_registry
from coterie.registry.records import StoredRecords
from coterie.registry.studies import Studies
from coterie.results.queries import Results
from coterie.state.stored import StoredState
from coterie_workers.worker import Worker
from samples import SECRET, facts_of


class Workbench:
    def __init__(self, store, name, **settings):
        self.store, self.studies, self.registry = (
            store,
            Studies(StoredRecords(store), SECRET),
            new_registry(),
        )
        self.study = self.studies.create(name, settings)
        self.metrics = WorkerMetrics(self.registry)
        self.worker = Worker(store, self.studies, self.metrics)

    def restart(self, **options):
        self.worker.close()
        self.worker = Worker(self.store, self.studies, self.metrics, **options)
        return self

    def feed(self, records):
        StoreSink(self.store).write({self.study: facts_of(records)})
        return self.work()

    def work(self, failures=0):
        # One look finds the data quiet, the next lets days expire, and so again.
        for _ in range(5):
            self._look()
        while self.studies.find(self.study.name) and not self._analysed():
            labels = {"study": self.study.name}
            assert (
                self.registry.get_sample_value("coterie_worker_failures_total", labels) or 0
            ) <= failures
            self._look()
        for _ in range(4):
            self._look()
        return self

    def _look(self):
        while self.worker.round(threading.Event()):
            pass

    def _analysed(self):
        study = self.studies.get(self.study.name)
        return (
            Results(self.store, study).up_to_date_with()
            == StoredState.read(self.store, study).digest
        )

    def jobs(self):
        """How often each job has run."""
        samples = (sample for family in self.registry.collect() for sample in family.samples)
        return Counter(
            {
                one.labels["task"]: one.value
                for one in samples
                if one.name == "coterie_worker_job_seconds_count"
            }
        )

    def groups(self, day=None, method="auto"):
        return Results(self.store, self.study).grouping(method, day)

    def results(self):
        results = Results(self.store, self.study)
        history = {
            method: {day: entry.outcome for day, entry in results.history(method).days.items()}
            for method in self.study.settings.methods
        }
        present = [self.groups(method=method).groups for method in history]
        return history, present, results.predictions().texts, results.scores()
