"""Settings without those that may name a person, for the audit log and for aggregate tokens."""

from datetime import date

import msgspec

from coterie.settings import Settings

# A setting that holds text may name someone unless it is listed here.
_FIXED_WORDS = {
    "timezone",
    "window",
    "hours",
    "days_of_week",
    "method",
    "keep_up",
    "pooling",
    "context",
}


def nameless(settings: Settings) -> Settings:
    """With its default for each setting that may name someone."""
    given = msgspec.structs.asdict(settings)
    return Settings(**{name: value for name, value in given.items() if _is_plain(name, value)})


def differences(before: Settings, after: Settings) -> list[str]:
    """Each setting that differs, with its new value if that can name nobody.

    >>> differences(Settings(), Settings(window=14, users=("ann",)))
    ['window=14', 'users']
    """
    held = msgspec.structs.asdict(before)
    return [
        f"{name}={msgspec.json.encode(value).decode()}" if _is_plain(name, value) else name
        for name, value in msgspec.structs.asdict(after).items()
        if value != held[name]
    ]


def _is_plain(name: str, value: object) -> bool:
    return name in _FIXED_WORDS or value is None or isinstance(value, int | float | date)
