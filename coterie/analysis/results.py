"""What analysis gives. These are also the stored records and the API's JSON."""

from datetime import date, datetime
from typing import Literal

import msgspec

from coterie.settings import Method, Settings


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
    id: str
    members: list[str]
    confidence: list[float] | None = None
    """From `auto`: for each member, the probability that they belong here."""
    meetings: Meetings | None = None


class Change(msgspec.Struct, frozen=True, omit_defaults=True):
    """Since the day before. `before` and `after` are ids of groups."""

    kind: Literal["birth", "death", "merge", "split", "join", "leave"]
    before: list[str]
    after: list[str]
    users: list[str] = []
    """Those who joined or left."""


class Rule(msgspec.Struct, frozen=True):
    """What one rule for selecting users did."""

    setting: str
    dropped: int | None
    """None if it was skipped, because the trace lacks what it counts."""

    def __str__(self) -> str:
        did = (
            "skipped: the trace has none"
            if self.dropped is None
            else f"dropped {self.dropped} users"
        )
        return f"--{self.setting.replace('_', '-')} {did}"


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
    changes: list[Change]
    selection: list[Rule]


class Gathering(msgspec.Struct, frozen=True):
    members: list[str]
    place: str | None
    group: str | None
    """The id of the known group that this is, if any."""
    method: Method | None
    """The one that found that group."""


class Gatherings(Result, frozen=True, kw_only=True):
    time: datetime | None
    """The study's clock."""
    gatherings: list[Gathering]


class Guess(msgspec.Struct, frozen=True):
    place: str
    probability: float


class Forecast(msgspec.Struct, frozen=True):
    slot_start: datetime
    places: list[Guess]


class Prediction(msgspec.Struct, frozen=True):
    user: str
    places: list[Guess]
    """Where the user is now, from their earlier slots and the others' present one."""
    next: list[Forecast]
    baselines: dict[str, list[str]]
    """The first and second choice of the simple models, for now."""
    mates: list[str]


class Predictions(Result, frozen=True, kw_only=True):
    slot_start: datetime | None
    """Of the slot that the study's clock is in. These predictions are final once it closes."""
    predictions: list[Prediction]


class Score(msgspec.Struct, frozen=True):
    model: str
    lead: int
    cases: int
    """Slots in which a user's place is known."""
    coverage: float | None
    """The share of them that the model had an answer for."""
    top1: float | None
    top2: float | None
    top1_on_moves: float | None
    calibration_error: float | None
