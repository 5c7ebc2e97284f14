"""How one agent's time, and the bytes that are kept, grow with users."""

from dataclasses import replace

import polars as pl

from costs import cost_of, median
from ingest_rows.rig import Rig
from ingest_rows.traces import REPLAYED_AT_ONCE, Trace, reality_mining, simulated

HEADING = (
    "| Input | Events | Agent | Times the row above (target: 12 at most) | CPU, µs an event "
    "| Redis, bytes an event | Kafka, bytes an event |\n|---|---|---|---|---|---|---|"
)
_MORNING = 8, 11
_PUBLISHED_AT_ONCE = 256
_CAMPUS_USERS, _CAMPUSES = 100_000, 10


def rows(bench):
    above = None
    for users in (1000, 10_000, _CAMPUS_USERS):
        name, records = f"{users:,} simulated users, 3 h of a morning", simulated(users, *_MORNING)
        above = _row(bench, name, Trace.of([records]), above)
    _million(bench, records, above)
    _row(bench, "100 simulated users, 28 days", Trace.of([simulated(100, 0, 24 * 28)]))
    _row(bench, "10,000 simulated users, 2 days", Trace.of([simulated(10_000, 0, 48)]))
    if (records := reality_mining(bench.data)) is not None:
        _row(bench, "Reality Mining", Trace.of([records]))


def _million(bench, records, above):
    """One campus ten times over with other ids: the simulator would need too much memory."""
    ids = [
        pl.col("user", "peer", "place").str.replace(r"^([a-z])", f"c{number}-$1")
        for number in range(_CAMPUSES)
    ]
    parts = records.iter_slices(REPLAYED_AT_ONCE // _CAMPUSES)
    trace = Trace.of(
        pl.concat(part.with_columns(own) for own in ids).sort("time") for part in parts
    )
    _row(replace(bench, repeats=1), "1,000,000 simulated users, 3 h of a morning", trace, above)


def _row(bench, name, trace, above=None):
    with Rig(bench) as rig:
        agent = rig.service("stream")
        runs = [folding_cost(rig, agent, trace) for _ in range(bench.repeats)]
        stored = rig.redis_bytes("coterie:*") / bench.repeats
    cost, sent = median([cost for cost, _ in runs]), runs[0][1]
    growth = cost.wall / above.wall if above else None
    verdict = f"{growth:.1f}" + ", **short**" * (growth > 12) if growth else ""
    each = (f"{total / trace.size:.2f}" for total in (1e6 * cost.cpu, stored, sent))
    print(f"| {name} | {trace.size:,} | {cost} | {verdict} | {' | '.join(each)} |", flush=True)
    return cost


def folding_cost(rig, agent, trace):
    """From the first publish of batches that were encoded beforehand. Also their bytes."""
    study, sizes = rig.new_study(), trace.sizes
    batches = rig.batches(study, trace.facts)

    def run():
        for at in range(0, len(batches), _PUBLISHED_AT_ONCE):
            rig.cluster.publisher.publish(batches[at : at + _PUBLISHED_AT_ONCE])
        rig.wait_for_counts(study, sizes)

    cost = cost_of(run, agent.child.pid)[1]
    assert rig.state(study).digest == trace.digest
    return cost, sum(len(one.value) for one in batches)
