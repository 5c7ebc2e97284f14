"""A day's scored predictions in the form in which they are stored, and pages of them."""

import io
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np
import polars as pl
import zstandard

from coterie.numerics.arrays import Bools
from coterie.prediction.scored_day import Outcomes, ScoredDay
from coterie.prediction.scoring import SCORED, Tally, outcome_columns, tallies

_USERS_A_BLOCK, _PARQUET, _COLUMNS = 250, b"PAR1", len(outcome_columns("place"))
_USER_SLOTS_AT_ONCE = 10_000
_ORDER = ("slot_start", "user", "lead")


class _Block(msgspec.Struct, frozen=True):
    users: list[str]
    """In order, and before those of the next block."""
    cases: list[int]
    """How many of them each question was put to."""
    levels: list[bytes]
    """Each `Outcomes.table` in Zstandard, with the least significant byte first."""


class _Part(msgspec.Struct, frozen=True):
    """A `ScoredDay`, in blocks that can be unpacked alone."""

    slot_starts: list[int]
    leads: list[int]
    slot: int
    names: list[list[str]]
    blocks: list[_Block]

    @classmethod
    def of(cls, day: ScoredDay) -> Self:
        cases, blocks = day.cases(), []
        for first in range(0, len(day.users), _USERS_A_BLOCK):
            some = slice(first, first + _USERS_A_BLOCK)
            tables = (level.table[:, some] for level in day.levels)
            raw = (own.astype(own.dtype.newbyteorder("<"), "C").data for own in tables)
            packed = [zstandard.compress(own, 1) for own in raw]
            blocks.append(_Block(list(day.users[some]), cases[some].sum(axis=0).tolist(), packed))
        names = [list(level.names) for level in day.levels]
        return cls(day.slot_starts.tolist(), day.leads.tolist(), day.slot, names, blocks)

    def rows(self, blocks: list[_Block], kept: Bools | bool = True) -> pl.DataFrame:
        return self.day(blocks).table(kept)

    def day(self, blocks: list[_Block]) -> ScoredDay:
        levels, users = [], [user for block in blocks for user in block.users]
        for at, names in enumerate(self.names):
            tables = []
            for block in blocks:
                raw, shape = (
                    zstandard.decompress(block.levels[at]),
                    (len(block.users), len(self.leads)),
                )
                width = len(raw) // (_COLUMNS * shape[0] * shape[1])
                tables.append(np.frombuffer(raw, f"<u{width}").reshape(_COLUMNS, *shape))
            levels.append(Outcomes(names, np.concatenate(tables, axis=1)))
        starts, leads = np.array(self.slot_starts), np.array(self.leads)
        return ScoredDay(users, starts, leads, self.slot, levels)


@dataclass(frozen=True)
class PackedScores:
    tables: list[bytes]
    """Each is of some of the users, in their order: a `_Part`, or else Parquet."""
    tallies: list[Tally]

    @classmethod
    def of(cls, scored: ScoredDay | pl.DataFrame) -> Self:
        """Rows that were restored, or had someone taken out, have no other form than a table."""
        if isinstance(scored, ScoredDay):
            found = scored.tallies()
            return cls([msgspec.msgpack.encode(_Part.of(scored))] if found else [], found)
        if scored.is_empty():
            return cls([], [])
        scored.write_parquet(table := io.BytesIO(), statistics=False)
        return cls([table.getvalue()], tallies(scored))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.tables + other.tables, self.tallies + other.tallies)


def unpacked(tables: list[bytes]) -> pl.DataFrame:
    """As SCORED rows."""
    parts = (pl.read_parquet(io.BytesIO(one)) if _is_parquet(one) else _part(one) for one in tables)
    return complete(*(one.rows(one.blocks) if isinstance(one, _Part) else one for one in parts))


def in_pieces(tables: list[bytes]) -> Iterator[pl.DataFrame]:
    """The same a few slots at a time, in their order."""
    if not tables or any(map(_is_parquet, tables)):
        yield unpacked(tables)
        return
    days = [part.day(part.blocks) for part in map(_part, tables)]
    starts, slot = np.unique(days[0].slot_starts, return_inverse=True)
    slots_at_once = max(_USER_SLOTS_AT_ONCE // sum(len(day.users) for day in days), 1)
    for first in range(0, len(starts), slots_at_once):
        asked = np.flatnonzero((first <= slot) & (slot < first + slots_at_once))
        yield complete(*(day.of_questions(asked).table() for day in days))


def complete(*scored: pl.DataFrame) -> pl.DataFrame:
    """As one table, with empty columns for what did not exist when it was stored."""
    return pl.concat([SCORED.to_frame(), *scored], how="diagonal")


def scored_page(tables: list[bytes], page: slice, user: str | None) -> tuple[pl.DataFrame, int]:
    """Some SCORED rows in order of slot, user and lead, and how many there are in all.

    Only the blocks that hold those rows are unpacked.
    """
    if not tables or any(map(_is_parquet, tables)):
        rows = unpacked(tables) if user is None else unpacked(tables).filter(user=user)
        return rows.sort(_ORDER)[page], rows.height
    blocks = [(part, block) for part in map(_part, tables) for block in part.blocks]
    if user is not None:
        at = bisect_left(blocks, user, key=lambda one: one[1].users[-1])
        part, block = blocks[min(at, len(blocks) - 1)]
        rows = part.rows([block], np.array([[name == user] for name in block.users]))
        return rows.sort(_ORDER)[page], rows.height
    # A cell is one block's rows for one slot. The page is within a run of cells.
    starts, slot = np.unique(blocks[0][0].slot_starts, return_inverse=True)
    sizes = np.array([np.bincount(slot, block.cases, len(starts)) for _, block in blocks], int).T
    ends = sizes.cumsum().reshape(sizes.shape)
    first, stop, _ = page.indices(total := int(ends[-1, -1]))
    needed = (sizes > 0) & (ends > first) & (ends - sizes < stop)
    found = [
        part.rows([block], own[slot])
        for (part, block), own in zip(blocks, needed.T, strict=True)
        if own.any()
    ]
    skipped = first - (ends - sizes)[needed].min(initial=first)
    return complete(*found).sort(_ORDER).slice(skipped, max(stop - first, 0)), total


def _is_parquet(table: bytes) -> bool:
    return table.startswith(_PARQUET)


def _part(table: bytes) -> _Part:
    return msgspec.msgpack.decode(table, type=_Part)
