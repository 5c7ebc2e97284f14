"""What each earlier release stored opens whole, and can be added to. Never rewrite these files."""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from zipfile import ZipFile

import httpx
import pytest
import redis

from coterie import __version__
from coterie.serialization import FORMAT_VERSION
from coterie_transport.publisher import Message
from deployments import Embedded, eventually, run
from leaks import holds as found_in
from leaks import traces_of
from samples import MONDAY, SECRET, association, member_sets
from stored import raw_addresses as raw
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


def ask(service, path, name=NAME):
    return httpx.get(httpx.URL(f"{service.url}/api/{path}").copy_add_param("study", name)).json()


def load_cluster(version, deployment):
    keys = {key: bytes.fromhex(value) for key, value in read(version, "redis.json").items()}
    redis.Redis.from_url(deployment.redis_url).mset(keys)
    publisher = deployment.connect().publisher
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
    return read(version, "cluster.json")


def assert_same_state_and_groups(service, answers):
    # An earlier release's results count as `analysed` until the workers start to make them again.
    eventually(lambda: ask(service, "groups").get("version") == __version__)
    status, then = service.settled(NAME, SIZE), answers["status"]
    assert holds(status, {key: then[key] for key in ("digest", "records", "settings", "clock")})
    for path in ("groups", "groups?day=2026-03-02"):
        assert (
            member_sets(ask(service, path)["groups"]) == member_sets(answers[path]["groups"]) != []
        )


def assert_same_team(service, then):
    for path, answer in then.get("team", {}).items():
        assert holds(httpx.get(f"{service.url}/api/{path}").json(), answer), path
    if "reader" in then:
        headers = {"Authorization": f"Bearer {then['reader']}"}
        httpx.get(f"{service.url}/api/groups", headers=headers).raise_for_status()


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
        assert_same_team(service, then)
        post_later(service, then["token"])
        assert_later_events_were_taken(service, then["answers"])


@pytest.mark.parametrize("version", VERSIONS)
def test_a_cluster_with_batches_that_wait_in_kafka(version, deployment):
    then = load_cluster(version, deployment)
    deployment.start("serve")
    eventually(lambda: deployment.get("status", study=NAME)["lag"])
    then["answers"]["status"].pop("lag")
    for path, answer in then["answers"].items():
        assert holds(ask(deployment, path), answer), path
    assert_same_team(deployment, then)
    deployment.start("stream", "workers")
    assert_later_events_were_taken(deployment, then["answers"])
    post_later(deployment, then["token"])


@pytest.mark.parametrize("version", VERSIONS[1:])
def test_a_backup(version, tmp_path):
    run("restore", kept(version).extract("backup", tmp_path), "--data-dir", tmp_path)
    with Embedded(tmp_path) as service:
        assert_same_state_and_groups(service, read(version, "embedded.json")["answers"])


RAW = "2-raw_addresses"
RAW_TEXTS = [
    b"0A-1B-2C",
    b"dev_0A_1B",
    *(one for address in raw.ADDRESSES for one in traces_of(address)),
]


def assert_whole_with_no_raw_address(service, then, size, stored):
    status, before = service.settled(raw.NAME, size), then["answers"]["status"]
    assert status["records"]["applied"] == before["records"]["applied"] + size - raw.SIZE
    assert (status["users"], status["ignored"]) == (before["users"], before["ignored"])
    for path in ("groups", "groups?day=2026-03-02"):
        teams = [
            sorted(map(SECRET.name_of, team))
            for team in member_sets(then["answers"][path]["groups"])
        ]
        assert member_sets(ask(service, path, raw.NAME)["groups"]) == sorted(teams) != []
    events = httpx.get(f"{service.url}/api/export/events.jsonl?study={raw.NAME}").content
    places = {json.loads(line).get("place") for line in events.splitlines()}
    assert places == {None, "room-w", SECRET.name_of(raw.ACCESS_POINT)}
    eventually(lambda: not found_in([events, *stored()], RAW_TEXTS))

    url, now = f"{service.url}/api/events?study={raw.NAME}", MONDAY + 60 * 3600
    token = {"Authorization": f"Bearer {then['token']}"}
    httpx.post(url, json=association(raw.PHONE, now, "hall"), headers=token).raise_for_status()
    httpx.post(url, json=association(raw.FORGOTTEN, now, "hall")).raise_for_status()
    assert service.settled(raw.NAME, size + 2)["ignored"]["forgotten"] == 1


@pytest.mark.parametrize("source", ["coterie.sqlite", "backup"])
def test_raw_addresses_in_an_embedded_store_or_a_backup_become_pseudonyms(source, tmp_path):
    file, folder = kept(RAW).extract(source, tmp_path), tmp_path
    assert found_in([Path(file).read_bytes()], RAW_TEXTS)
    if source == "backup":
        run("restore", file, "--data-dir", folder)

    def stored():
        return [path.read_bytes() for path in folder.glob("*.sqlite*")]

    with Embedded(folder) as service:
        eventually(lambda: ask(service, "groups", raw.NAME).get("version") == __version__)
        assert_whole_with_no_raw_address(service, read(RAW, "embedded.json"), raw.SIZE, stored)


def test_raw_addresses_in_a_cluster_and_its_waiting_batches_become_pseudonyms(deployment):
    then = load_cluster(RAW, deployment)

    def stored():
        client = redis.Redis.from_url(deployment.redis_url)
        files = deployment.folder.glob("**/*.[ar][od][fb]")
        with suppress(FileNotFoundError):
            return [
                *(client.get(key) or b"" for key in client.scan_iter()),
                *map(Path.read_bytes, files),
            ]
        return stored()

    assert found_in(stored(), RAW_TEXTS)
    # The workers first, so that the old batches arrive in a store that is upgraded already.
    deployment.start("serve", "workers")
    eventually(lambda: ask(deployment, "groups", raw.NAME).get("version") == __version__)
    deployment.start("stream")
    assert_whole_with_no_raw_address(deployment, then, raw.SIZE + raw.LATER_SIZE, stored)
    registry = {one.key: one.value for one in deployment.messages(deployment.kafka.registry)}
    assert found_in(filter(None, registry.values()), RAW_TEXTS) == []
