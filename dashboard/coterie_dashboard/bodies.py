"""Reads a request's body within the limits on its size and time."""

import asyncio
import zlib
from collections.abc import Callable
from typing import Any

import msgspec
from litestar import Request
from litestar.exceptions import InternalServerException

from coterie import limits
from coterie.errors import InputError
from coterie.events.json_bodies import expect_events
from coterie_dashboard.refusals import StatusError

_PATIENCE_SECONDS = 120
_GZIP, _CHUNK_BYTES = 16 + zlib.MAX_WBITS, 16 << 10


class TooLargeError(StatusError):
    """A body is past its limit."""


class BoundedRequest(Request[Any, Any, Any]):
    """A request whose body may be gzipped, and is refused as soon as it passes a limit."""

    _object: bytes | None = None

    async def received(
        self, hold: Callable[[int], None] = lambda size: None, limit: int = limits.REQUEST_BYTES
    ) -> bytes:
        """The body as it was sent, which can be read once. `hold` is told each chunk's size."""
        received = bytearray()
        _within_limit(self.content_length or 0, limit)
        try:
            # A sender who stalls must not keep their place for ever.
            async with asyncio.timeout(_PATIENCE_SECONDS):
                async for chunk in self.stream():
                    received += chunk
                    _within_limit(len(received), limit)
                    hold(len(chunk))
        except TimeoutError:
            problem = f"The body took over {_PATIENCE_SECONDS} s to arrive; split it."
            raise StatusError(408, problem) from None
        except InternalServerException:
            raise InputError("The connection closed before the body had arrived.") from None
        return bytes(received)

    @property
    def is_zipped(self) -> bool:
        encoding = self.headers.get("content-encoding", "identity").lower()
        if encoding not in ("identity", "gzip"):
            raise StatusError(415, "The only Content-Encoding taken is gzip.")
        return encoding == "gzip"

    async def body(self) -> bytes:
        """What Litestar reads for a handler's `data`. No body is an empty object."""
        if self._object is None:
            received = await self.received()
            self._object = (unzipped(received) if self.is_zipped else received) or b"{}"
        return self._object

    async def json(self) -> dict[str, Any]:
        body = await self.body()
        try:
            return msgspec.json.decode(body, type=dict[str, Any])
        except (ValueError, RecursionError):
            raise InputError("The body must be a JSON object.") from None


def unzipped(received: bytes, limit: int = limits.REQUEST_BYTES) -> bytes:
    """Raises TooLargeError past `limit` bytes. Gzip files that are joined end to end are one body.

    The gzip module would go through padding and headers a byte at a time, for seconds.
    """
    body, at, members = bytearray(), 0, 0
    while at < len(received):
        member = zlib.decompressobj(_GZIP)
        while not member.eof:
            chunk = received[at : at + _CHUNK_BYTES]
            try:
                body += member.decompress(chunk, limit + 1 - len(body))
            except zlib.error:
                chunk = b""
            if not chunk:
                raise InputError("The body is not valid gzip.")
            _within_limit(len(body), limit)
            at += len(chunk) - len(member.unused_data)
        members += 1
        expect_events(members, len(body))
    return bytes(body)


def _within_limit(size: int, limit: int) -> None:
    if size > limit:
        most = f"{limit >> 20} MiB" if limit >> 20 else f"{limit >> 10} KiB"
        raise TooLargeError(413, f"A request may have {most}; split it.")
