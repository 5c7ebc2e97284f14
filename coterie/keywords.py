"""The keywords of the Python API, declared once for editors, `help()` and error messages.

They mirror `Settings` and `ReadOptions`, and also take what a flag would: `hours="9-18"`.
"""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date
from difflib import get_close_matches
from functools import wraps
from inspect import Parameter
from typing import Any, Literal, ParamSpec, TypedDict, TypeVar, get_args

from coterie.errors import InputError
from coterie.events.dates import DateOrder
from coterie.outputs import AnyPath
from coterie.settings import Context, Method, Settings

P = ParamSpec("P")
T = TypeVar("T")


class SettingKeywords(TypedDict, total=False):
    """Those that any one question to a trace can override."""

    window: int | str
    hours: str | tuple[int, int]
    days_of_week: str | Sequence[str]
    first_day: str | date | None
    last_day: str | date | None
    users: AnyPath | Collection[str | int] | None
    method: Method
    k: int | None
    seed: int
    interval: str | int
    slot: str | int
    max_silence: str | int | None
    min_rssi: int | None
    min_sightings: int | None
    min_associations: int | None
    min_days: int | None
    max_absent_days: int | None
    min_share: float
    pooling: Literal["sessions", "visits", "places"]
    places: AnyPath | Mapping[str, str | Mapping[str, str]] | None
    areas: Literal["auto", "map", "places"]
    activities: str | Mapping[str, Mapping[str, str | float]] | None
    epsilon: float | None
    min_joint_visits: int | None
    min_group_size: int
    min_points: int
    context: Context
    min_count: int
    roster: AnyPath | Sequence[Mapping[str, str | date]] | None
    preset: Literal["paper"] | None


class ReadKeywords(SettingKeywords, total=False):
    """Also those that decide what the files mean, which are fixed once they are read."""

    timezone: str
    format: str | None
    columns: str | Sequence[str] | Mapping[str, str] | None
    date_order: DateOrder | None
    time_unit: str | None
    undirected: bool | None
    max_span: str | int
    affiliations: str | None
    rejects: AnyPath | None
    study: str | None


_MEANINGS = {
    name: get_args(hint)[-1].description for name, hint in Settings.__annotations__.items()
} | {
    "users": "Group only these users: their ids, or a file with one a line.",
    "places": "A file of place,area,activity, or each place's activity or {'area': ...}.",
    "roster": "Whose each device is: a file of device,participant[,from,to,carried].",
    "preset": "'paper' for the values of Nguyen et al.",
    "format": "The files' format, if it is not recognised.",
    "columns": "A table's columns, as 'time,user,peer' or {'time': 'when'}.",
    "date_order": "'dmy', 'mdy' or 'ymd', for dates like 01/02/2026.",
    "time_unit": "Of times that are numbers: s, ms, us, ns, spreadsheet, or a step, as 5m.",
    "undirected": "Whether a row means that each saw the other; the header decides if unset.",
    "max_span": "Longest that one contact span counts for; 4h if unset.",
    "affiliations": "Of realitymining.mat's subjects, only these, as 'grad,sloan'.",
    "rejects": "A CSV file to save the bad rows in.",
    "study": "The study whose JSON events are wanted.",
}
_FLAGS = {"from": "first_day", "from_": "first_day", "to": "last_day"}


def takes(keywords: type) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """List a function's `**keywords` in its signature and docstring, and refuse any others.

    Type checkers read `Unpack`, but `help()` and a notebook's completion need this.
    """
    hints = keywords.__annotations__

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        listed = [Parameter(name, Parameter.KEYWORD_ONLY, default=...) for name in hints]
        known = [one.name for one in own if one.kind != Parameter.VAR_POSITIONAL] + list(hints)

        @wraps(function)
        def checked(*args: P.args, **given: P.kwargs) -> T:
            for name in given:
                if name not in known:
                    raise InputError(_refusal(function.__name__, name, known))
            return function(*args, **given)

        lines = "".join(f"\n    {name}: {_MEANINGS.get(name, '')}" for name in hints)
        checked.__doc__ = f"{inspect.getdoc(function)}\n\nKeywords:{lines}"
        shown: Any = checked
        shown.__signature__ = signature.replace(parameters=[*own, *listed])
        return checked

    return decorate


def nearest(name: object, known: Sequence[str]) -> str:
    """A question that offers the known names which are like this one, or nothing.

    >>> nearest("metod", ["method", "k"])
    " Did you mean 'method'?"
    """
    near = get_close_matches(str(name).lower(), known)
    return f" Did you mean {' or '.join(map(repr, near))}?" if near else ""


def _refusal(function: str, name: str, known: Sequence[str]) -> str:
    if name in ReadKeywords.__annotations__:
        return f"{name} decides how the files are read, so give it to coterie.read()."
    hint = nearest(_FLAGS.get(name, name), known) or f" help() of {function} lists them."
    return f"{function}() has no keyword {name!r}.{hint}"
