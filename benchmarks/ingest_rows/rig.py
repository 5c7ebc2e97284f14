"""Topics and a Redis of one contender's own, and the processes that run on them."""

import signal
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import confluent_kafka
import redis
from kafka import KafkaAdminClient

from coterie.ids import Secret
from coterie.ingest import batch
from coterie.registry.sharding import DEFAULT_SHARDS
from coterie.state.shard import Shard, shard_space
from coterie.state.stored import StoredState
from coterie.store import transact
from coterie.store.redis_store import RedisStore
from coterie_stack.process import TOOLS, Process, free_port
from coterie_stack.servers import redis_server
from coterie_stack.services import Service
from coterie_transport.cluster import open_cluster
from coterie_transport.connection import Kafka
from coterie_transport.publisher import Message

SECRET = Secret("the secret of the benchmark")
_PEERS = Path(__file__).resolve().parents[1] / "ingest_peers"
_PATIENCE_SECONDS = 900


@dataclass(frozen=True)
class Bench:
    kafka_url: str
    folder: Path
    data: Path
    repeats: int


class Rig(ExitStack):
    def __init__(self, bench):
        super().__init__()
        self.kafka = Kafka.at(bench.kafka_url, f"bench-{uuid4().hex[:8]}")
        self.folder, self._processes = bench.folder / self.kafka.prefix, []
        self._redis_port = free_port()
        self.variables = {
            "COTERIE_KAFKA": bench.kafka_url,
            "COTERIE_REDIS": f"redis://127.0.0.1:{self._redis_port}",
            "COTERIE_TOPIC_PREFIX": self.kafka.prefix,
            "COTERIE_SECRET": SECRET.text,
        }

    def __enter__(self):
        with ExitStack() as undo:
            undo.push(self)
            self._start(redis_server(self.folder, self._redis_port))
            self.redis = redis.Redis("127.0.0.1", self._redis_port)
            self.store = RedisStore(self.variables["COTERIE_REDIS"])
            self._admin = self.enter_context(
                closing(KafkaAdminClient(**self.kafka.client_settings()))
            )
            self.callback(self._admin.delete_topics, [self.kafka.events, self.kafka.batches])
            self.cluster = self.enter_context(open_cluster(self.kafka, SECRET))
            undo.pop_all()
        return self

    def service(self, name):
        return self._start(Service([name], self.folder, free_port(), self.variables))

    def peer(self, name, *arguments, ready=lambda: True):
        log = self.folder / f"{name}.log"
        return self._start(Process(peer_command(name, *arguments), log, ready, self.variables))

    def java_peer(self, tool, name):
        command = ["java", "-cp", f"{TOOLS / tool}:{TOOLS / tool}/*", name]
        return self._start(
            Process(command, self.folder / f"{tool}.log", lambda: True, self.variables)
        )

    def _start(self, process):
        self._processes.append(self.enter_context(process))
        return process.wait_until_ready()

    def new_study(self):
        return self.cluster.studies.create(uuid4().hex[:8], {})

    def batches(self, study, facts):
        return [
            Message(self.kafka.batches, shard, value)
            for chunk in facts
            for shard, value in batch.encode(study, chunk, SECRET.fingerprint)
        ]

    def publish_json(self, events):
        """As another producer would, keyed by user."""
        settings = {"bootstrap.servers": ",".join(self.kafka.servers), "linger.ms": 50}
        producer = confluent_kafka.Producer(settings | {"queue.buffering.max.messages": 0})
        for user, event in events:
            producer.produce(self.kafka.events, event, user)
        assert producer.flush() == 0

    def wait_until(self, done):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not done():
            for process in self._processes:
                assert process.child.poll() is None, process.log.read_text()[-3000:]
            assert time.monotonic() < deadline, "the contender did not finish"
            time.sleep(0.005)

    def folded(self, study, shard):
        """How many sightings and associations can be read from the shard."""
        ledger = transact(self.store, shard_space(shard), lambda own: Shard(own, study).head.ledger)
        return ledger.stored + ledger.duplicate

    def wait_for_counts(self, study, sizes):
        for shard in range(DEFAULT_SHARDS):
            self.wait_until(lambda shard=shard: self.folded(study, shard) >= sizes[shard])

    def wait_for_messages(self, count):
        """Peers that have no ledger say in Redis how many they have dealt with."""
        self.wait_until(lambda: int(self.redis.get("messages") or 0) >= count)

    def state(self, study):
        return StoredState.read(self.store, study)

    def redis_bytes(self, pattern):
        usage = self.redis.pipeline(transaction=False)
        for key in set(self.redis.scan_iter(pattern, count=10_000)):
            usage.memory_usage(key, samples=0)
        return sum(usage.execute())


def peer_command(name, *arguments):
    return [sys.executable, str(_PEERS / f"{name}.py"), *map(str, arguments)]


@contextmanager
def paused(process):
    """Lets a backlog build up. A consumer keeps its partitions through a pause of some seconds."""
    process.child.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.child.send_signal(signal.SIGCONT)
