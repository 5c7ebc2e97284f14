"""What analysis gives. These are also the stored records and the API's JSON."""

from datetime import date, datetime

import msgspec

from coterie.settings import Method, Settings


class Meetings(msgspec.Struct, frozen=True):
    """When and where a SocialDBC group meets."""

    places: list[str]
    times: list[str]
    """Such as "mon 10:00-11:00", in the study's time zone."""
    all_met: int
    """Days on which every member came."""
    excess: float
    """How many more people keep this timetable than chance would put on it."""


class Group(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    members: list[str]
    meetings: Meetings | None = None


class Result(msgspec.Struct, frozen=True, kw_only=True):
    study: str
    first_day: date | None
    last_day: date | None
    settings: Settings
    seed: int
    version: str
    digest: str
    """Of the study's whole state; for a past day, of the counts and visits in its window."""


class Grouping(Result, frozen=True, kw_only=True):
    method: Method
    provisional: bool
    """True for the day in progress, whose groups change as events arrive."""
    groups: list[Group]
    noise: list[str]


class Guess(msgspec.Struct, frozen=True):
    place: str
    probability: float


class Prediction(msgspec.Struct, frozen=True):
    user: str
    places: list[Guess]
    mates: list[str]


class Predictions(Result, frozen=True, kw_only=True):
    slot_start: datetime | None
    """The slot predicted. Of a user's own places, only those before it are used."""
    predictions: list[Prediction]
