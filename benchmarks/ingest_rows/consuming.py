"""From a backlog in Kafka to counts that can be read from Redis."""

from dataclasses import replace
from functools import partial

import polars as pl

from costs import cost_of, median, print_row
from coterie.events.model import association_count, sighting_count
from coterie.ids import NOBODY, keys_of
from coterie.ingest.sink import align
from coterie.localtime import ALWAYS
from coterie.registry.study import Study
from coterie.state.layers import COUNTS
from coterie.state.memory import MemoryState
from ingest_rows.rig import SECRET, Rig, paused
from ingest_rows.traces import Trace, json_events, simulated

_USERS, _DAYS = 2000, 2
_CELL = {
    "kind": pl.String,
    "user": pl.String,
    "hour": pl.Int64,
    "peer": pl.String,
    "amount": pl.Int64,
}


def rows(bench):
    records = simulated(_USERS, 0, 24 * _DAYS)
    trace, events = Trace.of([records]), json_events(records)
    batches, given = _folding(bench, trace), f"{trace.size:,} simulated events"
    print(f"| Batches, {trace.size / batches.wall:,.0f} events/s | {given} | {batches} | | | | |")
    ours = _draining(bench, trace, events)
    path = f"Plain JSON, {len(events) / ours.wall:,.0f} messages/s"
    given += f" in {len(events):,} messages"
    print_row(path, given, ours, "Bytewax", _bytewax(bench, records, events), 3)
    print_row(path, given, ours, "Kafka Streams", _kafka_streams(bench, records, events), 3)
    with Rig(bench) as rig:
        reading = _counting(
            replace(bench, repeats=1), rig, rig.peer("kafka_python_reading"), events
        )
    print_row(path, given, ours, "kafka-python, only reading them", reading, 1)


def _repeated(bench, run):
    """The first run is not counted: it waits for the consumer to join, and warms it up."""
    return median([run() for _ in range(1 + bench.repeats)][1:])


def _backlog(process, publish, wait):
    with paused(process):
        publish()
    return cost_of(wait, process.child.pid)[1]


def _folding(bench, trace):
    def run():
        study = rig.new_study()
        publish = partial(rig.cluster.publisher.publish, rig.batches(study, trace.facts))
        cost = _backlog(agent, publish, partial(rig.wait_for_counts, study, trace.sizes))
        assert rig.state(study).digest == trace.digest
        return cost

    with Rig(bench) as rig:
        agent = rig.service("stream")
        return _repeated(bench, run)


def _draining(bench, trace, events):
    def run():
        rig.cluster.studies.delete("default")
        study = rig.cluster.studies.get("default")
        align(rig.store, study)
        wait = partial(rig.wait_for_counts, study, trace.sizes)
        cost = _backlog(agent, partial(rig.publish_json, events), wait)
        assert rig.state(study).digest == trace.digest
        return cost

    with Rig(bench) as rig:
        agent = rig.service("stream")
        return _repeated(bench, run)


def _counting(bench, rig, peer, events):
    def run():
        rig.redis.flushall()
        wait = partial(rig.wait_for_messages, len(events))
        return _backlog(peer, partial(rig.publish_json, events), wait)

    return _repeated(bench, run)


def _bytewax(bench, records, events):
    with Rig(bench) as rig:
        cost = _counting(bench, rig, rig.peer("bytewax_events"), events)
        keys, reading = list(set(rig.redis.scan_iter("*:*", 10_000))), rig.redis.pipeline()
        for key in keys:
            reading.hgetall(key)
        cells = [
            (kind, user, int(day) * 24 + int(hour), peer, int(amount))
            for key, fields in zip(keys, reading.execute(), strict=True)
            for kind, user, day in [key.decode().split(":")]
            for field, amount in fields.items()
            for hour, peer in [field.decode().split(":", 1)]
        ]
    _check(pl.DataFrame(cells, _CELL, orient="row"), records)
    return cost


def _kafka_streams(bench, records, events):
    with Rig(bench) as rig:
        cost = _counting(bench, rig, rig.java_peer("kafka-streams", "Counts"), events)
    cells = pl.read_csv(rig.folder / "cells.csv", has_header=False, schema=_CELL)
    # Its store is not emptied between runs.
    _check(cells.with_columns(pl.col("amount") / (1 + bench.repeats)), records)
    return cost


def _check(cells, records):
    """A peer's counts must equal Coterie's."""
    counts = cells.filter(kind="counts")
    assert cells.filter(kind="visits")["amount"].sum() == association_count(records)
    assert counts["amount"].sum() == sighting_count(records)
    keys = (keys_of(SECRET.pseudonymise(counts[name])) for name in ("user", "peer"))
    counts = counts.select((pl.col("hour") * 3600).alias("time"), *keys, "amount")
    assert counts.cast(COUNTS.schema).sort(COUNTS.key).equals(_expected_counts(records))


def _expected_counts(records):
    state = MemoryState.of(Trace.of([records]).facts, Study("expected"))
    return state.rows(COUNTS, *ALWAYS).filter(pl.col("peer") != NOBODY).sort(COUNTS.key)
