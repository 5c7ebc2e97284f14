"""Values as bytes, for the store and the wire: a format version, then MessagePack in Zstandard."""

from typing import TypeVar

import msgspec
import zstandard

from coterie.errors import FormatVersionError

T = TypeVar("T")

FORMAT_VERSION = 1
"""Of stored blocks and wire batches. Anything that changes their bytes or meaning raises it."""


def seal(value: object) -> bytes:
    return bytes([FORMAT_VERSION]) + zstandard.compress(msgspec.msgpack.encode(value), 1)


def unseal(block: bytes, kind: type[T], limit: int | None = None) -> T:
    """Raises FormatVersionError, or ValueError if the block is damaged or over `limit` bytes."""
    if block[:1] != bytes([FORMAT_VERSION]):
        raise FormatVersionError(
            f"The data is not in format {FORMAT_VERSION}, the one this release reads. "
            "Use the release that wrote it, or a later one."
        )
    try:
        if limit and not 0 <= zstandard.frame_content_size(block[1:]) <= limit:
            raise ValueError("the block is too large")
        return msgspec.msgpack.decode(zstandard.decompress(block[1:]), type=kind)
    except (zstandard.ZstdError, RecursionError) as error:
        raise ValueError("the block is damaged") from error
