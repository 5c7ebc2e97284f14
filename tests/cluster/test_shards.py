"""Deployments with another number of shards than the default."""

import httpx
from kafka import KafkaProducer

from coterie.events.json_lines import to_json_lines
from coterie.registry.study import Study
from coterie.state.memory import MemoryState
from deployments import Embedded, eventually, run
from samples import facts_of, simulated

RECORDS = simulated(60, 1)
LINES = to_json_lines(RECORDS).splitlines()
DIGEST = MemoryState.of([facts_of(RECORDS)], Study("default")).digest


def partitions(kafka):
    with kafka.admin() as admin:
        return [
            len(admin.describe_topics([topic])[0]["partitions"])
            for topic in (kafka.events, kafka.batches)
        ]


def test_two_agents_share_twenty_shards_and_the_backup_restores_into_three(deployment, tmp_path):
    kafka, variables = deployment.kafka, deployment.variables
    with kafka.admin() as admin:
        admin.create_topics(
            {
                name: {"num_partitions": 4, "replication_factor": 1}
                for name in (kafka.events, kafka.batches)
            }
        )
    first = deployment.service("stream", "--shards", "20").wait_until_ready()
    deployment.start("stream", "serve")
    refused = run("dead-letters", "list", "--shards", "40", variables=variables, status=1)
    assert "has 20 shards" in refused.stderr
    assert "coterie restore --shards 40" in refused.stderr
    assert partitions(kafka) == [20, 20]

    def assigned():
        group = f"{kafka.prefix}-stream"
        with kafka.admin() as admin:
            return len(admin.describe_groups([group])[group]["members"]) == 2

    eventually(assigned)
    producer = KafkaProducer(**kafka.client_settings())
    for number, line in enumerate(LINES[::2]):
        producer.send(kafka.events, line, partition=number % 20)
    producer.close()
    httpx.post(
        f"{deployment.url}/api/events",
        content=b"\n".join(LINES[1::2]),
        headers={"Content-Type": "application/x-ndjson"},
        timeout=60,
    ).raise_for_status()
    eventually(lambda: deployment.get("status")["digest"] == DIGEST)
    eventually(lambda: deployment.get("status")["lag"] == 0)
    assert max(one.partition for one in deployment.messages(kafka.batches)) >= 16
    for agent in (first, deployment.services["stream"]):
        assert "coterie_stream_batches_total 0.0" not in httpx.get(f"{agent.url}/metrics").text

    run("backup", tmp_path / "backup", "--redis", deployment.redis_url, variables=variables)
    run("restore", tmp_path / "backup", "--data-dir", tmp_path / "new", "--shards", "3")
    with Embedded(tmp_path / "new") as service:
        assert httpx.get(f"{service.url}/api/status").json()["digest"] == DIGEST
