"""What one hostile device does to other devices' posts, and to another study's results.

    PYTHONPATH=deploy python benchmarks/hostile_sender.py [--only embedded]

Two simulated studies have a week of history, and in each, phones with tokens post one scan at a
time. Both are then sent a day, an hour at a time. The second study's results are timed from each
hour's post until its status says that they are up to date. The next day is sent in the same way,
while one device of the first study does its worst. The exit status is 1 if a target is missed.
"""

import argparse
import gzip
import json
import multiprocessing
import random
import socket
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from statistics import mean, quantiles
from uuid import uuid4

import httpx
import polars as pl

from coterie.durations import DAY, HOUR
from coterie.events.json_lines import to_json_lines
from coterie_replay.campus import Campus
from coterie_replay.simulator import Simulator
from coterie_stack.process import free_port
from coterie_stack.servers import kafka_server, redis_server
from coterie_stack.services import Service

ATTACKED, OTHER = "attacked", "other"
USERS, DAYS, PHONES = 40, 7, 10
UPLOADS, PLACES, PLACES_A_POST, BOOT_ASSOCIATIONS = 32, 500_000, 50_000, 4032
FIRST_HOUR, PATIENCE_SECONDS = 8, 60
TARGET = 2


@contextmanager
def embedded(folder):
    variables = {"COTERIE_SECRET": uuid4().hex}
    with Service(["up", "--data-dir", str(folder)], folder, free_port(), variables) as service:
        yield service.wait_until_ready().url


@contextmanager
def cluster(folder):
    port, kafka_port = free_port(), free_port()
    variables = {
        "COTERIE_SECRET": uuid4().hex,
        "COTERIE_KAFKA": f"kafka://127.0.0.1:{kafka_port}",
        "COTERIE_REDIS": f"redis://127.0.0.1:{port}",
        "COTERIE_TOPIC_PREFIX": f"bench-{uuid4().hex[:8]}",
    }
    with ExitStack() as stack:
        stack.enter_context(kafka_server(folder, kafka_port)).wait_until_ready()
        stack.enter_context(redis_server(folder, port)).wait_until_ready()
        services = [
            stack.enter_context(Service([name], folder, free_port(), variables))
            for name in ("serve", "stream", "workers")
        ]
        for service in services:
            service.wait_until_ready()
        yield services[0].url


def lines(events):
    return "\n".join(map(json.dumps, events)).encode()


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def attack(url, token, user, now, ready, begin, stop, answers):
    """In a process of its own. It sends each thing once a second, and ignores Retry-After."""

    def stay(at, place):
        return {"type": "association", "user": user, "time": at, "place": place}

    # Every five minutes for two weeks, in milliseconds since the phone was switched on.
    since_boot = lines(stay(300_000 * n, f"tower-{n % 20}") for n in range(BOOT_ASSOCIATIONS))
    slow = lines([{"type": "scan", "user": user, "time": now - 60 * DAY, "seen": ["nobody"]}])
    invented = [
        lines(stay(now - 2 * n, f"invented-{n}") for n in range(first, first + PLACES_A_POST))
        for first in range(0, PLACES, PLACES_A_POST)
    ]
    bomb, first_stored = gzip.compress(b"0\n" * (8 << 20)), threading.Event()

    def send(kind, bodies, **headers):
        statuses = Counter()
        with httpx.Client(headers=bearer(token) | headers, timeout=PATIENCE_SECONDS) as client:
            while not stop.is_set():
                try:
                    status = client.post(f"{url}/api/events", content=bodies[0]).status_code
                except httpx.TransportError:
                    status = "no answer"
                statuses[status] += 1
                if status in (200, 400):
                    bodies = [*bodies[1:], bodies[0]]
                if (kind, status) == ("since boot", 200):
                    first_stored.set()
                stop.wait(1)
        return kind, dict(statuses)

    ready.set()
    begin.wait()
    with ThreadPoolExecutor(4) as pool, ExitStack() as uploads:
        sent = [
            pool.submit(send, "since boot", [since_boot]),
            pool.submit(send, "60 days slow", [slow]),
        ]
        # Once the invented places have used up its allowance, its towers would be refused too.
        first_stored.wait(PATIENCE_SECONDS)
        sent += [
            pool.submit(send, "invented places", invented),
            pool.submit(send, "bomb", [bomb], **{"Content-Encoding": "gzip"}),
        ]
        # With its own token these would only lock out its other attacks, so they come and go.
        head = f"POST /api/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
        while not stop.wait(4):
            for _ in range(UPLOADS):
                upload = socket.create_connection(("127.0.0.1", httpx.URL(url).port))
                uploads.enter_context(upload).sendall(f"{head}Content-Length: 99\r\n\r\n[".encode())
            stop.wait(2)
            uploads.close()
        answers.put(dict(one.result() for one in sent))


def phones(url, tokens, now, stop):
    """Each posts a scan about once a second. Returns each post's status and seconds."""
    posts = []
    with httpx.Client(timeout=PATIENCE_SECONDS) as client:
        while not stop.is_set():
            for user, token in tokens.items():
                scan = {"type": "scan", "user": user, "time": now, "seen": []}
                status, start = None, time.perf_counter()
                with suppress(httpx.TransportError):
                    answer = client.post(f"{url}/api/events", json=scan, headers=bearer(token))
                    status = answer.status_code
                posts.append((status, time.perf_counter() - start))
                stop.wait(1 / len(tokens))
    return posts


