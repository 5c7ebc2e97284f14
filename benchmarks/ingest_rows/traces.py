"""The inputs, and the state that each must end in."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import msgspec
import polars as pl

from coterie.events.json_lines import to_json_lines
from coterie.events.model import Events
from coterie.formats.reading import Reading
from coterie.registry.sharding import DEFAULT_SHARDS
from coterie.registry.study import Study
from coterie.state.digest import combined, state_digest
from coterie.state.facts import Facts
from coterie.state.layers import ASSOCIATIONS, LAYERS, SIGHTINGS
from coterie.state.memory import MemoryState
from coterie.state.merging import record_count
from coterie_replay.campus import Campus
from coterie_replay.simulator import Simulator
from ingest_rows.rig import SECRET

REPLAYED_AT_ONCE = 250_000


def simulated_hours(users, first, stop, seed=7):
    """Hours are counted from a Monday's midnight."""
    return islice(Simulator(Campus(users, -(-stop // 24), seed)).hours(), first, stop)


def simulated(users, first, stop):
    return pl.concat(simulated_hours(users, first, stop))


def reality_mining(data):
    """None where the public traces are absent."""
    files = list(data.glob("reality-mining/*"))
    return pl.concat(one.records for one in Reading(files)).sort("time") if files else None


def json_events(records):
    """Each event's user and text, in order of time. A scan is one event."""
    lines = to_json_lines(records).splitlines()
    events = sorted(zip(map(msgspec.json.decode, lines), lines, strict=True), key=_time)
    return [(event["user"], line) for event, line in events]


def _time(pair):
    return pair[0]["time"]


@dataclass
class Trace:
    facts: list[Facts]

    @classmethod
    def of(cls, parts, rows=REPLAYED_AT_ONCE):
        chunks = (chunk for records in parts for chunk in records.iter_slices(rows))
        return cls([Facts.of(Events(chunk), SECRET) for chunk in chunks])

    @cached_property
    def sizes(self):
        """Sightings and associations, by shard."""
        return sum(map(shard_sizes, self.facts), Counter())

    @property
    def size(self):
        return self.sizes.total()

    @cached_property
    def digest(self):
        """Worked out with no Kafka and no store, a shard at a time."""
        hashes = [
            MemoryState.of((_part(chunk, shard) for chunk in self.facts), Study("expected")).hashes
            for shard in self.sizes
        ]
        return state_digest({at.name: combined(one[at.name] for one in hashes) for at in LAYERS})


def shard_sizes(facts):
    return Counter(
        {
            shard: record_count(SIGHTINGS, part.sightings)
            + record_count(ASSOCIATIONS, part.associations)
            for shard, part in facts.by_shard(DEFAULT_SHARDS)
        }
    )


def _part(facts, shard):
    own = pl.col("user") % DEFAULT_SHARDS == shard
    return Facts(facts.sightings.filter(own), facts.associations.filter(own))
