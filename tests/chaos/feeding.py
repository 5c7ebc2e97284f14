"""Sends the trace by every way in, and tries again after a failure as a user would."""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial

import polars as pl

from chaos.trace import AUTUMN, DAYS, SPRING, YEAR_2099, YEAR_AHEAD, ZERO
from coterie.durations import DAY
from coterie.errors import UnavailableError
from coterie.events.json_lines import to_json_lines
from coterie_replay.pacing import paced
from coterie_stack.process import environment
from coterie_stack.services import COTERIE
from coterie_transport.publisher import Message, Publisher

_ATTEMPTS = 30


class Feeding:
    def __init__(self, rig, study, seconds):
        self._rig, self._study, self._speed = rig, study.name, 2 * DAYS * DAY / seconds
        ways = [partial(self._replay, "http", rig.url)]
        if rig.kafka:
            ways = [partial(self._replay, "kafka", rig.kafka_url), *ways, self._produce]
        # With --retain, a sender that falls days behind the others is rightly refused.
        ways = ways[: 1 if study.settings.retain else None]
        self.ways, pool = len(ways), ThreadPoolExecutor()
        self._feeds = [pool.submit(self._feed, way, share) for share, way in enumerate(ways)]
        pool.shutdown(wait=False)

    @property
    def finished(self):
        return all(feed.done() for feed in self._feeds)

    def wait(self):
        for feed in self._feeds:
            feed.result()

    def _feed(self, send, share):
        own = pl.col("time") // 7200 % self.ways == share
        stretches = [SPRING.filter(own), AUTUMN.filter(own)]
        for records in stretches if share else [ZERO, *stretches, YEAR_AHEAD]:
            send(records)

    def _replay(self, name, url, records):
        rig, file = self._rig, self._rig.folder / f"{name}.jsonl"
        file.write_bytes(to_json_lines(records))
        command = [*COTERIE, "replay", file, "--study", self._study, "--to", url]
        for _ in range(_ATTEMPTS):
            with (rig.folder / f"replay-{name}.log").open("ab") as log:
                rig.replays[name] = subprocess.Popen(
                    [*command, "--speed", str(self._speed)],
                    stderr=log,
                    env=environment(rig.variables),
                )
            if rig.replays[name].wait() == 0:
                return
            time.sleep(1)
        raise AssertionError(f"replay to {url} kept failing")

    def _produce(self, records):
        for turn, due in enumerate(paced([records], self._speed)):
            events = [*map(json.loads, to_json_lines(due).splitlines()), YEAR_2099]
            values = [json.dumps(event | {"study": self._study}).encode() for event in events]
            self._publish(turn, values)

    def _publish(self, turn, values):
        kafka = self._rig.kafka
        for _ in range(_ATTEMPTS):
            with suppress(UnavailableError):
                with kafka.admin() as admin:
                    count = len(admin.describe_topics([kafka.events])[0]["partitions"]) or 1
                # A new one, which knows of partitions that have been added.
                with closing(Publisher(kafka)) as publisher:
                    return publisher.publish(
                        Message(kafka.events, (turn + at) % count, value)
                        for at, value in enumerate(values)
                    )
            time.sleep(1)
        raise AssertionError("the producer kept failing")
