"""From CSV files to acknowledged by Kafka, as whole processes."""

import subprocess
from contextlib import closing
from functools import partial

import polars as pl
from kafka import KafkaConsumer, TopicPartition

from costs import cost_of, cost_of_command, median, print_row
from coterie.formats.reading import Reading
from coterie_replay.campus import Campus
from coterie_replay.trace_files import write_trace
from coterie_stack.process import environment
from coterie_stack.services import COTERIE
from ingest_rows.rig import Rig, peer_command
from ingest_rows.traces import Trace, simulated_hours

_USERS, _DAYS, _SEED = 2000, 5, 7
_CAMPUS_USERS, _CAMPUS_DAYS = 10_000, 3


def rows(bench):
    write_trace(Campus(_USERS, _DAYS, _SEED), bench.folder / "trace")
    files = [bench.folder / "trace" / name for name in ("scans.csv", "associations.csv")]
    records = pl.concat(simulated_hours(_USERS, 0, 24 * _DAYS, _SEED))
    trace, ours, theirs = Trace.of([records]), [], []
    with Rig(bench) as rig, Rig(bench) as other:
        studies = [rig.new_study() for _ in range(bench.repeats)]
        for study in studies:
            replay = ["replay", *files, "--to", bench.kafka_url, "--study", study.name]
            ours.append(_cost(rig, [*COTERIE, *replay]))
            theirs.append(_cost(other, peer_command("confluent_replay", *files)))
        assert _message_count(other.kafka) == records.height * bench.repeats
        rig.service("stream")
        for study in studies:
            rig.wait_for_counts(study, trace.sizes)
            assert rig.state(study).digest == trace.digest
    path = f"Replay, {records.height / median(ours).wall:,.0f} rows/s"
    given = f"{records.height:,} simulated rows"
    print_row(path, given, median(ours), "confluent-kafka, a row a message", median(theirs), 3)


def over_http(bench):
    """Until the counts can be read, through `serve` and straight to Kafka."""
    write_trace(Campus(_CAMPUS_USERS, _CAMPUS_DAYS, _SEED), folder := bench.folder / "campus")
    trace = Trace.of(events.records for events in Reading([folder]))
    with Rig(bench) as rig:
        agent, costs = (
            rig.service("stream"),
            dict.fromkeys([rig.service("serve").url, bench.kafka_url]),
        )

        def replay(url, study):
            _cost(rig, [*COTERIE, "replay", folder, "--to", url, "--study", study.name])
            rig.wait_for_counts(study, trace.sizes)

        for url in costs:
            study = rig.new_study()
            costs[url] = cost_of(partial(replay, url, study), agent.child.pid)[1]
            assert rig.state(study).digest == trace.digest
    ours, theirs = costs.values()
    given = f"{_CAMPUS_USERS:,} simulated users, {_CAMPUS_DAYS} days"
    print_row("Replay over HTTP, until counted", given, ours, "Replay to Kafka", theirs, 0.5)


def _cost(rig, command):
    return cost_of_command(command, env=environment(rig.variables), stderr=subprocess.DEVNULL)[1]


def _message_count(kafka):
    with closing(KafkaConsumer(**kafka.client_settings())) as consumer:
        numbers = consumer.partitions_for_topic(kafka.events)
        return sum(
            consumer.end_offsets([TopicPartition(kafka.events, n) for n in numbers]).values()
        )
