"""A layer of one shard, stored as pages that each cover a stretch of time, and a tail.

Pages split when they fill, so a small study keeps weeks in one page and a large one minutes. A few
new rows go to the tail, which is one small block, and reach their pages when it is full. Whoever
reads a page gets the tail's rows for its stretch of time with it.
"""

from collections.abc import Sequence

import msgspec
import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from coterie.coding import Codes, order_of, sort_key
from coterie.localtime import ALWAYS
from coterie.state.columns import pack, pack_plain, unpack
from coterie.state.derive import summed
from coterie.state.digest import DayHashes, day_hashes
from coterie.state.frames import rows_at, rows_where, stacked
from coterie.state.layers import ASSOCIATIONS, COUNTS, VISITS, Layer, band_of
from coterie.state.merging import merge
from coterie.state.page_index import Page, PageIndex, Span
from coterie.store import Transaction

PAGE_ROWS = 8192
TAIL_ROWS = 1024
PAGES_AT_ONCE = 16
# A page spells out each key that it holds, which takes more rows to pay off among more users.
_USERS_A_STEP, _MOST_STEPS = 32, 8
# A new association is judged by its user's others, which must be found without reading everyone's.
_USERS_A_BAND, _LEAST_BAND_ROWS = 2048, 1024


class Contents(msgspec.Struct, array_like=True):
    """What a shard's head says of one layer."""

    newest_volume: list[int] = []
    """The time at which the last volume of the index starts, if there is one."""
    tail: DayHashes = {}
    """What the tail's rows add to the pages' hashes."""


def around(rows: pl.DataFrame, first: int, last: int) -> tuple[pl.DataFrame, ...]:
    """The rows before, within and after a closed range of time."""
    start, stop = np.searchsorted(rows["time"].to_numpy(), [first, last + 1]).tolist()
    return rows.slice(0, start), rows.slice(start, stop - start), rows.slice(stop)


