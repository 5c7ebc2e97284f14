"""Erasure marks. Without the secret, one says only that someone was forgotten."""

import secrets
import struct
from collections.abc import Iterable, Sequence

import polars as pl

from coterie.ids import Secret, keys_of
from coterie.registry.study import Erasure

_FIELDS = struct.Struct("<Qqq")


def new_erasure(key: int, start: int, stop: int) -> Erasure:
    return Erasure(secrets.token_hex(16), key, start, stop)


def masked_mark(erasure: Erasure, secret: Secret) -> bytes:
    return _masked(_FIELDS.pack(erasure.key, erasure.start, erasure.stop), erasure.mark, secret)


def read_mark(name: str, masked: bytes, secret: Secret) -> Erasure:
    return Erasure(name, *_FIELDS.unpack(_masked(masked, name, secret)))


def remembered(names: Iterable[str], erasures: Sequence[Erasure]) -> pl.Series:
    """For each name, whether it is not that of someone forgotten."""
    gone = pl.Series([erasure.key for erasure in erasures if erasure.is_whole], dtype=pl.UInt64)
    return ~keys_of(pl.Series(names, dtype=pl.String)).is_in(gone.implode())


def _masked(plain: bytes, name: str, secret: Secret) -> bytes:
    return bytes(a ^ b for a, b in zip(plain, secret.keyed(f"mark/{name}"), strict=False))
