"""Choosing and stacking a table's rows, a column at a time.

A data frame's own methods hand the work to Polars' threads, which costs a small fold more than
the work does.
"""

from functools import reduce

import numpy as np
import polars as pl
from numpy.typing import NDArray

from coterie.coding import Codes


def rows_where(rows: pl.DataFrame, wanted: NDArray[np.bool_]) -> pl.DataFrame:
    if wanted.all():
        return rows
    mask = pl.Series(wanted)
    return pl.DataFrame([column.filter(mask) for column in rows])


def rows_at(rows: pl.DataFrame, positions: Codes) -> pl.DataFrame:
    index = pl.Series(positions.astype(np.uint32))
    return pl.DataFrame([column[index] for column in rows])


def stacked(*parts: pl.DataFrame) -> pl.DataFrame:
    """One table of all their rows, in one piece of memory."""
    return reduce(pl.DataFrame.vstack, parts).rechunk()
