"""A study's settings. Each field is also a flag, a COTERIE_* variable and a TOML key."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Meta

from coterie.durations import DAY
from coterie.errors import InputError
from coterie.setting_texts import WEEKDAYS, parsed

Method = Literal[
    "auto", "ers-spectral", "etcs-spectral", "eigenbehavior-spectral", "ers-som", "socialdbc"
]
METHODS: tuple[Method, ...] = get_args(Method)
Context = Literal["all", "work", "night", "free"]
_MIN_COUNT = 5
_USUALLY_KEPT_UP: tuple[Method, ...] = ("etcs-spectral", "socialdbc")

Positive = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, lt=1)]


class Activity(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """SocialDBC's settings at one kind of place. Those left out keep their usual value."""

    slot: Annotated[int, Meta(gt=0, multiple_of=900)] | None = None
    min_stay: Annotated[int, Meta(ge=0)] | None = None
    epsilon: Share | None = None
    min_joint_visits: Positive | None = None

    def __post_init__(self) -> None:
        if self.slot and DAY % self.slot:
            raise ValueError("an activity's slot must divide a day")


class Place(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What the owner's map says of one place."""

    area: Annotated[str, Meta(min_length=1, max_length=256)] | None = None
    activity: str | None = None


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How a study's events are counted and grouped. Durations are in seconds."""

    timezone: Annotated[str, Meta(description="Time zone of the study's days and hours.")] = "UTC"
    window: Annotated[
        Positive | Literal["all"], Meta(description="Days that groups cover, or 'all'.")
    ] = 28
    retain: Annotated[
        Positive | None, Meta(description="Days that events are kept; for ever if unset.")
    ] = None
    hours: Annotated[tuple[int, int], Meta(description="Hours that count, as 9-18.")] = (0, 24)
    days_of_week: Annotated[
        tuple[str, ...], Meta(description="Days that count, as mon-fri or sat,sun.")
    ] = WEEKDAYS
    first_day: Annotated[date | None, Meta(description="First day that counts.")] = None
    last_day: Annotated[date | None, Meta(description="Last day that counts.")] = None
    users: Annotated[
        tuple[str, ...] | None, Meta(description="Group only the users in this file, one a line.")
    ] = None
    method: Annotated[Method, Meta(description=f"One of {', '.join(METHODS)}.")] = "auto"
    k: Annotated[Positive | None, Meta(description="Number of groups; found if unset.")] = None
    seed: Annotated[int, Meta(ge=0, lt=2**32, description="Seed of every random choice.")] = 0
    interval: Annotated[int, Meta(description="Length of an ETC interval, as 1h.")] = 3600
    slot: Annotated[int, Meta(description="Length of a visit slot, as 30m.")] = 1800
    max_silence: Annotated[
        Annotated[int, Meta(ge=1, le=DAY)] | None,
        Meta(description="Longest that an association with no end lasts; learned if unset."),
    ] = None
    min_rssi: Annotated[
        Annotated[int, Meta(ge=-127, le=-1)] | None,
        Meta(description="Weakest sighting that counts, in dBm."),
    ] = None
    min_sightings: Annotated[
        Positive | None, Meta(description="Drop users with fewer sightings in the whole trace.")
    ] = None
    min_associations: Annotated[
        Positive | None, Meta(description="Drop users with fewer associations in the whole trace.")
    ] = None
    min_days: Annotated[
        Positive | None, Meta(description="Drop users who report on fewer days of the whole trace.")
    ] = None
    max_absent_days: Annotated[
        Annotated[int, Meta(ge=0)] | None,
        Meta(description="Drop users with no sighting on more of the window's days."),
    ] = None
    min_share: Annotated[
        Share, Meta(description="Share of a slot that a place must exceed to be the user's.")
    ] = 0.3
    pooling: Annotated[
        Literal["sessions", "visits", "places"],
        Meta(description="SocialDBC: compare users by sessions, all visits, or places alone."),
    ] = "sessions"
    places: Annotated[
        dict[str, str | Place] | None,
        Meta(description="A table of place and its area, its activity, or both."),
    ] = None
    areas: Annotated[
        Literal["auto", "map", "places"],
        Meta(description="auto: the map, and inferred where it is silent; map; places: none."),
    ] = "auto"
    activities: Annotated[
        dict[str, Activity] | None,
        Meta(description="SocialDBC: settings by activity, as break:slot=15m,min_stay=5m;lab:..."),
    ] = None
    epsilon: Annotated[
        Share | None,
        Meta(description="SocialDBC: greatest Jaccard distance in a group; by activity if unset."),
    ] = None
    min_joint_visits: Annotated[
        Positive | None,
        Meta(description="SocialDBC: days on which each pair met; by activity if unset."),
    ] = None
    min_group_size: Annotated[int, Meta(ge=2, description="SocialDBC: smallest group.")] = 3
    min_points: Annotated[
        Positive, Meta(description="SocialDBC: size of a core point's neighbourhood.")
    ] = 2
    keep_up: Annotated[
        tuple[Method, ...],
        Meta(description="Methods that the workers keep up beside the study's own, or none."),
    ] = _USUALLY_KEPT_UP
    context: Annotated[
        Context,
        Meta(description="Group by work, night or free time alone, as learned from the data."),
    ] = "all"
    min_count: Annotated[
        Positive, Meta(description="Occupancy: counts under this are withheld.")
    ] = _MIN_COUNT

    def __post_init__(self) -> None:
        try:
            ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError):
            raise ValueError(
                f"timezone {self.timezone!r} is unknown; give a name such as Europe/Paris"
            ) from None
        if not all(0 <= hour <= 24 for hour in self.hours) or self.hours[0] == self.hours[1]:
            raise ValueError("hours must be two different hours from 0 to 24")
        if not self.days_of_week or not set(self.days_of_week) <= set(WEEKDAYS):
            raise ValueError(f"days of the week must be among {', '.join(WEEKDAYS)}")
        if self.first_day and self.last_day and self.first_day > self.last_day:
            raise ValueError("the first day is after the last")
        for name, seconds in (("interval", self.interval), ("slot", self.slot)):
            if seconds < 60 or seconds % 60 or DAY % seconds:
                raise ValueError(f"{name} must be whole minutes that divide a day, as 30m")

    @property
    def methods(self) -> tuple[Method, ...]:
        """Those that the workers keep results of."""
        return tuple(dict.fromkeys((self.method, *self.keep_up)))

    @property
    def of_results(self) -> Self:
        """With the defaults for those settings that no result depends on."""
        return msgspec.structs.replace(
            self, retain=None, keep_up=_USUALLY_KEPT_UP, min_count=_MIN_COUNT
        )

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """Apply `changes`, given as values or as people type them, or raise InputError.

        >>> Settings().changed({"hours": "9-18", "slot": "15m"}).slot
        900
        """
        values, changes = msgspec.to_builtins(self), dict(changes)
        try:
            for name, value in {**_preset(changes.pop("preset", None)), **changes}.items():
                values[name] = parsed(name, value)
            return msgspec.convert(values, type(self), strict=False)
        except ValueError as error:
            cause = str(error).replace("- at `$.", "for `")
            hint = (
                f"; the methods are {', '.join(METHODS)}"
                if re.search("`(method|keep_up)", cause)
                else ""
            )
            raise InputError(f"Bad setting: {cause}{hint}.") from None


PRESETS = {
    "paper": {
        "method": "etcs-spectral",
        "window": "all",
        "first_day": "2004-09-23",
        "last_day": "2004-12-07",
        "hours": "9-18",
        "days_of_week": "mon-fri",
        "max_silence": "12h",
        "areas": "places",
        "min_sightings": "1000",
        "min_associations": "10000",
        "min_days": "60",
        "max_absent_days": "20",
    }
}


def _preset(name: object) -> Mapping[str, str]:
    if name is not None and str(name) not in PRESETS:
        raise ValueError(f"the presets are {', '.join(PRESETS)}")
    return PRESETS.get(str(name), {})
