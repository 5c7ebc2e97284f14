"""Known groups to score against, which may overlap and may leave people out."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date
from pathlib import Path

import msgspec

from coterie.errors import InputError
from coterie.formats.lists import list_rows


class _TrueGroup(msgspec.Struct):
    id: str
    members: list[str]
    last_day: date = date.max


class _Truth(msgspec.Struct):
    groups: list[_TrueGroup]


def read_labels(path: Path, ignored: Collection[str] = ()) -> dict[str, set[str]]:
    """The members of each label.

    A row is `user,label`, and a user may have several rows. Rows of unequal length list several
    labels each; otherwise further columns, such as a sex, are left out. A .json file is the
    simulator's truth, taken as of its last day, or the output of `analyze --json`.
    """
    members: dict[str, set[str]] = defaultdict(set)
    if path.suffix.lower() == ".json":
        try:
            groups = msgspec.json.decode(path.read_bytes(), type=_Truth).groups
        except ValueError as error:
            raise InputError(f"{path}: {error}.") from None
        end = max((group.last_day for group in groups), default=None)
        members |= {group.id: set(group.members) for group in groups if group.last_day == end}
    else:
        rows = list_rows(path)
        ragged = len({len(row) for row in rows if len(row) > 1}) > 1
        for user, *labels in rows:
            for label in filter(None, labels if ragged else labels[:1]):
                members[label].add(user)
    return {label: users for label, users in members.items() if label not in ignored}
