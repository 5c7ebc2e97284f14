"""Parquet files and Excel sheets are read as the CSV that they would be saved as."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from typing import IO

import polars as pl

from coterie.errors import InputError


def parquet_tables(name: str, stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    with tempfile.NamedTemporaryFile() as copy, tempfile.TemporaryFile() as text:
        shutil.copyfileobj(stream, copy)
        copy.flush()
        try:
            table = pl.scan_parquet(copy.name)
            kinds = table.collect_schema().items()
            flat = (_as_text(column, kind) for column, kind in kinds if not kind.is_nested())
            table.select(flat).sink_csv(text)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise InputError(f"it is not Parquet that can be read ({str(error)[:100]})") from None
        text.seek(0)
        yield name, text


def _as_text(name: str, kind: pl.DataType) -> pl.Expr:
    """One missing value makes pandas save whole-number ids as 7.0."""
    column = pl.col(name)
    if kind.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.dt.total_seconds().alias(f"{name}_s") if kind == pl.Duration else column


def excel_sheets(name: str, stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    import fastexcel

    try:
        book = fastexcel.read_excel(stream.read())
        for sheet in book.sheet_names:
            cells = book.load_sheet(
                sheet, header_row=None, skip_rows=0, dtypes="string"
            ).to_polars()
            text = cells.write_csv(include_header=False) if cells.width else ""
            yield (
                f"{name} [{sheet}]" if len(book.sheet_names) > 1 else name,
                io.BytesIO(text.encode()),
            )
    except fastexcel.FastExcelError:
        raise InputError("it is not a workbook that can be read") from None
