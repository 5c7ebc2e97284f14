"""A job's basis: a digest of just the data and settings that its result depends on.

A job whose basis is that of its stored result does not run again.
"""

from collections.abc import Sequence
from hashlib import blake2b

import msgspec
import numpy as np

from coterie.groups.records import Group
from coterie.numerics.arrays import Matrix
from coterie.settings import Method, Settings
from coterie.state.digest import digest_of
from coterie.version import __version__
from coterie.window.window import Window

_OF_SOCIALDBC = {
    *("pooling", "places", "activities", "epsilon"),
    *("min_joint_visits", "min_group_size", "min_points"),
}
_OF_ENCOUNTERS = {"k", "interval", "min_rssi"}


def grouping_basis(window: Window, method: Method, k: int | None) -> str:
    """`k` is the number of groups that the method will be told, if any."""
    days = window.period.days.items()
    if method == "socialdbc":
        return _basis(window, _OF_ENCOUNTERS, [(day, visits) for day, (_, visits) in days])
    counts = [] if method == "auto" else [(day, counts) for day, (counts, _) in days]
    # Shared visits stand in for missing scans, so only the weights tell whether they matter.
    weights = _digest(window.persistence()) if method == "auto" or not k else ""
    return _basis(window, _OF_SOCIALDBC, k, counts, weights)


def prediction_basis(window: Window, groups: Sequence[Group], slot: int | None = None) -> str:
    """`groups` are the day before's, and `slot` is the one that the clock is in, if today's."""
    visits = [(day, visits) for day, (_, visits) in window.period.days.items()]
    members = [group.members for group in groups]
    irrelevant = {*_OF_SOCIALDBC, *_OF_ENCOUNTERS, "context"}
    return _basis(window, irrelevant, window.period.last, visits, members, slot)


def _basis(window: Window, irrelevant: set[str], *data: object) -> str:
    return digest_of([window.names, _other_than(window.settings, irrelevant), data, __version__])


def _other_than(settings: Settings, names: set[str]) -> list[object]:
    values = msgspec.structs.asdict(settings.of_results)
    return [value for name, value in values.items() if name not in {"method", *names}]


def _digest(matrix: Matrix) -> str:
    hashed = blake2b(digest_size=16)
    # A rolled sum and a new one hold the same numbers, but maybe in wider types.
    for array in (matrix.indptr, matrix.indices, matrix.data):
        hashed.update(array.astype(np.int32, copy=False).data)
    return hashed.hexdigest()
