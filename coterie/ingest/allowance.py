"""How much one token may add to a study: its records, and its new places."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from coterie import limits
from coterie.durations import DAY
from coterie.errors import UnavailableError
from coterie.serialization import deserialize, serialize
from coterie.store import Store, Transaction, transact

_SPACE, _BLOCK = "allowances", "full_at"
_UNSHARED = 0.01
"""The share of a bucket that a process may spend before it tells the store."""


@dataclass(frozen=True)
class Quota:
    """The limits of one kind of token. A pair is how many at once, and how fast they come back."""

    posts_at_once: int
    posts: tuple[int, int]
    records: tuple[int, int]
    places: tuple[int, int]


DEVICE = Quota(
    limits.DEVICE_POSTS_AT_ONCE,
    (limits.DEVICE_POSTS, limits.DEVICE_POSTS_A_SECOND),
    (limits.DEVICE_RECORDS, limits.DEVICE_RECORDS_A_DAY),
    (limits.DEVICE_PLACES, limits.DEVICE_PLACES_A_DAY),
)
GATEWAY = Quota(
    limits.GATEWAY_POSTS_AT_ONCE,
    (limits.GATEWAY_POSTS, limits.GATEWAY_POSTS_A_SECOND),
    (limits.GATEWAY_RECORDS, limits.GATEWAY_RECORDS_A_DAY),
    (limits.GATEWAY_PLACES, limits.GATEWAY_PLACES_A_DAY),
)


@dataclass
class Bucket:
    """A token bucket that may be overdrawn, by as much as it holds when full.

    >>> bucket = Bucket(size=10, per_second=2)
    >>> bucket.spend(13, now=0)
    >>> bucket.left(now=0), bucket.wait(now=0), bucket.left(now=60)
    (-3.0, 2.0, 10.0)
    """

    size: int
    per_second: float
    full_at: float = 0

    def left(self, now: float) -> float:
        return self.size - max(self.full_at - now, 0.0) * self.per_second

    def wait(self, now: float) -> float:
        """Seconds until it holds one again."""
        return max(1 - self.left(now), 0) / self.per_second

    def spend(self, amount: float, now: float) -> None:
        self.full_at = (
            now + min(self.size - self.left(now) + amount, 2 * self.size) / self.per_second
        )


class _SharedBucket:
    """A bucket in the store, so that it outlives a restart and all processes draw on it.

    Most posts never touch the store for it. While the store is down, this process's count holds.
    """

    def __init__(self, store: Store, name: str, size: int, per_day: int) -> None:
        self._store, self._name = store, name
        self.own = Bucket(size, per_day / DAY)
        self._unshared = 0

    def look(self, wanted: int, now: float) -> None:
        """Learn what other processes have spent, unless `wanted` is too little to matter."""
        if self._unshared + wanted >= _UNSHARED * self.own.size:
            with suppress(UnavailableError):
                self.own.full_at = transact(self._store, _SPACE, lambda it: self._share(it, now))
            self._unshared = 0

    def spend(self, amount: int, now: float) -> None:
        self.own.spend(amount, now)
        self._unshared += amount
        self.look(0, now)

    def _share(self, transaction: Transaction, now: float) -> float:
        block = transaction.read_one(_BLOCK)
        times = deserialize(block, dict[str, float]) if block else {}
        shared = Bucket(self.own.size, self.own.per_second, times.get(self._name, 0))
        shared.spend(self._unshared, now)
        times[self._name] = full_at = max(shared.full_at, self.own.full_at)
        if self._unshared:
            # A bucket that is full again needs no record.
            transaction.write(
                _BLOCK, serialize({name: at for name, at in times.items() if at > now})
            )
        return full_at


class Allowance:
    """One token's, under a `name` that says nothing of its user. For one thread at a time.

    The store holds two times for it, and no id. So a place is new if this process has not had it
    from this token, and each sighting counts as a record whether or not its peer is new.
    """

    def __init__(
        self, store: Store, name: str, clock: Callable[[], float] = time.time, quota: Quota = DEVICE
    ) -> None:
        self._clock, self.quota = clock, quota
        self._records = _SharedBucket(store, f"{name}/records", *quota.records)
        self._places = _SharedBucket(store, f"{name}/places", *quota.places)
        self._known: dict[int, None] = {}

    def wait(self) -> float:
        """Seconds until the token may post records again, as far as this process knows."""
        return self._records.own.wait(self._clock())

    def refresh(self) -> None:
        """Learn from the store what records other processes have taken."""
        self._records.look(self._records.own.size, self._clock())

    def spend(self, records: int) -> None:
        self._records.spend(records, self._clock())

    def take_places(self, places: Iterable[str]) -> set[str]:
        """Count the new places against the allowance, and return those past it."""
        new = [place for place in dict.fromkeys(places) if hash(place) not in self._known]
        if not new:
            return set()
        now = self._clock()
        self._places.look(len(new), now)
        room = max(int(self._places.own.left(now)), 0)
        self._places.spend(len(new[:room]), now)
        self._known |= dict.fromkeys(map(hash, new[:room]))
        surplus = len(self._known) - 2 * self._places.own.size
        for oldest in list(islice(self._known, max(surplus, 0))):
            del self._known[oldest]
        return set(new[room:])
