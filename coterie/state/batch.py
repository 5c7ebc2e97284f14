"""The wire form of facts: columnar batches, each for one study and one shard."""

from collections.abc import Iterator, Sequence

import msgspec
import numpy as np
import polars as pl

from coterie import limits
from coterie.errors import FormatVersionError
from coterie.events.model import NO_END
from coterie.registry.study import Study
from coterie.sealing import seal, unseal
from coterie.state.columns import Columns, from_columns, row_count, to_columns
from coterie.state.facts import Facts
from coterie.state.layers import ASSOCIATIONS, SHARDS, SIGHTINGS, USERS
from coterie.state.ledger import Ledger

# With ids of the greatest length, and no gain from compression, these still fit Kafka's 1 MB.
_ROWS = {SIGHTINGS: 16_384, ASSOCIATIONS: 1_024, USERS: 1_024}
_LATEST_TIME = 2**33


class Batch(msgspec.Struct, array_like=True, frozen=True):
    study: str
    generation: int
    fingerprint: str
    """Of the secret that made its pseudonyms."""
    ledger: Ledger
    tables: tuple[Columns, Columns, Columns]
    """Sightings, associations and users."""

    def record_count(self) -> int:
        sightings, associations, _ = self.tables
        refused = sum(self.ledger.ignored.values()) + sum(self.ledger.rejected.values())
        peers = np.count_nonzero(_numbers(sightings[2]))
        return int(peers) + row_count(ASSOCIATIONS, associations) + refused


def encode(study: Study, facts: Facts, fingerprint: str) -> Iterator[tuple[int, bytes]]:
    """Yield each batch with its shard."""
    for shard, part in facts.by_shard():
        tables = dict(zip(_ROWS, (part.sightings, part.associations, part.users), strict=True))
        pieces = max(1, *(-(-rows.height // _ROWS[layer]) for layer, rows in tables.items()))
        for piece in range(pieces):
            sightings, associations, users = (
                to_columns(layer, _piece(rows, piece, _ROWS[layer]))
                for layer, rows in tables.items()
            )
            ledger = Ledger() if piece else part.ledger
            tables_of_piece = sightings, associations, users
            yield (
                shard,
                seal(Batch(study.name, study.generation, fingerprint, ledger, tables_of_piece)),
            )


def _piece(rows: pl.DataFrame, number: int, size: int) -> pl.DataFrame:
    return rows.slice(number * size, size)


def decode(message: bytes, shard: int) -> Batch | None:
    """None unless the message is a sound batch for this shard, which the fold can trust."""
    try:
        batch = unseal(message, Batch, limits.BATCH_BYTES)
        for layer, columns in zip(_ROWS, batch.tables, strict=True):
            row_count(layer, columns)
    except (ValueError, FormatVersionError):
        return None
    for columns in batch.tables:
        times, users = _numbers(columns[0]), _numbers(columns[1])
        if (times > _LATEST_TIME).any() or (users % SHARDS != shard).any():
            return None
    _, associations, users_table = batch.tables
    ends = _numbers(associations[3])
    lengths = (ends - _numbers(associations[0]))[ends != NO_END]
    sound = (
        (lengths <= limits.ASSOCIATION_SECONDS).all()
        and None not in list(users_table[2])
        and batch.ledger.is_a_senders
    )
    return batch if sound else None


def _numbers(column: object) -> np.typing.NDArray[np.uint64]:
    assert isinstance(column, bytes)
    return np.frombuffer(column, "<u8")


def facts_in(batches: Sequence[Batch]) -> Facts:
    sightings, associations, users = (
        from_columns(layer, [batch.tables[index] for batch in batches])
        for index, layer in enumerate(_ROWS)
    )
    ledgers = [batch.ledger for batch in batches if batch.ledger != Ledger()]
    return Facts(sightings, associations, users, sum(ledgers, Ledger()))
