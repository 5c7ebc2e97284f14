"""Every metric, declared once. No user or place is ever a label."""

from collections.abc import Callable, Iterator

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)
from prometheus_client.metrics_core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

_JOB_BUCKETS = (0.01, 0.05, 0.25, 1, 5, 30, 120, 600)


def new_registry() -> CollectorRegistry:
    disable_created_metrics()  # type: ignore[no-untyped-call]
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    return registry


class StreamMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        self.batches = Counter(
            "coterie_stream_batches", "Batches taken from Kafka and committed.", registry=registry
        )
        self.fold_seconds = Histogram(
            "coterie_stream_fold_seconds",
            "Time to fold one shard's waiting batches into the store.",
            registry=registry,
        )
        self.lag = Gauge(
            "coterie_stream_lag_batches",
            "Batches on this agent's partitions that are not yet in the store.",
            registry=registry,
        )
        self.public_events = Counter(
            "coterie_stream_public_events",
            "Messages read from the public topic.",
            registry=registry,
        )
        self.dead_letters = Counter(
            "coterie_stream_dead_letters",
            "Messages sent to the dead-letter topic.",
            ["reason"],
            registry=registry,
        )


class WorkerMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        self.job_seconds = Histogram(
            "coterie_worker_job_seconds",
            "Time for one run of a grouping method or of prediction.",
            ["task"],
            buckets=_JOB_BUCKETS,
            registry=registry,
        )
        self.failures = Counter(
            "coterie_worker_failures",
            "Passes that ended in an error.",
            ["study"],
            registry=registry,
        )
        self.last_success = Gauge(
            "coterie_worker_last_success_timestamp_seconds",
            "When this worker last brought the study's results up to date.",
            ["study"],
            registry=registry,
        )


class LiveMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        self.step_seconds = Histogram(
            "coterie_live_step_seconds",
            "Time that the live lane took to bring a study's results up to date with its folds.",
            registry=registry,
        )
        self.load_seconds = Histogram(
            "coterie_live_load_seconds",
            "Time that the live lane took to read a study's window.",
            buckets=_JOB_BUCKETS,
            registry=registry,
        )
        self.failures = Counter(
            "coterie_live_failures",
            "Errors after which a study's live lane started over.",
            ["study"],
            registry=registry,
        )
        self.unannounced = Counter(
            "coterie_live_unannounced",
            "Live updates that Kafka did not take. The next one then holds everything.",
            ["study"],
            registry=registry,
        )


class ApiMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        self.events = Counter(
            "coterie_http_events",
            "Events posted, by whether they were accepted or rejected.",
            ["outcome"],
            registry=registry,
        )


class StudyGauges:
    """One scrape's figures from the store, which are exact whatever has restarted."""

    def __init__(self) -> None:
        self.store_up = _gauge("store_up", "Whether the store answered this scrape.")
        self.used = _gauge("store_used_bytes", "Bytes that the store holds.")
        self.room = _gauge("store_capacity_bytes", "Bytes that the store has room for.")
        self.received = _gauge("records_received", "Sightings and associations received.", "study")
        self.records = _gauge("records", "Those received, by outcome.", "study", "outcome")
        self.rejected = _gauge("records_rejected", "Those rejected, by reason.", "study", "reason")
        self.users = _gauge("users", "Users who have reported.", "study")
        self.refused = _gauge(
            "requests_refused", "Posts that were refused whole, by reason.", "study", "reason"
        )
        self.live = _gauge("study_live", "Whether silence is judged by the wall clock.", "study")
        self.reporting = _gauge(
            "users_reporting",
            "Users who are heard, silent, never_heard or ended in each stream.",
            *("study", "stream", "state"),
        )
        self.never_heard = _gauge("users_never_heard", "Users heard in no stream.", "study")
        self.last_heard = _gauge(
            "last_heard_timestamp_seconds",
            "The start of the hour in which anyone was last heard in a stream.",
            *("study", "stream"),
        )
        self.off_roster = _gauge(
            "off_roster_senders", "Ids that have sent events and are not on the roster.", "study"
        )
        self.clock = _gauge("clock_timestamp_seconds", "The study's clock.", "study")
        self.stray_clocks = _gauge(
            "stray_clocks", "Users with events on days far from the others'.", "study"
        )
        self.analysed = _gauge(
            "analysed_timestamp_seconds", "The clock of the latest results, or 0.", "study"
        )
        self.groups = _gauge("groups", "Groups at present.", "study", "method")
        self.predicted = _gauge("predicted_users", "Users with a prediction at present.", "study")
        self.accuracy = _gauge(
            "prediction_score_ratio",
            "Coverage and accuracy over the window's closed slots, `lead` slots ahead.",
            *("study", "model", "lead", "measure"),
        )


class StudyCollector(Collector):
    def __init__(self, fill: Callable[[StudyGauges], None]) -> None:
        self._fill = fill

    def collect(self) -> Iterator[Metric]:
        gauges = StudyGauges()
        self._fill(gauges)
        yield from vars(gauges).values()


def _gauge(name: str, description: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"coterie_{name}", description, labels=labels)
