from base64 import b64decode

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coterie import limits
from coterie.coding import coded, order_of, sort_key
from coterie.ingest import batch
from coterie.registry.study import Study
from coterie.serialization import unpacked_size
from coterie.settings import Settings
from coterie.state import columns
from coterie.state.facts import Facts
from coterie.state.layers import ASSOCIATIONS, SIGHTINGS, VISITS
from coterie.state.memory import MemoryState
from samples import association, facts, scan

EVENTS = [
    scan("a", 5, {"id": "b", "rssi": -60}),
    association("a", 5, "x", end=9),
    association("a", 9, None),
]
# What the release of format 1 made of those events.
BLOCK_1 = "ASi1L/0gO10BAPiUxBAFAAkAxBBA+J45W2ZCL5KheMDEEAAAAAAAAAAABABDkbJCEBh4AFo="
BATCH_1 = (
    "ASi1L/0gfZUCAJQDlaFzAKFmgJOUxAgFAMQIQPieOVtmQi/ECIRywuNNhU91xAHElMQQBQAJAMQQkqF4wMQQk8QIkaFhCQ"
    "Bg2MAmmRwBQ5FaIaApgsHAgOEM4As="
)
VALUES = {
    pl.Int8: st.integers(-128, 127),
    pl.Int32: st.integers(-(2**31), 2**31 - 1),
    pl.Int64: st.integers(-(2**40), 2**61) | st.integers(0, 2),
    pl.UInt64: st.integers(0, 2**64 - 1) | st.integers(0, 2),
    pl.String: st.sampled_from([None, "", "a", "B", "zoë", "longer than twelve bytes"]),
}


def tables(layer):
    rows = st.tuples(*(VALUES[type(dtype)] for dtype in layer.schema.values()))
    return st.lists(rows).map(
        lambda found: (layer, pl.DataFrame(found, layer.schema, orient="row"))
    )


@settings(max_examples=100)
@given(st.sampled_from([SIGHTINGS, ASSOCIATIONS, VISITS]).flatmap(tables))
def test_any_table_sorts_as_polars_sorts_it_and_comes_back_from_packing(table):
    layer, rows = table
    assert rows[order_of(sort_key(rows))].equals(rows.sort(rows.columns, nulls_last=True))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(columns, "_WORTH_PACKING", 2)
        blocks = [columns.pack(layer, part) for part in (rows[:1], rows[1:])]
    assert columns.unpack(layer, blocks).equals(rows)


def test_many_keys_keep_their_own_codes_though_their_hashes_collide():
    keys = np.random.default_rng(0).integers(0, 2**64, 70_000, np.uint64).repeat(2)
    distinct, codes = coded(pl.Series(keys))
    assert (distinct.to_numpy() == np.unique(keys)).all()
    assert (distinct.to_numpy()[codes] == keys).all()


def test_blocks_batches_and_digests_of_format_1_still_hold():
    def digest(*parts):
        return MemoryState.of(parts, Study("s", Settings(max_silence=1800))).digest

    assert columns.unpack(ASSOCIATIONS, [b64decode(BLOCK_1)]).equals(facts(EVENTS).associations)
    published = batch.facts_in([batch.decode(b64decode(BATCH_1), 0)])
    assert digest(published) == "ab268ed9237e1f0ee53ef3e201a52707"
    address = "0a:1b:2c:3d:4e:5f"
    every_kind_of_id = [
        scan(address, 5, "zoë", "x" * 32, "key:00000000000000ff"),
        scan("a", 7),
        association("a", 5, address),
    ]
    assert digest(published, facts(every_kind_of_id)) == "098fd29436b2f18ffe2f9cecb58dfd40"


def test_batches_of_the_longest_ids_fit_kafkas_limit_before_compression():
    events = [association(f"{n:x<{limits.ID_BYTES}}", n, "p" * limits.ID_BYTES) for n in range(40)]
    many = Facts.joined([facts(events)] * 1500)
    messages = list(batch.encode(Study("s"), many, "f"))
    assert max(unpacked_size(message) for _, message in messages) < 10**6
    assert sum(batch.decode(value, shard).record_count() for shard, value in messages) == 60_000
