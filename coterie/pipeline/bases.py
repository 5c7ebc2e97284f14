"""A job's basis: a digest of just the data and settings that its result depends on.

A job whose basis is that of its stored result does not run again.
"""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from coterie.groups.occasions import thin_occasions
from coterie.groups.records import Group
from coterie.settings import Method, Settings
from coterie.state.digest import digest_of
from coterie.version import __version__
from coterie.window.window import Window

_OF_SOCIALDBC = {
    *("pooling", "activities", "epsilon"),
    *("min_joint_visits", "min_group_size", "min_points"),
}
_OF_ENCOUNTERS = {"k", "interval", "min_rssi"}


def grouping_basis(window: Window, method: Method, k: int | None) -> str:
    """`k` is the number of groups that the method will be told, if any."""
    days = window.period.days.items()
    if window.settings.context != "all":
        # A context's hours are learned from both streams.
        return _basis(window, set(), k, window.period.digest, window.filled_until)
    if method == "socialdbc":
        return _basis(
            window,
            _OF_ENCOUNTERS,
            [(day, visits) for day, (_, visits) in days],
            window.filled_until,
        )
    counts = [] if method == "auto" else [(day, counts) for day, (counts, _) in days]
    if method != "auto" and k:
        return _basis(window, _OF_SOCIALDBC, k, counts)
    # Not every event is a new meeting, so only the meetings tell whether one matters.
    # A sum of each row by random keys tells two matrices apart, and is far less to hash.
    keys = np.random.default_rng(0).integers(2**63, size=len(window.names), dtype=np.int64)
    arrays = [window.persistence() @ keys]
    if not k and (met := thin_occasions(window)):
        arrays += [met.low, met.high, met.interval, met.sighted]
    return _basis(window, _OF_SOCIALDBC, k, counts, _digest(arrays))


def following(basis: str, before: Sequence[Group]) -> str:
    """The basis of groups that were made from a window and these groups of the day before."""
    return f"{of_window(basis)}/{digest_of([group.members for group in before])}"


def of_window(basis: str) -> str:
    """The basis without the day before."""
    return basis.partition("/")[0]


def prediction_basis(window: Window, groups: Sequence[Group], slot: int | None = None) -> str:
    """`groups` are the day before's, and `slot` is the one that the clock is in, if today's."""
    visits = [(day, visits) for day, (_, visits) in window.period.days.items()]
    members = [group.members for group in groups]
    irrelevant = {*_OF_SOCIALDBC, *_OF_ENCOUNTERS, "context"}
    return _basis(
        window, irrelevant, window.period.last, visits, members, slot, window.filled_until
    )


def _basis(window: Window, irrelevant: set[str], *data: object) -> str:
    return digest_of([window.names, _other_than(window.settings, irrelevant), data, __version__])


def _other_than(settings: Settings, names: set[str]) -> list[object]:
    values = msgspec.structs.asdict(settings.of_results)
    return [value for name, value in values.items() if name not in {"method", *names}]


def _digest(arrays: list[NDArray[Any]]) -> str:
    hashed = blake2b(digest_size=16)
    for array in arrays:
        hashed.update(array.astype(np.int64, copy=False).data)
    return hashed.hexdigest()
