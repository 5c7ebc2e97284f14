"""Redis memory for sightings, beside a hash for each user's day with a field for each cell."""

import polars as pl

from coterie.events.model import sighting_count
from coterie.ingest.sink import StoreSink
from ingest_rows.rig import Rig
from ingest_rows.traces import Trace, reality_mining, simulated

HEADING = (
    "| Input | Distinct sightings | Coterie, bytes each | Of which counts | Hashes, bytes each "
    "| Target: half, or under 8 |\n|---|---|---|---|---|---|"
)
_CAMPUSES = ((100, 0, 24 * 28), (2000, 0, 48), (10_000, 0, 24))


def rows(bench):
    for users, first, stop in _CAMPUSES:
        _row(bench, f"{users:,} simulated users, {stop - first} h", simulated(users, first, stop))
    if (records := reality_mining(bench.data)) is not None:
        _row(bench, "Reality Mining", records)


def _row(bench, name, records):
    scans = records.filter("scan").unique(["time", "user", "peer"], maintain_order=True)
    size, trace = sighting_count(scans), Trace.of([scans])
    with Rig(bench) as rig:
        study = rig.new_study()
        for facts in trace.facts:
            StoreSink(rig.store).write({study: facts})
        assert rig.state(study).digest == trace.digest
        _write_hashes(rig.redis, scans)
        ours, counts, theirs = (
            rig.redis_bytes(keys) / size for keys in ("coterie:*", "coterie:*/counts/*", "counts:*")
        )
    verdict = "met" if ours < 8 or 2 * ours <= theirs else "**short**"
    print(
        f"| {name} | {size:,} | {ours:.1f} | {counts:.1f} | {theirs:.1f} | {verdict} |", flush=True
    )


def _write_hashes(client, scans):
    hour = pl.col("time") // 3600
    cells = scans.drop_nulls("peer").group_by(
        key=pl.format("counts:{}:{}", "user", hour // 24),
        field=pl.format("{}:{}", hour % 24, "peer"),
    )
    writing = client.pipeline(transaction=False)
    for key, fields, amounts in cells.len().group_by("key").agg("field", "len").iter_rows():
        writing.hset(key, mapping=dict(zip(fields, amounts, strict=True)))
    writing.execute()
