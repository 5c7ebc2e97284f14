"""Erasure marks. Without the secret, one says only that someone was forgotten."""

import secrets
import struct

from coterie.ids import Secret
from coterie.registry.study import Erasure

_FIELDS = struct.Struct("<Qqq")


def new_mark(key: int, start: int, stop: int, secret: Secret) -> tuple[str, bytes]:
    """A random name, and the erasure masked under it."""
    name = secrets.token_hex(16)
    return name, _masked(_FIELDS.pack(key, start, stop), name, secret)


def read_mark(name: str, masked: bytes, secret: Secret) -> Erasure:
    return Erasure(name, *_FIELDS.unpack(_masked(masked, name, secret)))


def _masked(plain: bytes, name: str, secret: Secret) -> bytes:
    return bytes(a ^ b for a, b in zip(plain, secret.keyed(f"mark/{name}"), strict=False))