class Run:
    """One service, with the two studies and their tokens."""

    def __init__(self, url, history):
        self.url, self.api = url, httpx.Client(base_url=f"{url}/api/", timeout=600)
        self._received, self._unsent, self.tokens = Counter(), history, {}
        users = history[0]["user"].unique().sort().head(PHONES + 1).to_list()
        for study in (ATTACKED, OTHER):
            self.api.post(f"studies/{study}").raise_for_status()
            self.tokens[study] = {
                user: self.api.post(f"studies/{study}/tokens", json={"user": user}).json()["token"]
                for user in users
            }
        self._hostile = self.tokens[ATTACKED].popitem()

    def catch_up(self, tables):
        """Send both studies what comes before the timed hours, and wait for their results."""
        for study in (ATTACKED, OTHER):
            for records in tables:
                self.seconds_to_results(study, records, patience=0)
        for study in (ATTACKED, OTHER):
            assert self.seconds_to_results(study, tables[0].clear(), patience=600) < 600

    def seconds_to_results(self, study, records, patience=PATIENCE_SECONDS):
        """`patience` if they are not ready by then."""
        body, start = to_json_lines(records), time.perf_counter()
        self._received[study] += records["peer"].count() + (~records["scan"]).sum()
        self.api.post("events", params={"study": study}, content=body).raise_for_status()
        while time.perf_counter() - start < patience:
            status = self.api.get("status", params={"study": study}).json()
            if status["analysed"] and status["records"]["received"] >= self._received[study]:
                return time.perf_counter() - start
            time.sleep(0.2)
        return patience

    def measure(self, day, count, hostile):
        """The seconds to `count` hours' results, the phones' posts, and the hostile device's."""
        early = pl.col("time") % DAY < FIRST_HOUR * HOUR
        hours, now = parts(day.filter(~early), HOUR), day.filter(~early)["time"].min()
        self.catch_up([*self._unsent, day.filter(early)])
        hours, self._unsent = hours[:count], hours[count:]
        context, done = multiprocessing.get_context("spawn"), threading.Event()
        ready, begin, stop, answers = (*(context.Event() for _ in range(3)), context.Queue())
        user, token = self._hostile
        attacker = context.Process(
            target=attack, args=(self.url, token, user, now, ready, begin, stop, answers)
        )
        if hostile:
            attacker.start()
            assert ready.wait(PATIENCE_SECONDS)
        # The workers look once a second, and a steady beat would always meet the same phase.
        pauses, seconds = random.Random(0), []
        with ThreadPoolExecutor(2) as pool:
            posting = [
                pool.submit(phones, self.url, own, now, done) for own in self.tokens.values()
            ]
            begin.set()
            try:
                for hour in hours:
                    # The attacked study lives on too, so that its passes are due in both runs.
                    self.seconds_to_results(ATTACKED, hour, patience=0)
                    seconds.append(self.seconds_to_results(OTHER, hour))
                    print(f"{hostile=}: results in {seconds[-1]:.2f} s", file=sys.stderr)
                    time.sleep(pauses.random())
            finally:
                done.set()
                stop.set()
        sent = answers.get(timeout=2 * PATIENCE_SECONDS) if hostile else None
        return seconds, [post for own in posting for post in own.result()], sent


def compare(name, service, days, count):
    """`days` are the history, and then two weekdays. Returns whether the targets are met."""
    *history, quiet_day, hostile_day = days
    with service as url:
        run = Run(url, history)
        usual, *_ = without = run.measure(quiet_day, count, hostile=False)
        seconds, posts, sent = with_it = run.measure(hostile_day, count, hostile=True)
        rejected = run.api.get("status", params={"study": ATTACKED}).json()["rejected"]
    print(f"{name}: the hostile device got {sent}; rejected {rejected}", file=sys.stderr)
    for label, (times, own, _) in (("without", without), ("with", with_it)):
        failed = sum(status != 200 for status, _ in own)
        percentiles = quantiles([1000 * taken for _, taken in own], n=100, method="inclusive")
        print(
            f"| {name} | {label} | {failed} of {len(own):,} "
            f"| {percentiles[49]:.0f}, {percentiles[98]:.0f} "
            f"| {mean(times):.2f}, {max(times):.2f} | {mean(times) / mean(usual):.2f} |",
            flush=True,
        )
    return all(status == 200 for status, _ in posts) and mean(seconds) <= TARGET * mean(usual)


def parts(records, seconds):
    numbered = records.with_columns(part=pl.col("time") // seconds).sort("part")
    return numbered.partition_by("part", include_key=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=["embedded", "cluster"])
    parser.add_argument("--hours", type=int, default=10, choices=range(1, 15), metavar="1..14")
    options = parser.parse_args()
    days, met = parts(pl.concat(Simulator(Campus(USERS, DAYS + 2)).hours()), DAY), []
    print(
        "| Service | Hostile device | Other posts that failed | Their ms: median, 99th percentile "
        f"| Another study's results, s: mean, worst | Ratio of means (at most {TARGET}) |"
    )
    print("|---|---|---|---|---|---|", flush=True)
    for name, service in (("embedded", embedded), ("cluster", cluster)):
        if options.only in (None, name):
            with tempfile.TemporaryDirectory() as folder:
                met.append(compare(name, service(Path(folder)), days, options.hours))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
