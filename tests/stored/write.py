"""Writes this release's stores for later releases to open. Run it once for each format version.

Given `raw_addresses`, it writes that study in place of the usual one.
"""

import json
import os
import sqlite3
import sys
import tempfile
from contextlib import closing
from importlib import import_module
from pathlib import Path
from zipfile import ZIP_LZMA, ZipFile

import httpx
import redis

from coterie.serialization import FORMAT_VERSION
from coterie_stack.process import free_port
from coterie_stack.servers import kafka_server
from deployments import Deployment, Embedded, eventually, run
from samples import SECRET


def fill(service, study):
    api = httpx.Client(base_url=f"{service.url}/api/", timeout=60)
    expiring = FORMAT_VERSION > 1
    api.post(
        f"studies/{study.NAME}", json=study.SETTINGS | ({"retain": 2} if expiring else {})
    ).raise_for_status()
    api.post(
        f"studies/{study.NAME}/forget", json={"user": study.FORGOTTEN, "in_advance": True}
    ).raise_for_status()
    api.post("events", params={"study": study.NAME}, json=study.EVENTS).raise_for_status()
    eventually(
        lambda: ("expired" in service.settled(study.NAME, study.SIZE)["ignored"]) == expiring
    )
    service.settled(study.NAME, study.SIZE)
    answers = {
        path: api.get(httpx.URL(path).copy_add_param("study", study.NAME)).json()
        for path in study.QUESTIONS
    }
    token = api.post(f"studies/{study.NAME}/tokens", json={"user": study.SENDER}).json()["token"]
    team = share(api, study, answers) if FORMAT_VERSION > 2 else {}
    return json.dumps({"answers": answers, "token": token, **team})


def share(api, study, answers):
    """What a study's team adds: a reader's token, a group's name, and so an audit log."""
    reader = api.post(f"studies/{study.NAME}/tokens", json={"role": "reader"}).json()["token"]
    group = answers["groups"]["groups"][0]["id"]
    api.put(f"studies/{study.NAME}/groups/{group}/name", json={"name": "First"}).raise_for_status()
    paths = f"groups/names?study={study.NAME}", f"studies/{study.NAME}/audit"
    return {
        "reader": reader,
        "team": {path: api.get(path).raise_for_status().json() for path in paths},
    }


def write_embedded(out, folder, study):
    with Embedded(folder) as service:
        out.writestr("embedded.json", fill(service, study))
    with closing(sqlite3.connect(folder / "coterie.sqlite")) as database:
        database.execute("VACUUM")
    out.write(folder / "coterie.sqlite", "coterie.sqlite")
    if FORMAT_VERSION > 1:
        run("backup", folder / "backup", "--study", study.NAME, "--data-dir", folder)
        out.write(folder / "backup", "backup")


def write_cluster(out, folder, study):
    with (
        kafka_server(folder, port := free_port()) as kafka,
        Deployment(f"kafka://127.0.0.1:{port}", folder) as cluster,
    ):
        kafka.wait_until_ready()
        _, *writers = cluster.start("serve", "stream", "workers")
        out.writestr("cluster.json", fill(cluster, study))
        for service in writers:
            service.stop()
        httpx.post(
            f"{cluster.url}/api/events?study={study.NAME}", json=study.LATER
        ).raise_for_status()
        client = redis.Redis.from_url(cluster.redis_url)
        out.writestr(
            "redis.json",
            json.dumps({key.decode(): client.get(key).hex() for key in client.keys("*{*")}),
        )
        for topic in ("registry", "batches"):
            records = cluster.messages(getattr(cluster.kafka, topic))
            rows = [
                (one.partition, one.value and one.value.hex(), one.key and one.key.decode())
                for one in records
            ]
            out.writestr(f"{topic}.json", json.dumps(rows))


if __name__ == "__main__":
    os.environ["COTERIE_SECRET"] = SECRET.text
    other = sys.argv[1:]
    study = import_module(f"stored.{other[0] if other else 'study'}")
    file = Path(__file__).with_name("-".join(["format", str(FORMAT_VERSION), *other]) + ".zip")
    with tempfile.TemporaryDirectory() as scratch, ZipFile(file, "x", ZIP_LZMA) as out:
        write_embedded(out, Path(scratch, "embedded"), study)
        write_cluster(out, Path(scratch, "cluster"), study)
