"""Decides whether there is room for a post, so that no sender or study can take it all.

These counts guard this process's memory and time, so each process keeps its own.
"""

import asyncio
import math
import time
from dataclasses import dataclass, field
from typing import Self

from coterie import limits
from coterie.ingest.allowance import Bucket
from coterie.ingest.senders import Sender
from coterie_dashboard.refusals import StatusError

_OWNERS_LARGE_AT_ONCE = 4


@dataclass(eq=False)
class Device:
    """What this process knows of one token that posts: a device's or a gateway's."""

    study: str
    sender: Sender
    posts: int = 0
    held: int = 0
    one_large_post: asyncio.Lock = field(default_factory=asyncio.Lock)

    def __post_init__(self) -> None:
        self.rate = Bucket(*self.sender.allowance.quota.posts)

    def charge(self, size: int) -> None:
        """Count a body's bytes against the rate."""
        self.rate.spend(size // limits.SMALL_POST_BYTES, time.monotonic())

    def expect_allowance(self) -> None:
        if wait := self.rate.wait(time.monotonic()):
            raise _too_much("This token has posted more, or faster, than its limit.", wait)
        if wait := self.sender.allowance.wait():
            raise _too_much("This token has sent more records than its limit.", wait)


@dataclass
class Share:
    """One study's posts in hand. Its locks are first come, first served, so senders take turns."""

    posts: int = 0
    owners_posts: int = 0
    held: int = 0
    owners_large: asyncio.Semaphore = field(
        default_factory=lambda: asyncio.Semaphore(_OWNERS_LARGE_AT_ONCE)
    )
    writing: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held while devices' events are stored, so that a long write is not undone by short ones."""
    next_slice: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Large posts queue here before `writing`, so small ones wait for one slice at most."""


@dataclass
class Room:
    shares: dict[str, Share] = field(default_factory=dict)
    held: int = 0


class Ticket:
    """A post's place in the room, as a context manager. Raises StatusError (429) for want of one.

    With no `device` the post is the owner's, whose rate has no limit.
    """

    def __init__(self, room: Room, study: str, device: Device | None) -> None:
        self._room, self.study, self.device = room, study, device
        self._held = 0

    def __enter__(self) -> Self:
        self.share = share = self._room.shares.get(self.study) or Share()
        if device := self.device:
            if device.posts >= device.sender.allowance.quota.posts_at_once:
                raise _too_much(f"This token has {device.posts} posts that are not finished.")
            device.expect_allowance()
            device.rate.spend(1, time.monotonic())
            device.posts += 1
        elif share.owners_posts >= limits.POSTS_AT_ONCE:
            raise _too_much("Too many requests are waiting to be stored.")
        else:
            share.owners_posts += 1
        share.posts += 1
        self._room.shares[self.study] = share
        return self

    def __exit__(self, *error: object) -> None:
        self._add(-self._held)
        self.share.posts -= 1
        if self.device:
            self.device.posts -= 1
        else:
            self.share.owners_posts -= 1
        if not self.share.posts:
            del self._room.shares[self.study]

    def hold(self, size: int) -> None:
        """Take room for `size` more bytes. There is always room for a small post.

        A study may hold as much as it leaves free for the others, and a device as much as it
        leaves of that. So however many take all that they can, some is left for a newcomer.
        """
        self._add(size)
        if self._held <= limits.SMALL_POST_BYTES:
            return
        left = limits.HELD_BYTES - self._room.held - self.share.held
        if left < 0 or (self.device and self.device.held > min(left, limits.DEVICE_HELD_BYTES)):
            raise _too_much("Too many large posts are waiting to be stored.")

    def _add(self, size: int) -> None:
        self._held += size
        self._room.held += size
        self.share.held += size
        if self.device:
            self.device.held += size


def _too_much(sentence: str, wait: float = 1) -> StatusError:
    return StatusError(429, f"{sentence} Send this again later.", math.ceil(wait))
