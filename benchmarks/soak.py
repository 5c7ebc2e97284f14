"""Memory over ten windows of event time, with and without --retain, on real Kafka and Redis."""

import statistics
import tempfile
from itertools import islice
from pathlib import Path

import click
import httpx
import polars as pl
import redis

from costs import megabytes
from coterie.events.json_lines import to_json_lines
from coterie_replay.campus import Campus
from coterie_replay.simulator import Simulator
from coterie_stack.process import free_port
from coterie_stack.servers import kafka_server
from deployments import Deployment, eventually

WINDOWS, TOLERANCE = 10, 0.10


def redis_bytes(client):
    """Of the history of groups, and of every other key."""
    sizes = {key: client.memory_usage(key) or 0 for key in client.scan_iter(count=10_000)}
    history = sum(size for key, size in sizes.items() if b"}:groups/" in key or b"}:index" in key)
    return history, sum(sizes.values()) - history


def daily_samples(deployment, users, window, retain):
    """After each day has been posted and analysed, from the day on which the window is full."""
    services = deployment.start("serve", "stream", "workers")
    settings, url = {"window": window, "retain": retain}, f"{deployment.url}/api"
    httpx.post(f"{url}/studies/soak", json=settings).raise_for_status()
    client, days = redis.Redis.from_url(deployment.redis_url), window * (WINDOWS + 1)
    hours, sent = Simulator(Campus(users, days, seed=3)).hours(), 0
    for day in range(days):
        records = pl.concat(islice(hours, 24))
        sent += records["peer"].count() + (~records["scan"]).sum()
        body = to_json_lines(records)
        httpx.post(f"{url}/events?study=soak", content=body, timeout=60).raise_for_status()
        deployment.settled("soak", sent)
        if day >= window:
            eventually(
                lambda: deployment.get("status", study="soak")["days"] <= (retain or days) + 2
            )
            httpx.get(f"{deployment.url}/metrics").raise_for_status()
            yield [*(megabytes(one.child.pid) for one in services), *redis_bytes(client)]


@click.command(help=__doc__)
@click.option("--users", default=100)
@click.option("--window", default=7)
def main(users, window):
    flat = True
    print("| `--retain` | Memory, MB | First window | Tenth | Highest | Growth |\n|" + "---|" * 6)
    with (
        tempfile.TemporaryDirectory() as scratch,
        kafka_server(Path(scratch), port := free_port()) as kafka,
    ):
        kafka.wait_until_ready()
        for retain in (None, window):
            with Deployment(f"kafka://127.0.0.1:{port}", Path(scratch, str(retain))) as deployment:
                *processes, history, rest = zip(
                    *daily_samples(deployment, users, window, retain), strict=True
                )
            series = dict(zip(("serve", "stream", "workers"), processes, strict=True))
            if retain:
                series["Redis, without the history"] = [size / 2**20 for size in rest]
            for name, own in series.items():
                means = [
                    statistics.mean(own[at : at + window]) for at in range(0, len(own), window)
                ]
                growth = max(means) / means[0] - 1
                flat &= growth <= TOLERANCE
                figures = " | ".join(f"{mean:.4g}" for mean in (means[0], means[-1], max(means)))
                print(f"| {retain or 'unset'} | {name} | {figures} | {growth:.1%} |", flush=True)
    daily = (history[-1] - history[0]) / (len(history) - 1)
    print(f"The history of groups takes {daily:,.0f} bytes a day.")
    if not flat:
        raise SystemExit(f"Memory grew by more than {TOLERANCE:.0%}.")


main()
