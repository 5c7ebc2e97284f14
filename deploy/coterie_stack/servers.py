"""One Apache Kafka node in KRaft mode, and one Redis, both on loopback."""

import base64
import subprocess
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

import redis

from coterie_stack.process import TOOLS, Process, environment, free_port, listens


def kafka_server(
    folder: Path,
    port: int,
    extra: Mapping[str, object] | None = None,
    formatting: Sequence[str] = (),
) -> Process:
    """`extra` are further settings, and `formatting` further arguments for a new store."""
    if not (TOOLS / "kafka").is_dir():
        raise RuntimeError("Kafka's jars are missing. Run `make servers`.")
    controller = f"127.0.0.1:{free_port()}"
    settings = {
        "process.roles": "broker,controller",
        "node.id": 1,
        "controller.quorum.voters": f"1@{controller}",
        "controller.listener.names": "CONTROLLER",
        "listeners": f"PLAINTEXT://127.0.0.1:{port},CONTROLLER://{controller}",
        "advertised.listeners": f"PLAINTEXT://127.0.0.1:{port}",
        "log.dirs": folder / "kafka",
        # One broker has no replica to fall back on, so it syncs before it acknowledges.
        "log.flush.interval.messages": 1,
        "auto.create.topics.enable": "false",
        "group.initial.rebalance.delay.ms": 0,
        "offsets.topic.num.partitions": 1,
        "offsets.topic.replication.factor": 1,
        "transaction.state.log.replication.factor": 1,
        "transaction.state.log.min.isr": 1,
        **(extra or {}),
    }
    folder.mkdir(parents=True, exist_ok=True)
    properties = folder / "kafka.properties"
    properties.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    java = ["java", "-Xmx1g", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]
    java += ["-cp", f"{TOOLS}/kafka/*"]
    if not (folder / "kafka" / "meta.properties").exists():
        cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        tool = ["kafka.tools.StorageTool", "format", f"--cluster-id={cluster}", *formatting]
        subprocess.run(
            [*java, *tool, "-c", properties],
            check=True,
            stdout=subprocess.DEVNULL,
            env=environment({}),
        )
    return Process(
        [*java, "kafka.Kafka", str(properties)], folder / "kafka.log", lambda: listens(port)
    )


def redis_server(folder: Path, port: int) -> Process:
    def answers() -> bool:
        try:
            return listens(port) and bool(redis.Redis("127.0.0.1", port).ping())
        except redis.RedisError:
            return False

    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--dir", str(folder)]
    command += ["--appendonly", "yes", "--save", "", "--maxmemory-policy", "noeviction"]
    return Process(command, folder / "redis.log", answers)
