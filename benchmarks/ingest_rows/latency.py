"""From an event's arrival at a publisher to a count that can be read, at half of full load."""

import statistics
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from coterie.registry.sharding import DEFAULT_SHARDS
from ingest_rows.rig import Rig
from ingest_rows.sizing import folding_cost
from ingest_rows.traces import Trace, shard_sizes, simulated

HEADING = (
    "| Input | Full load, events/s | Offered | Median, s | p99, s | Target: p99 under 1 s |\n"
    "|---|---|---|---|---|---|"
)
_USERS, _DAYS = 2000, 8
_GATHER_SECONDS = 0.05


def rows(bench):
    records = simulated(_USERS, 0, 24 * _DAYS)
    whole = Trace.of([records])
    with Rig(bench) as rig:
        agent = rig.service("stream")
        costs = [folding_cost(rig, agent, whole)[0] for _ in range(bench.repeats)]
        full = whole.size / statistics.median(cost.wall for cost in costs)
        trace = Trace.of([records], round(full / 2 * _GATHER_SECONDS * records.height / whole.size))
        runs = [np.percentile(_delays(rig, trace), [50, 99]) for _ in range(bench.repeats)]
    middle, worst = np.median(runs, axis=0)
    given = f"{whole.size:,} events of {_USERS:,} simulated users"
    verdict = "met" if worst < 1 else "**short**"
    print(f"| {given} | {full:,.0f} | {full / 2:,.0f} | {middle:.2f} | {worst:.2f} | {verdict} |")


def _delays(rig, trace):
    """Of each batch, from when its first event was due, so a publisher that lags hides nothing."""
    study = rig.new_study()
    sends = [rig.batches(study, [facts]) for facts in trace.facts]
    awaited, totals = [deque() for _ in range(DEFAULT_SHARDS)], [0] * DEFAULT_SHARDS
    for number, facts in enumerate(trace.facts):
        for shard, size in shard_sizes(facts).items():
            totals[shard] += size
            awaited[shard].append((totals[shard], number * _GATHER_SECONDS))
    delays, start = [], time.perf_counter()

    def look():
        time.sleep(0.02)
        for shard, own in enumerate(awaited):
            folded, now = rig.folded(study, shard), time.perf_counter() - start
            while own and own[0][0] <= folded:
                delays.append(now - own.popleft()[1])
        return not any(awaited)

    def publish():
        sent = 0
        while sent < len(sends):
            time.sleep(max(start + (sent + 1) * _GATHER_SECONDS - time.perf_counter(), 0))
            due = max(int((time.perf_counter() - start) / _GATHER_SECONDS), sent + 1)
            rig.cluster.publisher.publish(one for send in sends[sent:due] for one in send)
            sent = due

    with ThreadPoolExecutor(1) as thread:
        publishing = thread.submit(publish)
        rig.wait_until(look)
        publishing.result()
    assert rig.state(study).digest == trace.digest
    return delays
