"""Groups, their changes and gatherings, as they are stored and as the API gives them."""

from datetime import date, datetime
from typing import Literal

import msgspec

from coterie.settings import Method
from coterie.window.records import Result, Rule

ChangeKind = Literal["birth", "death", "merge", "split", "join", "leave", "arrive", "depart"]
NOISE = "noise"
"""In a move, stands for being in the window and in no group."""


class Meetings(msgspec.Struct, frozen=True):
    """When and where a SocialDBC group meets."""

    activity: str
    places: list[str]
    times: list[str]
    """Such as "mon 10:00-11:00", in the study's time zone."""
    all_met: int
    """Days on which every member came."""
    excess: float | None
    """How many more people keep this timetable than chance would put on it."""


class Group(msgspec.Struct, frozen=True, omit_defaults=True):
    """Users who belong together. The id stays the same from day to day while the group lasts."""

    id: str
    members: list[str]
    confidence: list[float] | None = None
    """From `auto`: for each member, how sure it is that they belong here, from 0 to 1."""
    meetings: Meetings | None = None
    stability: float | None = None
    """From `auto`: the mean Jaccard index with the closest group found in resampled data."""
    subgroups: list[list[str]] = []
    """From `auto`: groups within this one, largest first. A member is in one at most."""
    wider: int | None = None
    """From `auto`: groups of one grouping that have the same number form a wider group."""


class Move(msgspec.Struct, frozen=True):
    """Users who went from `source` to `target`, each of which is a group's id or "noise".

    Null is nowhere: they entered or left the window or, where groups overlap, kept their others.
    """

    source: str | None
    target: str | None
    users: list[str]


class Change(msgspec.Struct, frozen=True, omit_defaults=True):
    """What happened to some groups since the day before. `before` and `after` are their ids.

    Users `arrive` in the window, and `depart` from it, when they do so in no group.
    """

    kind: ChangeKind
    before: list[str]
    after: list[str]
    users: list[str] = []
    """All who moved."""
    moves: list[Move] = []
    """Applying all of a day's moves to the day before gives that day."""
    day: date | None = None


class Grouping(Result, frozen=True, kw_only=True):
    """The groups of one window by one method. `noise` are the users in none of them."""

    method: Method
    provisional: bool
    """True for the day in progress, whose groups change as events arrive."""
    groups: list[Group]
    noise: list[str]
    changes: list[Change]
    selection: list[Rule]
    stability: float | None = None
    """From `auto`: the mean of its groups' stabilities, each counted once for every member."""
    notice: str | None = None
    """A sentence to show beside the groups if there is little stable structure."""

    @property
    def users(self) -> set[str]:
        return {*self.noise, *(name for group in self.groups for name in group.members)}

    def group_ids(self) -> dict[str, str]:
        """For each user who is in any group, the ids of their groups with a space between."""
        ids: dict[str, list[str]] = {}
        for group in self.groups:
            for name in group.members:
                ids.setdefault(name, []).append(group.id)
        return {name: " ".join(own) for name, own in ids.items()}

    @property
    def wider_groups(self) -> list[list[Group]]:
        """Each set of groups that share a `wider` number."""
        together: dict[int | None, list[Group]] = {}
        for group in self.groups:
            together.setdefault(group.wider, []).append(group)
        return [own for number, own in together.items() if number is not None and len(own) > 1]


class Gathering(msgspec.Struct, frozen=True):
    """Users who are together at the study's clock."""

    members: list[str]
    place: str | None
    group: str | None
    """The id of the known group that this is, if any."""
    method: Method | None
    """The one that found that group."""


class Gatherings(Result, frozen=True, kw_only=True):
    """Who is together at one time, largest first."""

    time: datetime | None
    """The study's clock."""
    gatherings: list[Gathering]
