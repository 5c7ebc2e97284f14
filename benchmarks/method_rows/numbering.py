"""Numbering a column's distinct keys, which every fold does, beside the libraries' own ways."""

import numpy as np
import pandas as pd
import polars as pl

from costs import print_row
from coterie.coding import coded
from method_rows.repeating import check, side_by_side

_ROWS, _KEYS, _PAGES = 65_536, 5000, 100


def numbering():
    random = np.random.default_rng(0)
    keys = random.choice(random.integers(2, 2**63, _KEYS, np.uint64), _ROWS)
    column = pl.Series(keys)
    peers = {
        "NumPy's `unique`": lambda: np.unique(keys, return_inverse=True)[1],
        "Polars' `rank`": lambda: column.rank("dense").to_numpy() - 1,
        "pandas' `factorize`": lambda: pd.factorize(keys, sort=True)[0],
    }
    for name, peer in peers.items():
        (found, ours), (expected, theirs) = side_by_side(
            lambda: _repeated(lambda: coded(column)[1]),
            lambda peer=peer: _repeated(peer),
            3,
        )
        check((found == expected).all(), "the numbers differ")
        print_row("Numbering keys", f"{_PAGES} pages of {_ROWS:,} rows", ours, name, theirs, 1)


def _repeated(number):
    for _ in range(_PAGES):
        numbers = number()
    return numbers
