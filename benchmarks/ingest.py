"""Ingest on real Kafka and Redis: Coterie's agent beside a textbook Faust agent.

Each agent is one process, already running. The clock starts at the first publish of messages that
were encoded beforehand, and stops when every count can be read from Redis.
"""

import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import click
import polars as pl
import redis
from kafka import KafkaAdminClient

from coterie.events.model import Events, association_count, sighting_count
from coterie.ids import Secret
from coterie.state import batch
from coterie.state.facts import Facts
from coterie.state.memory import MemoryState
from coterie.state.stored import StoredState
from coterie.store.redis_store import RedisStore
from coterie_replay.campus import Campus
from coterie_replay.simulator import Simulator
from coterie_stack.process import Process, free_port
from coterie_stack.servers import kafka_server, redis_server
from coterie_stack.services import Service
from coterie_transport.cluster import open_cluster
from coterie_transport.connection import Kafka
from coterie_transport.publisher import Message

SECRET = Secret("the secret of the benchmark")
PATIENCE_SECONDS = 300


def timed(publish, done):
    start = time.perf_counter()
    publish()
    while not done():
        if time.perf_counter() - start > PATIENCE_SECONDS:
            raise TimeoutError("the agent did not finish")
        time.sleep(0.1)
    return time.perf_counter() - start


def coterie_rate(cluster, store, records, name):
    study = cluster.studies.create(name, {})
    facts = [Facts.of(Events(chunk), SECRET) for chunk in records.iter_slices(250_000)]
    messages = [
        Message(cluster.kafka.batches, shard, value)
        for chunk in facts
        for shard, value in batch.encode(study, chunk, SECRET.fingerprint)
    ]
    expected = MemoryState.of(facts, study).digest
    seconds = timed(
        lambda: cluster.publisher.publish(messages),
        lambda: StoredState.read(store, study).digest == expected,
    )
    distinct = StoredState.read(store, study).ledger.stored
    assert distinct == sighting_count(records) + association_count(records)
    return distinct / seconds


def textbook_rate(cluster, client, sightings):
    client.flushdb()
    lines = sightings.select("time", "user", "peer").write_ndjson().encode().splitlines()
    messages = [Message("textbook", at % 16, line) for at, line in enumerate(lines)]

    def increments():
        return client.info("commandstats").get("cmdstat_hincrby", {"calls": 0})["calls"]

    target = increments() + len(lines)
    seconds = timed(lambda: cluster.publisher.publish(messages), lambda: increments() >= target)
    counted = sum(int(n) for key in client.scan_iter("counts:*") for n in client.hvals(key))
    assert counted == len(lines)
    return counted / seconds


def report(name, events, rates):
    spread = f"{min(rates):,.0f} to {max(rates):,.0f}"
    print(f"| {name} | {events:,} | {statistics.median(rates):,.0f} | {spread} |")


@click.command(help=__doc__)
@click.option("--users", default=2000)
@click.option("--days", default=5)
@click.option("--repeats", default=3)
def main(users, days, repeats):
    records = pl.concat(Simulator(Campus(users, days, seed=7)).hours())
    sightings = records.drop_nulls("peer").head(30_000)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        kafka_port, redis_port = free_port(), free_port()
        for server in (kafka_server(folder, kafka_port), redis_server(folder, redis_port)):
            stack.enter_context(server).wait_until_ready()
        kafka, redis_url = f"kafka://127.0.0.1:{kafka_port}", f"redis://127.0.0.1:{redis_port}"
        cluster = stack.enter_context(open_cluster(Kafka.at(kafka), SECRET))
        print("| Agent | Distinct events | Median events/s | Range |\n|---|---|---|---|")

        variables = {
            "COTERIE_KAFKA": kafka,
            "COTERIE_REDIS": redis_url,
            "COTERIE_SECRET": SECRET.text,
        }
        with Service(["stream"], folder, free_port(), variables) as agent:
            agent.wait_until_ready()
            store = RedisStore(redis_url)
            rates = [coterie_rate(cluster, store, records, f"run{n}") for n in range(repeats)]
        report("Coterie", sighting_count(records) + association_count(records), rates)

        with closing(KafkaAdminClient(**cluster.kafka.client_settings())) as admin:
            admin.create_topics({"textbook": {"num_partitions": 16}}, wait_for_metadata=True)
        command = [
            sys.executable,
            str(Path(__file__).resolve().with_name("textbook_agent.py")),
            "worker",
        ]
        variables = {"KAFKA": kafka, "REDIS": f"{redis_url}/1"}
        with Process(command, folder / "textbook.log", lambda: True, variables):
            client = redis.Redis.from_url(variables["REDIS"])
            # Untimed: it waits until the agent has joined its group.
            textbook_rate(cluster, client, sightings.head(100))
            rates = [textbook_rate(cluster, client, sightings) for _ in range(repeats)]
        report("Textbook Faust", sightings.height, rates)


main()
