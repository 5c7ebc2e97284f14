"""A study's settings. Each field is also a flag, a COTERIE_* variable and a TOML key."""

import re
from collections.abc import Callable, Mapping
from datetime import date
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Meta

from coterie.errors import InputError

Method = Literal["auto", "etcs-spectral", "socialdbc"]
METHODS: tuple[Method, ...] = get_args(Method)
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
DAY = 86_400

Positive = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, lt=1)]


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    timezone: Annotated[str, Meta(description="Time zone of the study's days and hours.")] = "UTC"
    window: Annotated[
        Positive | Literal["all"], Meta(description="Days that groups cover, or 'all'.")
    ] = 28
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
        int, Meta(ge=1, le=DAY, description="Longest that an association with no end lasts.")
    ] = 1800
    min_rssi: Annotated[
        Annotated[int, Meta(ge=-127, le=0)] | None,
        Meta(description="Weakest sighting that counts, in dBm."),
    ] = None
    min_share: Annotated[
        Share, Meta(description="Share of a slot that a stay must exceed to be a visit.")
    ] = 0.3
    epsilon: Annotated[
        Share, Meta(description="SocialDBC: greatest Jaccard distance within a group.")
    ] = 0.5
    min_joint_visits: Annotated[
        Positive, Meta(description="SocialDBC: days on which each pair of a group met.")
    ] = 3
    min_group_size: Annotated[int, Meta(ge=2, description="SocialDBC: smallest group.")] = 3
    min_points: Annotated[
        Positive, Meta(description="SocialDBC: size of a core point's neighbourhood.")
    ] = 2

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
        return tuple(dict.fromkeys((self.method, "etcs-spectral", "socialdbc")))

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """Apply `changes`, given as values or as people type them, or raise InputError.

        >>> Settings().changed({"hours": "9-18", "slot": "15m"}).slot
        900
        """
        values, changes = msgspec.to_builtins(self), dict(changes)
        try:
            for name, value in {**_preset(changes.pop("preset", None)), **changes}.items():
                values[name] = _from_text(name, value) if isinstance(value, str) else value
            return msgspec.convert(values, type(self), strict=False)
        except ValueError as error:
            cause = str(error).replace("- at `$.", "for `")
            raise InputError(f"Bad setting: {cause}.") from None


PRESETS = {"paper": {"hours": "9-18", "days_of_week": "mon-fri", "method": "etcs-spectral"}}


def _preset(name: object) -> Mapping[str, str]:
    if name is not None and str(name) not in PRESETS:
        raise ValueError(f"the presets are {', '.join(PRESETS)}")
    return PRESETS.get(str(name), {})


def _from_text(name: str, text: str) -> Any:
    text = text.strip()
    if text.lower() == "none":
        return None
    if name == "method" and text not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}")
    return _PARSERS.get(name, str)(text)


def _seconds(text: str) -> int:
    match = re.fullmatch(r"(\d+) ?(s|m|min|h|d)", text.lower())
    if not match:
        raise ValueError(f"{text!r} is not a duration; write it as 90s, 30m or 1h")
    return int(match[1]) * {"s": 1, "m": 60, "h": 3600, "d": DAY}[match[2][0]]


def _window(text: str) -> int | str:
    match = re.fullmatch(r"all|(\d+) ?(?:d|days?)?", text.lower())
    if not match:
        raise ValueError(f"window {text!r} is neither a number of days nor 'all'")
    return int(match[1]) if match[1] else "all"


def _hours(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)(?::00)? ?- ?(\d+)(?::00)?", text)
    if not match:
        raise ValueError(f"hours {text!r} is not a range of whole hours such as 9-18")
    return int(match[1]), int(match[2])


def _days_of_week(text: str) -> tuple[str, ...]:
    chosen: set[int] = set()
    for part in text.lower().split(","):
        ends = [name.strip()[:3] for name in part.split("-")]
        if len(ends) > 2 or not set(ends) <= set(WEEKDAYS):
            raise ValueError(f"days {text!r} are not like mon-fri or sat,sun")
        first, last = WEEKDAYS.index(ends[0]), WEEKDAYS.index(ends[-1])
        chosen.update((first + step) % 7 for step in range((last - first) % 7 + 1))
    return tuple(WEEKDAYS[day] for day in sorted(chosen))


_PARSERS: dict[str, Callable[[str], Any]] = {
    "window": _window,
    "hours": _hours,
    "days_of_week": _days_of_week,
    "interval": _seconds,
    "slot": _seconds,
    "max_silence": _seconds,
}
