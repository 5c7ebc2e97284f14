"""A study's health and coverage, as the API and the report give them."""

from datetime import date, datetime
from typing import Literal

import msgspec

from coterie.upkeep.hearing import Stream

State = Literal["heard", "silent", "never_heard", "ended"]
"""`ended` is of someone whose last day on the roster has passed."""


class StreamState(msgspec.Struct, frozen=True):
    """How one user stands in one stream."""

    state: State
    last_heard: datetime | None


class UserHealth(msgspec.Struct, frozen=True):
    """How one user stands in each stream."""

    user: str
    scans: StreamState
    associations: StreamState


class StreamHealth(msgspec.Struct, frozen=True):
    """How many users are in each state in one stream."""

    stream: Stream
    heard: int
    silent: int
    never_heard: int
    ended: int
    last_heard: datetime


class UserCoverage(msgspec.Struct, frozen=True):
    """For each day, the hours in which a user reported."""

    user: str
    scans: list[int]
    associations: list[int]


class CoveragePage(msgspec.Struct, frozen=True):
    """Some users' coverage. `total` counts all that were found."""

    days: list[date]
    total: int
    users: list[UserCoverage]


class OffRoster(msgspec.Struct, frozen=True):
    """An id that has sent events while it was nobody's. They count once the roster has it."""

    user: str
    last_heard: datetime
    days: int
    """On which it did."""
    on_other_days: bool
    """Whether the roster has it, but not for those days."""
    did_you_mean: str | None


class StudyHealth(msgspec.Struct, frozen=True):
    """Silence is `silent_after` seconds up to `judged_at`. `total` counts the people found."""

    study: str
    live: bool
    judged_at: datetime | None
    silent_after: int
    last_heard: datetime | None
    users: int
    silent: int
    never_heard: int
    streams: list[StreamHealth]
    total: int = 0
    people: list[UserHealth] = []
    off_roster_total: int = 0
    off_roster: list[OffRoster] = []
