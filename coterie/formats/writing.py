"""Writes tables for people to open."""

from typing import IO

import polars as pl


def write_csv(table: pl.DataFrame, file: IO[bytes], header: bool = True) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    table, text = table.cast({pl.Categorical: pl.String}), pl.col(pl.String)
    safe = pl.when(text.str.contains(r"^[-+]\d+(\.\d+)?$")).then(text)
    guarded = table.with_columns(safe.otherwise(text.str.replace(r"^([-+=@\t\r])", "'$1")))
    guarded.write_csv(file, include_header=header)
