"""A shard's table of users, stored in bands of keys so that a fold rewrites only its own users'."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from coterie.registry.study import Erasure, Study
from coterie.state.columns import pack_slices, unpack
from coterie.state.erasure import without
from coterie.state.facts import latest_by_user
from coterie.state.frames import stacked
from coterie.state.head import Head
from coterie.state.layers import USERS, band_of
from coterie.store import Transaction

BAND_USERS = 512
"""The bands double in number when they average more."""


class UserTable:
    """Changes the head in place, which is the caller's to save."""

    def __init__(self, transaction: Transaction, study: Study, head: Head) -> None:
        self._transaction, self._head = transaction, head
        self._prefix = f"{study.name}/users"
        # A device that changed hands is still another's, so only whole erasures take a name away.
        self._erasures: Sequence[Erasure] = [one for one in study.erasures if one.is_whole]

    def blocks(self, users: pl.DataFrame | None = None) -> list[str]:
        """The names of all the bands, or of those that these users fall in."""
        return self._names(self._bands(users))

    def read(self) -> pl.DataFrame:
        return unpack(USERS, self._transaction.read(self.blocks()))

    def add(self, users: pl.DataFrame) -> None:
        """Enter new users, and later times of known ones."""
        if users.is_empty():
            return
        head, bands = self._head, self._bands(users)
        held = unpack(USERS, self._transaction.read(self._names(bands)))
        if len(bands) == head.user_bands:
            self.replace(stacked(held, users))
            return
        settled = self._settled(stacked(held, users))
        self._write(bands, settled)
        head.users += settled.height - held.height
        if head.users > BAND_USERS * head.user_bands:
            self.replace(self.read())

    def replace(self, users: pl.DataFrame) -> None:
        """Make these the whole table."""
        head, users = self._head, self._settled(users)
        for name in self.blocks():
            self._transaction.write(name, None)
        head.users = users.height
        head.user_bands = 1 << (max(users.height - 1, 0) // BAND_USERS).bit_length()
        if users.height:
            self._write(self._bands(None), users)

    def _settled(self, users: pl.DataFrame) -> pl.DataFrame:
        return latest_by_user(without(users, self._erasures))

    def _bands(self, users: pl.DataFrame | None) -> list[int]:
        count = self._head.user_bands
        if users is None:
            return list(range(count))
        return np.flatnonzero(np.bincount(band_of(users["user"].to_numpy(), count))).tolist()

    def _write(self, bands: list[int], users: pl.DataFrame) -> None:
        """`users` are settled."""
        band = band_of(users["user"].to_numpy(), self._head.user_bands)
        edges = [*np.searchsorted(band, bands).tolist(), users.height]
        blocks = pack_slices(USERS, users, pairwise(edges))
        for name, block in zip(self._names(bands), blocks, strict=True):
            self._transaction.write(name, block)

    def _names(self, bands: Iterable[int]) -> list[str]:
        """The first has the name that the whole table had in formats 1 and 2."""
        return [f"{self._prefix}/{band}" if band else self._prefix for band in bands]
