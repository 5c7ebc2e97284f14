"""The store on Redis 7 or later."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import cast
from uuid import uuid4

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from coterie.errors import CoterieError, InputError, UnavailableError

# With the shebang, a full Redis refuses the script before its first write, never halfway.
_COMMIT = """#!lua
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
local written = #ARGV - 2
for i = 1, written do redis.call('SET', KEYS[i + 1], ARGV[i + 2]) end
for i = written + 2, #KEYS do redis.call('UNLINK', KEYS[i]) end
redis.call('SET', KEYS[1], ARGV[2])
return 1
"""
_LEASE = """#!lua
if (redis.call('GET', KEYS[1]) or ARGV[1]) ~= ARGV[1] then return 0 end
if ARGV[2] == '0' then redis.call('DEL', KEYS[1])
else redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2]) end
return 1
"""


class RedisStore:
    def __init__(self, url: str) -> None:
        try:
            # A retry after a time-out would find its own commit, and report a conflict.
            self._redis = redis.Redis.from_url(
                url, retry=Retry(NoBackoff(), 0), socket_connect_timeout=5, socket_timeout=60
            )
        except ValueError:
            raise InputError("Redis's address must look like redis://HOST:PORT.") from None
        self._commit = self._redis.register_script(_COMMIT)
        self._lease = self._redis.register_script(_LEASE)

    def refuse_eviction(self) -> None:
        """Raise if Redis is set to drop keys when it is full, which would lose events silently."""
        with _reaching_redis():
            memory = self._redis.info("memory")
        if memory["maxmemory"] and memory["maxmemory_policy"].startswith("allkeys"):
            raise CoterieError("Redis may evict Coterie's data. Set `maxmemory-policy noeviction`.")

    def read(self, space: str, names: Sequence[str]) -> tuple[str, list[bytes | None]]:
        with _reaching_redis():
            version, *blocks = cast(list[bytes | None], self._redis.mget(_keys(space, names)))
        return (version or b"").decode(), blocks

    def commit(self, space: str, version: str, blocks: Mapping[str, bytes | None]) -> bool:
        written = {name: block for name, block in blocks.items() if block is not None}
        keys = _keys(space, [*written, *(blocks.keys() - written.keys())])
        with _reaching_redis():
            return bool(self._commit(keys, [version, uuid4().hex, *written.values()]))

    def lease(self, name: str, holder: str, seconds: float) -> bool:
        with _reaching_redis():
            return bool(self._lease([f"coterie:lease:{name}"], [holder, round(seconds * 1000)]))

    def usage(self) -> tuple[int, int]:
        with _reaching_redis():
            memory = self._redis.info("memory")
        return memory["used_memory"], memory["maxmemory"] or memory.get("total_system_memory", 0)

    def scrub(self) -> None:
        # A rewrite may be under way, and a hosted Redis may not allow one.
        with _reaching_redis(), suppress(redis.ResponseError):
            self._redis.bgrewriteaof()

    def close(self) -> None:
        self._redis.close()


def _keys(space: str, names: Sequence[str]) -> list[str]:
    """The key of the space's version, then its blocks'. The braces keep them in one hash slot."""
    prefix = f"coterie:{{{space}}}"
    return [prefix, *(f"{prefix}:{name}" for name in names)]


@contextmanager
def _reaching_redis() -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        raise UnavailableError(f"Redis is not available: {error}") from error
