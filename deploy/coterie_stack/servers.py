"""Apache Kafka in KRaft mode, and Redis, on loopback: one node of each, or clusters."""

import base64
import os
import subprocess
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import redis

from coterie_stack.process import TOOLS, Process, environment, free_port, listens


def kafka_server(
    folder: Path,
    port: int,
    extra: Mapping[str, object] | None = None,
    formatting: Sequence[str] = (),
    cluster_id: str | None = None,
) -> Process:
    """`extra` are further settings, and `formatting` further arguments for a new store.

    Classes in `folder`/plugins, such as a policy, are on the broker's class path.
    """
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
        # For Kafka's own topics, which hold offsets. Coterie sets this on those that it makes.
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
    # Beside the services on a few cores, the optimising compiler takes more time than it saves.
    java += ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    java += ["-cp", os.pathsep.join([f"{TOOLS}/kafka/*", str(folder / "plugins")])]
    if not (folder / "kafka" / "meta.properties").exists():
        cluster = cluster_id or _new_cluster_id()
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


def kafka_cluster(folder: Path, ports: Sequence[int]) -> list[Process]:
    controllers, cluster_id = [f"127.0.0.1:{free_port()}" for _ in ports], _new_cluster_id()
    return [
        kafka_server(
            folder / f"kafka-{node}",
            port,
            {
                "node.id": node,
                "controller.quorum.voters": ",".join(
                    f"{n}@{at}" for n, at in enumerate(controllers)
                ),
                "listeners": f"PLAINTEXT://127.0.0.1:{port},CONTROLLER://{controllers[node]}",
                "offsets.topic.replication.factor": len(ports),
            },
            cluster_id=cluster_id,
        )
        for node, port in enumerate(ports)
    ]


def _new_cluster_id() -> str:
    return base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")


@contextmanager
def redis_cluster(folder: Path, ports: Sequence[int]) -> Iterator[list[Process]]:
    """Running, with every slot served."""
    with ExitStack() as running:
        nodes = []
        for port in ports:
            options = ["--cluster-enabled", "yes", "--cluster-port", str(free_port())]
            node = redis_server(folder / f"redis-{port}", port, *options)
            nodes.append(running.enter_context(node).wait_until_ready())
        addresses = [f"127.0.0.1:{port}" for port in ports]
        subprocess.run(
            ["redis-cli", "--cluster", "create", *addresses, "--cluster-yes"],
            check=True,
            stdout=subprocess.DEVNULL,
            env=environment({}),
        )
        for port in ports:
            with redis.Redis("127.0.0.1", port) as client:
                while client.cluster("info")["cluster_state"] != "ok":
                    time.sleep(0.1)
        yield nodes


def redis_server(folder: Path, port: int, *options: str) -> Process:
    def answers() -> bool:
        try:
            return listens(port) and bool(redis.Redis("127.0.0.1", port).ping())
        except redis.RedisError:
            return False

    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--dir", str(folder)]
    command += ["--appendonly", "yes", "--save", "", "--maxmemory-policy", "noeviction", *options]
    return Process(command, folder / "redis.log", answers)
