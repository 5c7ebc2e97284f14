"""Puts any amount of records, from any number of unsorted files, in order of time."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import polars as pl

from coterie.events.model import RECORDS

_RUN_ROWS = 1_000_000
_BLOCK_ROWS = 16_384
CHUNK_ROWS = 250_000


@dataclass(frozen=True, order=True)
class _Block:
    first_time: int
    position: int
    size: int


class TimeOrder:
    """An external merge sort. Memory holds one run while adding, and a block of each run after."""

    def __init__(self, scratch: IO[bytes], run_rows: int = _RUN_ROWS) -> None:
        self._scratch = scratch
        self._run_rows = run_rows
        self._waiting: list[pl.DataFrame] = []
        self._blocks: list[_Block] = []
        self.size = 0

    def add(self, records: pl.DataFrame) -> None:
        self._waiting.append(records)
        self.size += records.height
        if sum(part.height for part in self._waiting) >= self._run_rows:
            self._spill()

    def chunks(self, rows: int = CHUNK_ROWS) -> Iterator[pl.DataFrame]:
        """Of about so many rows each."""
        self._spill()
        blocks = sorted(self._blocks)
        held, fresh_rows = [RECORDS.to_frame()], 0
        for block, following in zip(blocks, [*blocks[1:], None], strict=False):
            self._scratch.seek(block.position)
            held.append(pl.read_ipc_stream(io.BytesIO(self._scratch.read(block.size))))
            fresh_rows += held[-1].height
            if following is None or fresh_rows >= min(rows, self._run_rows):
                records = _in_order(held)
                # No unread block has anything earlier than the next one's first time.
                ready = (records["time"] <= following.first_time).sum() if following else None
                yield from records[:ready].iter_slices(2 * rows)
                held, fresh_rows = [records[ready:]], 0

    def _spill(self) -> None:
        run = _in_order([RECORDS.to_frame(), *self._waiting])
        self._waiting = []
        for rows in run.iter_slices(min(_BLOCK_ROWS, self._run_rows)):
            packed = io.BytesIO()
            rows.write_ipc_stream(packed, compression="lz4")
            position = self._scratch.tell()
            self._blocks.append(
                _Block(rows["time"][0], position, self._scratch.write(packed.getvalue()))
            )


def _in_order(parts: list[pl.DataFrame]) -> pl.DataFrame:
    records = pl.concat(parts)
    return records if records["time"].is_sorted() else records.sort("time")
