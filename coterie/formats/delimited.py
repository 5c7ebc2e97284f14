"""What the tabular formats share: finding the separator and the header, and splitting rows."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import polars as pl

from coterie.errors import InputError
from coterie.formats.source import Source

BLANKS = " "
"""The separator that stands for any run of spaces and tabs."""
SEPARATORS = (",", ";", "\t", "|", BLANKS)
_NUMBERED = ("user", "peer", "system", "area", "cell", "device", "owner")
_COMMENT = ("#", "%")
# Between quotation marks, a field may hold any of the others.
_PADDING = set(' \t\r\v\f"')


@dataclass(frozen=True)
class Layout:
    separator: str
    columns: Sequence[str | None]
    """A name for each field, or None to leave it out."""
    skip_lines: int = 0
    required: int = 0
    """How many fields a row has at the least."""


def fields(line: str, separator: str) -> list[str]:
    if separator == BLANKS:
        line = " ".join(line.split())
    try:
        return [field.strip() for field in next(csv.reader([line], delimiter=separator), [])]
    except csv.Error:
        return [line]


def word(heading: str) -> str:
    """A heading without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", heading.lower())


def find_header(
    source: Source, name_columns: Callable[[list[str]], Sequence[str | None] | None]
) -> Layout | None:
    """Find the first line whose words `name_columns` accepts, below any title."""
    for index, line in enumerate(source.sample):
        for separator in SEPARATORS:
            if columns := name_columns(list(_words(line, separator))):
                return Layout(separator, columns, skip_lines=index + 1)
    return None


@lru_cache(maxsize=1024)
def _words(line: str, separator: str) -> tuple[str, ...]:
    """Kept, since every format searches the same sample."""
    return tuple(map(word, fields(line, separator)))


def headless_rows(source: Source, fits: Callable[[list[str]], bool]) -> tuple[str, list[list[str]]]:
    """The separator under which the most sample lines fit, and those lines; none unless half do."""
    lines = [line for line in source.sample if line.strip(" \t,;|") and line[0] not in _COMMENT]
    fitting = {
        separator: [row for line in lines if fits(row := trimmed(fields(line, separator)))]
        for separator in (BLANKS, *SEPARATORS)
    }
    separator = max(fitting, key=lambda separator: len(fitting[separator]))
    return separator, fitting[separator] if 2 * len(fitting[separator]) >= len(lines) else []


def trimmed(row: list[str]) -> list[str]:
    while row and not row[-1]:
        row.pop()
    return row


def read_rows(source: Source, layout: Layout) -> Iterator[pl.DataFrame]:
    """Yield text rows with their `line`, and a `problem` where there are too many or few fields."""
    names = [f"field{index}" for index in range(len(layout.columns) + 1)]
    kept = {column: name for column, name in zip(layout.columns, names, strict=False) if column}
    header = fields(source.sample[layout.skip_lines - 1], layout.separator)
    for line, chunk in source.chunks(layout.skip_lines):
        if layout.separator == BLANKS:
            chunk = _single_spaced(chunk)
        texts = [pl.col(name) for name in names]
        if not chunk.isascii() or any(one in chunk for one in _PADDING - {layout.separator}):
            texts = [text.str.strip_chars() for text in texts]
        filled = [text.is_not_null() & (text != "") for text in texts]
        misshapen = filled[-1] | ~filled[layout.required - 1] if layout.required else filled[-1]
        # A header, repeated where files were joined, and comments are not rows.
        repeats = [text == heading for text, heading in zip(texts, header, strict=False) if heading]
        skipped = pl.all_horizontal(repeats) if layout.skip_lines else pl.lit(False)
        if any(mark in chunk for mark in _COMMENT):
            skipped |= pl.col(names[0]).str.contains(r"^(%|#($| ))")
        rows = (
            _split(chunk, layout.separator, names, line)
            .filter(pl.any_horizontal(filled) & ~skipped.fill_null(False))
            .select("line", **kept, problem=pl.when(misshapen).then(pl.lit("bad_row")))
        )
        yield rows.with_columns(_whole(rows[name]) for name in _NUMBERED if name in rows)


def _whole(ids: pl.Series) -> pl.Series:
    """One missing value makes pandas save a whole column of numbered ids as 7.0."""
    if ids.head(20).str.ends_with(".0").all() and ids.str.contains(r"^-?\d+\.0$").all():
        return ids.str.strip_suffix(".0")
    return ids


def _single_spaced(chunk: str) -> str:
    chunk = chunk.replace("\t", " ")
    while "  " in chunk:
        chunk = chunk.replace("  ", " ")
    return chunk.replace("\n ", "\n").removeprefix(" ")


def _split(chunk: str, separator: str, names: list[str], first_line: int) -> pl.DataFrame:
    quoted = '"' in chunk
    if quoted:
        chunk = re.sub(rf'(?m)(?<=[{separator}]) +(?=")|(?<=") +(?=[{separator}]|$)', "", chunk)
    try:
        rows = pl.read_csv(
            chunk.encode(),
            has_header=False,
            separator=separator,
            schema=dict.fromkeys(names, pl.String),
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
        )
    except pl.exceptions.PolarsError:
        odd = (index for index, line in enumerate(chunk.split("\n")) if line.count('"') % 2)
        raise InputError(
            f'a quotation mark (") is out of place, at or after line {first_line + next(odd, 0)}'
        ) from None
    rows = rows.with_row_index("line", offset=first_line)
    if not quoted:
        return rows
    breaks = pl.sum_horizontal(pl.col(names).str.count_matches("\n"))
    return rows.with_columns(pl.col("line") + breaks.cum_sum() - breaks)


def both_ways(contacts: pl.DataFrame) -> pl.DataFrame:
    """In an undirected contact each side has seen the other."""
    scans = contacts.with_columns(scan=True)
    return pl.concat([scans, scans.with_columns(user="peer", peer="user")])
