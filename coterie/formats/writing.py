"""Writes tables for people to open."""

from pathlib import Path

import polars as pl


def write_csv(table: pl.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = pl.col(pl.String)
    safe = pl.when(text.str.contains(r"^[-+]\d+(\.\d+)?$")).then(text)
    with path.open("wb") as file:
        table.with_columns(safe.otherwise(text.str.replace(r"^([-+=@\t\r])", "'$1"))).write_csv(
            file
        )
