"""Request and response bodies."""

import asyncio
import gzip
import io
import zlib

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from coterie import limits
from coterie.errors import InputError

_PATIENCE_SECONDS = 120


def json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


async def read_body(request: Request) -> bytes:
    """The body, unzipped if need be, refused as soon as it passes the limit."""
    received = bytearray()
    _within_limit(int(request.headers.get("content-length", 0)))
    # A sender who stalls must not keep their place for ever.
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            async for chunk in request.stream():
                received += chunk
                _within_limit(len(received))
    except TimeoutError:
        problem = f"The body took over {_PATIENCE_SECONDS} s to arrive; split it."
        raise HTTPException(408, problem) from None
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding == "identity":
        return bytes(received)
    if encoding != "gzip":
        raise HTTPException(415, "The only Content-Encoding taken is gzip.")
    try:
        body = gzip.GzipFile(fileobj=io.BytesIO(received)).read(limits.REQUEST_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise InputError("The body is not valid gzip.") from None
    _within_limit(len(body))
    return body


def _within_limit(size: int) -> None:
    if size > limits.REQUEST_BYTES:
        raise HTTPException(413, f"A request may have {limits.REQUEST_BYTES >> 20} MiB; split it.")
