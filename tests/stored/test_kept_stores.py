"""What each earlier release stored opens whole, and can be added to. Never rewrite these files."""

import json
from functools import cache
from pathlib import Path
from zipfile import ZipFile

import httpx
import pytest
import redis

from coterie.sealing import FORMAT_VERSION
from coterie_transport.publisher import Message
from deployments import Embedded, eventually, run
from samples import member_sets
from stored.study import LATER, LATER_SIZE, NAME, SIZE

VERSIONS = range(1, FORMAT_VERSION + 1)


@cache
def kept(version):
    return ZipFile(Path(__file__).with_name(f"format-{version}.zip"))


def read(version, name):
    return json.loads(kept(version).read(name))


def holds(now, then):
    """Later releases may answer with more fields."""
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def ask(service, path):
    return httpx.get(httpx.URL(f"{service.url}/api/{path}").copy_add_param("study", NAME)).json()


def assert_same_state_and_groups(service, answers):
    status, then = service.settled(NAME, SIZE), answers["status"]
    assert holds(status, {key: then[key] for key in ("digest", "records", "settings", "clock")})
    for path in ("groups", "groups?day=2026-03-02"):
        assert (
            member_sets(ask(service, path)["groups"]) == member_sets(answers[path]["groups"]) != []
        )


def post_later(service, token):
    headers = {"Authorization": f"Bearer {token}"}
    httpx.post(f"{service.url}/api/events", json=LATER, headers=headers).raise_for_status()


def assert_later_events_were_taken(service, answers):
    status, then = service.settled(NAME, SIZE + LATER_SIZE), answers["status"]
    assert status["records"]["applied"] == then["records"]["applied"] + 2
    assert status["ignored"]["forgotten"] == then["ignored"]["forgotten"] + 1


@pytest.mark.parametrize("version", VERSIONS)
def test_an_embedded_store(version, tmp_path):
    kept(version).extract("coterie.sqlite", tmp_path)
    then = read(version, "embedded.json")
    with Embedded(tmp_path) as service:
        assert_same_state_and_groups(service, then["answers"])
        post_later(service, then["token"])
        assert_later_events_were_taken(service, then["answers"])


@pytest.mark.parametrize("version", VERSIONS)
def test_a_cluster_with_batches_that_wait_in_kafka(version, deployment):
    keys = {key: bytes.fromhex(value) for key, value in read(version, "redis.json").items()}
    redis.Redis.from_url(deployment.redis_url).mset(keys)
    publisher, then = deployment.connect().publisher, read(version, "cluster.json")
    for topic in ("registry", "batches"):
        publisher.publish(
            Message(
                getattr(deployment.kafka, topic),
                partition,
                value and bytes.fromhex(value),
                key and key.encode(),
            )
            for partition, value, key in read(version, f"{topic}.json")
        )
    deployment.start("serve")
    eventually(lambda: deployment.get("status", study=NAME)["lag"])
    then["answers"]["status"].pop("lag")
    for path, answer in then["answers"].items():
        assert holds(ask(deployment, path), answer), path
    deployment.start("stream", "workers")
    assert_later_events_were_taken(deployment, then["answers"])
    post_later(deployment, then["token"])


@pytest.mark.parametrize("version", VERSIONS[1:])
def test_a_backup(version, tmp_path):
    run("restore", kept(version).extract("backup", tmp_path), "--data-dir", tmp_path)
    with Embedded(tmp_path) as service:
        assert_same_state_and_groups(service, read(version, "embedded.json")["answers"])
