"""What one small fold costs, and what it tells those who follow the shard."""

from contextlib import closing

import numpy as np
import polars as pl
import pytest

from coterie.durations import DAY
from coterie.events.model import NO_END
from coterie.ids import key_of
from coterie.ingest.sink import StoreSink
from coterie.localtime import ALWAYS
from coterie.registry.records import StoredRecords
from coterie.registry.studies import Studies
from coterie.registry.study import Study
from coterie.state import changes
from coterie.state.changes import Gap
from coterie.state.derive import summed
from coterie.state.facts import Facts
from coterie.state.layers import ASSOCIATIONS, COUNTS, SIGHTINGS, USERS, VISITS
from coterie.state.shard import Shard, shard_space
from coterie.state.stored import StoredState
from coterie.store import transact
from coterie.store.sqlite_store import SqliteStore
from coterie.upkeep.forgetting import forget
from leaks import holds
from samples import MONDAY, SECRET, association, facts, scan

STUDY = Study("s", shards=1)


class CountingStore(SqliteStore):
    bytes_read = bytes_written = 0

    def read(self, space, names):
        version, blocks = super().read(space, names)
        self.bytes_read += sum(map(len, filter(None, blocks)))
        return version, blocks

    def commit(self, space, version, blocks):
        self.bytes_written += sum(map(len, filter(None, blocks.values())))
        return super().commit(space, version, blocks)


def crowd(users, days, each):
    """Every user has so many sightings and associations in the half hour after each midnight."""
    random, size = np.random.default_rng(1), users * days * each
    keys = random.integers(1, 2**64, users, np.uint64)
    rows = pl.DataFrame(
        {
            "time": MONDAY - random.integers(0, days, size) * DAY + random.integers(0, 1800, size),
            "user": np.resize(keys, size),
            "peer": random.choice(keys, size),
            "place": random.integers(0, 50, size),
        }
    ).with_columns(rssi=-60, end=NO_END, name="user")
    layers = SIGHTINGS, ASSOCIATIONS, USERS
    return Facts(*(rows.select(layer.schema.names()).cast(layer.schema) for layer in layers))


def bytes_of_one_fold(path, held):
    with closing(CountingStore(path)) as store:
        StoreSink(store).write({STUDY: held})
        store.bytes_read = store.bytes_written = 0
        now = MONDAY + 1800
        StoreSink(store).write({STUDY: facts([scan("a", now, "b"), association("a", now, "x")])})
        counted = np.array([store.bytes_read, store.bytes_written])
        assert StoredState.read(store, STUDY).users["name"].is_in(["a"]).any()
        return counted


@pytest.mark.parametrize(
    ("small", "large"),
    [((3000, 1, 4), (48_000, 1, 4)), ((8, 256, 8), (8, 4096, 8))],
    ids=["users", "days"],
)
def test_a_small_fold_moves_no_more_bytes_in_a_study_sixteen_times_as_large(tmp_path, small, large):
    """The sizes leave the newest page, which an association reads, about as full in both."""
    before = bytes_of_one_fold(tmp_path / "small", crowd(*small))
    after = bytes_of_one_fold(tmp_path / "large", crowd(*large))
    assert (after < 1.1 * before).all(), (before, after)


def ask(store, question):
    return transact(store, shard_space(0), lambda own: question(Shard(own, STUDY)))


def write(store, *events, study=STUDY):
    StoreSink(store).write({study: facts(events)})


def test_the_log_brings_a_followers_counts_and_visits_up_to_date(store):
    write(store, scan("a", MONDAY, "b"), association("a", MONDAY, "x"))
    stamp = ask(store, lambda shard: shard.head.stamp)
    before = StoredState.read(store, STUDY)
    held = {one: before.kept_rows(one, *ALWAYS) for one in (COUNTS, VISITS)}
    write(store, scan("a", MONDAY, "b", "c"))
    write(store, association("a", MONDAY + 60, "y"), scan("c", MONDAY + 5, "a"))
    change, state = ask(store, lambda own: own.changes_since(stamp)), StoredState.read(store, STUDY)
    assert change.sightings["peer"].to_list() == [key_of("c"), key_of("a")]
    assert change.associations["place"].to_list() == ["y"]
    assert set(change.users["name"]) == {"a", "c"}
    for layer, more in ((COUNTS, change.counts), (VISITS, change.visits)):
        now = summed(layer, state.kept_rows(layer, *ALWAYS))
        assert summed(layer, held[layer], more).equals(now)


def test_a_follower_is_told_of_what_the_log_does_not_hold(store, monkeypatch):
    monkeypatch.setattr(changes, "LOGGED_FOLDS", 2)
    monkeypatch.setattr(changes, "FOLD_ROWS", 4)
    write(store, scan("a", MONDAY, "b"))
    stamp = ask(store, lambda shard: shard.head.stamp)
    write(store, scan("a", MONDAY + 1, "b", "c"), scan("a", MONDAY + 9, "b"))
    assert ask(store, lambda shard: shard.changes_since(stamp)) == Gap(MONDAY + 1, MONDAY + 9)
    for second in (10, 11):
        write(store, scan("a", MONDAY + second, "b"))
    assert ask(store, lambda shard: shard.changes_since(stamp)) == Gap()
    assert (
        len(store._db.execute("SELECT 1 FROM blocks WHERE name LIKE '%/change/%'").fetchall()) == 2
    )


def test_a_withdrawal_reaches_the_tails_the_log_and_every_band(store):
    studies, person = Studies(StoredRecords(store), SECRET, 1), "the-person"
    study = studies.create("s", {})
    events = (
        scan(person, MONDAY, "b"),
        scan("b", MONDAY, person),
        association(person, MONDAY, "den"),
    )
    traces = [person.encode(), key_of(person).to_bytes(8, "little")]

    def found():
        return holds([row[0] for row in store._db.execute("SELECT block FROM blocks")], traces)

    StoreSink(store).write({study: crowd(3000, 1, 1)})
    write(store, *events, study=study)
    assert found() == traces
    forget(store, studies, "s", person)
    assert found() == []
    write(store, *events, study=studies.get("s"))
    assert found() == []
