import polars as pl
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from coterie.errors import CoterieError, FormatVersionError, InputError
from coterie.ids import NOBODY, keys_of
from coterie.ingest import batch
from coterie.ingest.sink import StoreSink, align
from coterie.registry.records import StoredRecords
from coterie.registry.studies import Studies
from coterie.registry.study import Study
from coterie.serialization import FORMAT_VERSION, serialize
from coterie.settings import Settings
from coterie.state import columns, memory, page_index, pages, parts, spill, user_table
from coterie.state.clock import study_clock
from coterie.state.layers import COUNTS, LAYERS, VISITS
from coterie.state.memory import MemoryState
from coterie.state.status import Account, StatusReader
from coterie.state.stored import StoredState
from coterie.store.sqlite_store import SqliteStore
from reference import state as reference
from samples import MONDAY, SECRET, association, facts, facts_of, scan, simulated

NAMES = ["007", "7", "u1", "zoë"]
NAME_OF = dict(zip(keys_of(pl.Series(NAMES)), NAMES, strict=True))
STUDY = Study("s")
# A midnight, and New York's clock changes of spring and autumn.
ORIGINS = [MONDAY, 1_772_953_200, 1_793_512_800]

users = st.sampled_from(NAMES)
times = st.builds(
    lambda origin, step: origin + 420 * step, st.sampled_from(ORIGINS), st.integers(-12, 12)
)
devices = st.fixed_dictionaries({"id": users, "rssi": st.sampled_from([None, -90, -70, -50])})
scans = st.builds(
    lambda user, time, seen: scan(user, time, *seen), users, times, st.lists(devices, max_size=3)
)
associations = st.builds(
    lambda user, time, place, minutes: association(
        user, time, place, end=None if minutes is None else time + 60 * minutes
    ),
    users,
    times,
    st.sampled_from([None, "5188.4", "5188.40", "a"]),
    st.sampled_from([None, None, 0, 3, 10, 60, 200]),
)
rules = st.builds(
    Settings,
    timezone=st.sampled_from(["UTC", "America/New_York", "Asia/Kathmandu"]),
    interval=st.sampled_from([1800, 3600, 7200]),
    max_silence=st.sampled_from([None, None, 600, 7200]),
    min_rssi=st.sampled_from([None, -70]),
)


def cells(state, layer):
    rows = state.rows(layer, *pages.ALWAYS).iter_rows()
    return {(t, NAME_OF[u], NAME_OF.get(x, x)): n for t, u, x, n, *_ in rows if x != NOBODY}


def fold(store, events, study=STUDY):
    StoreSink(store).write({study: facts(events)})
    return StoredState.read(store, study)


@pytest.mark.slow
@settings(max_examples=80)
@given(
    st.lists(scans | associations, min_size=8, max_size=50),
    rules,
    st.randoms(use_true_random=False),
)
def test_any_order_batching_and_repetition_gives_the_reference_counts(
    tmp_path_factory, events, rules, random
):
    store, study = SqliteStore(tmp_path_factory.mktemp("s") / "s"), Study("s", rules, shards=2)
    arriving = events + random.sample(events, len(events) // 2)
    random.shuffle(arriving)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pages, "PAGE_ROWS", 3)
        patch.setattr(pages, "TAIL_ROWS", random.choice([0, 6, 20, 1000]))
        patch.setattr(pages, "_USERS_A_BAND", 1)
        patch.setattr(pages, "_LEAST_BAND_ROWS", 1)
        patch.setattr(page_index, "VOLUME_HASHES", 2)
        patch.setattr(user_table, "BAND_USERS", 1)
        patch.setattr(columns, "_WORTH_PACKING", 3)
        while arriving:
            size = random.randint(1, 12)
            StoreSink(store).write({study: facts(arriving[:size])})
            del arriving[:size]
    stored = StoredState.read(store, study)
    assert cells(stored, COUNTS) == reference.counts(events, rules)
    assert cells(stored, VISITS) == reference.visits(events, rules, 900)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parts, "PART_ROWS", random.choice([2, 1000]))
        patch.setattr(spill, "MEMORY_BYTES", random.choice([0, 300, 10**6]))
        patch.setattr(memory, "BLOCK_ROWS", 5)
        chunks = (facts(events[first : first + 20]) for first in range(0, len(events), 20))
        whole = MemoryState.of(chunks, STUDY).under(study)
    assert (stored.digest, stored.clock) == (whole.digest, whole.clock)
    assert sorted(stored.users.rows()) == sorted(whole.users.rows())
    for layer in LAYERS:
        for span in (pages.ALWAYS, (MONDAY - 900, MONDAY + 1800)):
            theirs, ours = stored.kept_rows(layer, *span), whole.kept_rows(layer, *span)
            assert ours["time"].is_sorted()
            assert theirs.sort(layer.key).equals(ours.sort(layer.key))
    store.close()