class Pages:
    """Reads and rewrites one layer's pages within a transaction."""

    def __init__(
        self,
        transaction: Transaction,
        study: str,
        layer: Layer,
        contents: Contents,
        whole_index: list[Page] | None,
    ) -> None:
        """`contents` are changed in place, and are the caller's to save."""
        self.users = 0
        """The shard's, which decide the size of the pages that are written."""
        self._transaction, self._layer, self._contents = transaction, layer, contents
        self._prefix = f"{study}/{layer.name}/"
        self._tail_name = f"{self._prefix}tail"
        self._tail_rows: pl.DataFrame | None = None
        self.index = PageIndex(transaction, self._prefix, contents.newest_volume, whole_index)

    def hashes(self) -> list[DayHashes]:
        """The parts whose sum is the layer's. A day whose rows cancel out adds up to zero."""
        return [*(page.hashes for page in self.index.pages()), self._contents.tail]

    def newest_blocks(self) -> list[str]:
        """The names of those that nearly every fold into this layer starts by reading."""
        return self.index.blocks(ALWAYS[1]) + [self._tail_name] * bool(self._contents.tail)

    def covering(self, firsts: ArrayLike, lasts: ArrayLike) -> list[Span]:
        """The pages that meet any of these closed ranges of time, in order."""
        return self.index.covering(firsts, lasts)

    def stretches(self, stop: int = ALWAYS[1]) -> list[list[Span]]:
        """The pages before `stop`, some at a time."""
        return _in_runs(self.covering(ALWAYS[0], stop - 1))

    def read(self, spans: Sequence[Span]) -> pl.DataFrame:
        """All the rows of these pages, in order of time."""
        tail = self._tail_within(spans)
        return self._overlaid(self._stored([span.page for span in spans]), tail)

    def select(
        self, firsts: ArrayLike, lasts: ArrayLike, users: NDArray[np.uint64] | None = None
    ) -> pl.DataFrame:
        """The rows in these closed ranges, and perhaps some between them, in order of time.

        With `users`, only theirs. No block is read that is known to have none.
        """
        spans, first, last = self.covering(firsts, lasts), np.min(firsts), np.max(lasts)
        # Nothing slow comes between two reads, or a busy shard would keep a reader starting over.
        tail = self._tail_within(spans)
        stored = self._stored([span.page for span in spans if span.page.last >= first], users)

        def wanted(rows: pl.DataFrame) -> pl.DataFrame:
            rows = around(rows, first, last)[1]
            return (
                rows if users is None else rows_where(rows, np.isin(rows["user"].to_numpy(), users))
            )

        return self._overlaid(wanted(stored), wanted(tail))

    def has_room(self, rows: int) -> bool:
        """Whether the tail can take so many more."""
        return rows <= TAIL_ROWS and self._tail().height + rows <= TAIL_ROWS

    def append(self, *parts: pl.DataFrame) -> None:
        """Put amounts, or facts with keys that the layer does not have, in the tail."""
        if any(len(part) for part in parts):
            self._write_tail(self._settled(self._tail(), stacked(*parts)))

    def make_room(self) -> None:
        """Move the tail's rows to their pages, if it is over half full."""
        if self._contents.tail and self._tail().height > TAIL_ROWS // 2:
            self.empty_tail()

    def empty_tail(self) -> None:
        """Move the tail's rows to their pages."""
        if len(times := self._tail()["time"].to_numpy()):
            for spans in _in_runs(self.covering(times, times)):
                self.replace(spans, self.read(spans))

    def replace(self, spans: Sequence[Span], rows: pl.DataFrame) -> None:
        """Give each of these pages the `rows`, which are in order of time, that lie within it.

        They take the place of the tail's rows for those pages too.
        """
        times, successors = rows["time"].to_numpy(), []
        size = PAGE_ROWS * min(max(self.users // _USERS_A_STEP, 1), _MOST_STEPS)
        for page, following in spans:
            first, stop = np.searchsorted(times, [page.start, following])
            # Rows of one time stay together, however many they are.
            cuts = np.unique(times[first + size : stop : size])
            starts = (
                [page.start, *cuts[cuts > times[first]].tolist()] if len(cuts) else [page.start]
            )
            edges = [*np.searchsorted(times, starts).tolist(), stop]
            pages = [
                self._write(start, rows.slice(low, high - low).rechunk(), page)
                for start, low, high in zip(starts, edges, edges[1:], strict=False)
            ]
            successors.append((page, pages))
        self.index.put(successors)
        if self._contents.tail and (taken := _within(self._tail(), spans)).any():
            self._write_tail(rows_where(self._tail(), ~taken))

    def close_gaps(self) -> None:
        """Give each empty page's stretch of time to the page before it."""
        first, *others = self.index.pages()
        self.index.reset([first, *(page for page in others if page.hashes)])

    def clear(self) -> None:
        for page in self.index.pages():
            self._delete(page)
        self.index.reset([])
        self._write_tail(self._layer.empty())

    def _stored(self, pages: list[Page], users: NDArray[np.uint64] | None = None) -> pl.DataFrame:
        names = [name for page in pages for name in self._names(page, users)]
        rows = unpack(self._layer, self._transaction.read_all(names))
        if any(page.bands > 1 for page in pages):
            return rows_at(rows, order_of(sort_key([rows["time"]])))
        return rows

    def _write(self, start: int, rows: pl.DataFrame, former: Page) -> Page:
        bands = min(self.users // _USERS_A_BAND, rows.height // _LEAST_BAND_ROWS)
        bands = max(bands, 1) if self._layer is ASSOCIATIONS else 1
        page = Page(start, day_hashes(rows), rows["time"][-1] if len(rows) else start, bands)
        if page == former:
            return page
        if start == former.start:
            self._delete(former)
        band = band_of(rows["user"].to_numpy(), bands) if bands > 1 else None
        for number, name in enumerate(self._names(page)):
            own = rows if band is None else rows[np.flatnonzero(band == number)]
            self._transaction.write(name, pack(self._layer, own))
        return page

    def _delete(self, page: Page) -> None:
        for name in self._names(page):
            self._transaction.write(name, None)

    def _names(self, page: Page, users: NDArray[np.uint64] | None = None) -> list[str]:
        if page.bands == 1:
            return [f"{self._prefix}{page.start}"] if page.hashes else []
        bands = range(page.bands) if users is None else np.unique(band_of(users, page.bands))
        return [f"{self._prefix}{page.start}/{band}" for band in bands]

    def _tail(self) -> pl.DataFrame:
        if self._tail_rows is None:
            names = [self._tail_name] if self._contents.tail else []
            self._tail_rows = unpack(self._layer, self._transaction.read_all(names))
        return self._tail_rows

    def _tail_within(self, spans: Sequence[Span]) -> pl.DataFrame:
        tail = self._tail()
        return rows_where(tail, _within(tail, spans)) if len(tail) else tail

    def _write_tail(self, rows: pl.DataFrame) -> None:
        self._tail_rows, self._contents.tail = rows, day_hashes(rows)
        block = pack_plain(self._layer, rows) if len(rows) else None
        self._transaction.write(self._tail_name, block)

    def _overlaid(self, rows: pl.DataFrame, tail: pl.DataFrame) -> pl.DataFrame:
        if tail.is_empty():
            return rows
        earlier, held, later = around(rows, tail["time"][0], tail["time"][-1])
        return earlier.vstack(self._settled(held, tail) if len(held) else tail).vstack(later)

    def _settled(self, held: pl.DataFrame, more: pl.DataFrame) -> pl.DataFrame:
        if self._layer in (COUNTS, VISITS):
            return summed(self._layer, held, more)
        return merge(self._layer, held, more).rows


def _within(rows: pl.DataFrame, spans: Sequence[Span]) -> NDArray[np.bool_]:
    """Whether each row lies in one of the spans: past an odd number of their edges."""
    edges = [edge for page, stop in spans for edge in (page.start, stop)]
    passed: Codes = np.searchsorted(edges, rows["time"].to_numpy(), "right")
    return (passed & 1).astype(bool)


def _in_runs(spans: list[Span]) -> list[list[Span]]:
    return [spans[first : first + PAGES_AT_ONCE] for first in range(0, len(spans), PAGES_AT_ONCE)]
