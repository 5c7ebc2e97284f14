"""A format that is a table with a header of its own. Most publishers' formats are one of these."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from coterie.errors import InputError
from coterie.formats.delimited import find_header, read_rows
from coterie.formats.source import ReadOptions, Source


@dataclass(frozen=True)
class Headed:
    columns: Mapping[str, str]
    """The field of each heading, which is given without case, spaces and punctuation."""
    convert: Callable[[pl.DataFrame, Source], pl.DataFrame]
    """Adds `scan`, and whatever else the rows lack."""
    optional: Sequence[str] = ()

    def recognise(self, source: Source) -> bool:
        return find_header(source, self._named) is not None

    def rows(self, source: Source, options: ReadOptions) -> Iterator[pl.DataFrame]:
        layout = find_header(source, self._named)
        if layout is None:
            raise InputError(f"no header has the columns {', '.join(self.columns)}")
        return (self.convert(chunk, source) for chunk in read_rows(source, layout))

    def _named(self, words: list[str]) -> Sequence[str | None] | None:
        complete = {*words, *self.optional} >= self.columns.keys()
        return [self.columns.get(word) for word in words] if complete else None


def scans(rows: pl.DataFrame, source: Source) -> pl.DataFrame:
    return rows.with_columns(scan=True)


def associations(rows: pl.DataFrame, source: Source) -> pl.DataFrame:
    return rows.with_columns(scan=False)
