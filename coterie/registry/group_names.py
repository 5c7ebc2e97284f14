"""The names that a study's owner has given to its groups."""

import re
from collections.abc import Iterable, Mapping
from datetime import date

import msgspec
from msgspec.structs import replace

from coterie.addresses import masked
from coterie.errors import InputError
from coterie.ids import Secret
from coterie.registry.records import Records
from coterie.serialization import deserialize, serialize
from coterie.settings import Method

_PREFIX = "group-name/"
_LONGEST, _MOST_NAMES = 60, 2_000


class GroupName(msgspec.Struct, frozen=True):
    """A name, with what it takes to find its group again if late events change the ids."""

    name: str
    method: Method
    day: date
    members: frozenset[bytes]
    """Keyed hashes of those who were in the group on that day."""


class GroupNames:
    """They are kept with the studies, since results can be made again and names cannot."""

    def __init__(self, records: Records, secret: Secret) -> None:
        self._records, self._secret = records, secret
        self._last: tuple[object, dict[str, dict[str, bytes]]] = None, {}

    def of(self, study: str, *, fresh: bool = False) -> dict[str, GroupName]:
        """By the id that the group had when it was named."""
        stored = self.stored(study, fresh=fresh)
        return {group: deserialize(record, GroupName) for group, record in stored.items()}

    def stored(self, study: str, *, fresh: bool = False) -> dict[str, bytes]:
        """The same as it is kept, for a backup."""
        records = self._records.read(fresh=fresh)
        if records is not self._last[0]:
            by_study: dict[str, dict[str, bytes]] = {}
            for key in [key for key in records if key.startswith(_PREFIX)]:
                _, own, group = key.split("/", 2)
                by_study.setdefault(own, {})[group] = records[key]
            self._last = records, by_study
        return self._last[1].get(study, {})

    def hashes(self, members: Iterable[str]) -> frozenset[bytes]:
        return frozenset(self._secret.keyed(f"member/{name}")[:8] for name in members)

    def put(self, study: str, names: Mapping[str, GroupName | None]) -> None:
        """None takes a name away."""
        given = {group for group, one in names.items() if one}
        if len(given | (self.stored(study).keys() - names.keys())) > _MOST_NAMES:
            raise InputError(f"A study may have {_MOST_NAMES:,} named groups. Unname one first.")
        self.write(study, {group: serialize(one) if one else None for group, one in names.items()})

    def forget(self, study: str, person: str) -> None:
        """Take a person out of each name's members, and drop the names that mention them."""
        own = self.hashes([person])
        mention = re.compile(rf"(?<!\w){re.escape(person)}(?!\w)", re.IGNORECASE)
        changed = {
            group: None if mention.search(one.name) else replace(one, members=one.members - own)
            for group, one in self.of(study, fresh=True).items()
            if own <= one.members or mention.search(one.name)
        }
        self.put(study, changed)

    def remove_all(self, study: str) -> None:
        self.write(study, dict.fromkeys(self.stored(study, fresh=True)))

    def write(self, study: str, records: Mapping[str, bytes | None]) -> None:
        """Records as `stored` gives them."""
        if records:
            self._records.put({f"{_PREFIX}{study}/{group}": one for group, one in records.items()})


def tidied(name: str) -> str:
    """A name as it is kept: on one line, with no hardware address. Raises InputError.

    >>> tidied("  Night \\n shift ")
    'Night shift'
    """
    name = " ".join(name.split())
    if len(name) > _LONGEST or not name.replace("\u200c", "").replace("\u200d", "").isprintable():
        raise InputError(f"A group's name has up to {_LONGEST} printable characters.")
    return masked(name)