def test_the_digest_tells_apart_states_that_differ_in_any_one_field():
    variants = [
        [scan("a", MONDAY, "b")],
        [scan("b", MONDAY, "a")],
        [scan("a", MONDAY + 1, "b")],
        [scan("a", MONDAY, {"id": "b", "rssi": -60})],
        [scan("a", MONDAY)],
        [association("a", MONDAY, "b")],
        [association("a", MONDAY, None)],
        [association("a", MONDAY, "b", end=MONDAY + 1800)],
        [],
    ]
    digests = {MemoryState.of([facts(events)], Study("s")).digest for events in variants}
    assert len(digests) == len(variants)


def test_a_late_association_takes_back_a_visit_past_midnight(store):
    before = fold(store, [association("u1", MONDAY - 600, "a")])
    assert cells(before, VISITS) == {
        (MONDAY - 900, "u1", "a"): 600,
        (MONDAY, "u1", "a"): 900,
        (MONDAY + 900, "u1", "a"): 300,
    }
    after = fold(store, [association("u1", MONDAY - 60, None)])
    assert cells(after, VISITS) == {(MONDAY - 900, "u1", "a"): 540}
    assert len(after.days) == 1


def test_every_record_is_accounted_for_and_a_strangers_sightings_apply_when_they_report(store):
    reader = StatusReader(store)
    fold(
        store,
        [scan("a", MONDAY, "b", "b", "a", "c"), scan("b", MONDAY), scan("a", "soon", "b", "c")],
    )
    assert reader.status(STUDY).records == Account(
        6, 1, duplicate=1, pending=1, ignored=1, rejected=2
    )
    assert reader.status(STUDY).rejected == {"bad_time": 2}
    fold(store, [association("c", MONDAY, "x")])
    assert reader.status(STUDY).records == Account(
        7, 3, duplicate=1, pending=0, ignored=1, rejected=2
    )


def test_changed_settings_correct_the_past_and_a_stale_writer_cannot_undo_them(store):
    records, studies = simulated(12, 3), Studies(StoredRecords(store), SECRET)
    old = studies.create("s", {})
    StoreSink(store).write({old: facts_of(records[:5000])})
    new = studies.change("s", {"timezone": "Asia/Tokyo", "min_rssi": -70, "max_silence": "5m"})
    assert not StoredState.read(store, new).aligned
    align(store, new)
    StoreSink(store).write({old: facts_of(records[5000:])})
    align(store, new)
    state = StoredState.read(store, new)
    assert state.aligned
    assert state.digest == MemoryState.of([facts_of(records)], new).digest


