"""The similarities that a method grouped by, kept so that exports need not work them out again."""

import io
from typing import Self

import msgspec
import polars as pl
from scipy import sparse

from coterie.numerics.arrays import Matrix


class Ties(msgspec.Struct, frozen=True):
    """The similarity of each pair of a window's users that has any."""

    measure: str
    """What the similarity is, such as "intervals together" or "ETCS"."""
    names: list[str]
    pairs: bytes
    """An Arrow table of each pair once, as two positions in `names`, and its similarity."""

    @classmethod
    def of(cls, names: list[str], measure: str, similarity: Matrix) -> Self:
        upper = sparse.triu(similarity).tocoo()
        table = pl.DataFrame({"user": upper.row, "other": upper.col, "similarity": upper.data})
        return cls(measure, names, table.write_ipc(None).getvalue())

    def numbered(self) -> pl.DataFrame:
        """The columns `user`, `other` and `similarity`, with positions in `names` for users."""
        return pl.read_ipc(io.BytesIO(self.pairs)).cast({"similarity": pl.Float64})

    def table(self) -> pl.DataFrame:
        """The same with their names."""
        pairs, names = self.numbered(), pl.Series(self.names, dtype=pl.String)
        return pairs.with_columns(user=names[pairs["user"]], other=names[pairs["other"]])