def test_a_deleted_study_leaves_nothing_and_its_late_events_stay_out(store):
    studies = Studies(StoredRecords(store), SECRET)
    old, other = studies.create("s", {}), studies.create("other", {})
    kept = fold(store, [scan("a", MONDAY, "b")], other).digest
    fold(store, [scan("a", MONDAY, "b"), association("a", MONDAY, "x")], old)
    studies.delete("s")
    new = studies.create("s", {})
    assert StoredState.read(store, new).users.is_empty()
    align(store, new)
    fold(store, [scan("a", MONDAY, "c")], old)
    assert all(
        StoredState.read(store, new).rows(layer, *pages.ALWAYS).is_empty() for layer in LAYERS
    )
    assert store._db.execute("SELECT name FROM blocks WHERE name LIKE 's/%'").fetchall() == [
        ("s/head",)
    ]
    assert StoredState.read(store, other).digest == kept


def test_state_of_an_unknown_format_is_refused_untouched(store):
    fold(store, [scan("a", MONDAY, "b")])
    store._db.execute("UPDATE blocks SET block = x'63ffff'")
    with pytest.raises(FormatVersionError):
        fold(store, [scan("a", MONDAY, "c")])
    assert store._db.execute("SELECT DISTINCT block FROM blocks").fetchall() == [(b"\x63\xff\xff",)]


@pytest.mark.parametrize(
    ("latest", "clock"),
    [
        ([], None),
        ([5], 5),
        ([MONDAY] * 20 + [MONDAY + 10**7] * 2, MONDAY),
        ([MONDAY] * 20 + [0], MONDAY),
        ([MONDAY] * 100 + [MONDAY + 3600] * 5, MONDAY),
        ([MONDAY] * 100 + [MONDAY + 90 * 86400] * 5, MONDAY + 90 * 86400),
    ],
    ids=["empty", "alone", "one bad row", "a zero", "a few ahead", "after most have left"],
)
def test_the_clock_follows_a_quorum(latest, clock):
    assert study_clock(pl.Series(latest, dtype=pl.Int64).to_numpy()) == clock


def test_batches_carry_facts_whole_and_within_kafkas_limit():
    whole = facts_of(simulated(200, 3))
    messages = list(batch.encode(STUDY, whole, "f"))
    assert max(len(message) for _, message in messages) < 10**6
    back = batch.facts_in([batch.decode(message, shard, 16) for shard, message in messages])
    assert MemoryState.of([back], Study("s")).digest == MemoryState.of([whole], Study("s")).digest


@given(st.data())
def test_a_damaged_batch_is_refused_or_folds_without_error(data):
    [(shard, message)] = batch.encode(
        STUDY, facts([scan("a", 5, "b"), association("a", 5, "x")]), "f"
    )
    assert batch.decode(message, shard + 1, 16) is None
    plain = bytearray(zstandard.decompress(message[1:]))
    for _ in range(data.draw(st.integers(1, 3))):
        plain[data.draw(st.integers(0, len(plain) - 1))] = data.draw(st.integers(0, 255))
    if damaged := batch.decode(
        bytes([FORMAT_VERSION]) + zstandard.compress(bytes(plain)), shard, 16
    ):
        assert MemoryState.of(
            [batch.facts_in([damaged])], Study("s", Settings(timezone="Asia/Tokyo"))
        ).digest


def test_a_deployment_keeps_its_number_of_shards_and_its_store_serves_no_other(store):
    study = Studies(StoredRecords(store), SECRET, 256).create("s", {})
    events = [scan(f"u{number}", MONDAY, "a") for number in range(40)]
    assert fold(store, events, study).digest == MemoryState.of([facts(events)], study).digest
    assert Studies(StoredRecords(store), SECRET).get("default").shards == 256
    with pytest.raises(InputError, match=r"has 256 shards.*coterie backup"):
        Studies(StoredRecords(store), SECRET, 16)
    with pytest.raises(CoterieError, match="a store of its own"):
        StoredState.read(store, STUDY)


def test_a_deployment_that_recorded_no_number_of_shards_has_16(store):
    StoredRecords(store).put({"fingerprint": serialize(SECRET.fingerprint)})
    with pytest.raises(InputError, match="has 16 shards"):
        Studies(StoredRecords(store), SECRET, 32)
