"""The audit log: who exported, erased or changed what, and when.

No entry names a participant or a device, so a withdrawal leaves nothing here to erase.
"""

import secrets
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Literal

import msgspec
from msgspec.structs import replace

from coterie.registry.nameless import differences
from coterie.registry.records import Records
from coterie.registry.study import Study
from coterie.serialization import deserialize, serialize

Act = Literal["export", "erasure", "roster", "token", "settings", "study"]
OWNER = "owner"
"""Also whoever reaches the store or Kafka itself."""
_SAME_EXPORT = timedelta(hours=1)
_EPOCH = datetime.fromtimestamp(0, UTC)


class AuditEntry(msgspec.Struct, frozen=True):
    """One act on a study."""

    time: datetime
    who: str
    """The owner, or a token's role, id and label."""
    act: Act
    what: str
    times: int = 1
    """The same export by the same caller within an hour of `time` is one entry."""


class AuditLog:
    """Kept in the registry, so it outlives the store and the study's deletion."""

    def __init__(self, records: Records) -> None:
        self._records = records

    def record(self, study: str, who: str, act: Act, what: str) -> None:
        """Returns once the entry is durable. `what` is a sentence with no participant's id."""
        now = datetime.now(UTC)
        key = f"audit/{study}/{now:%Y%m%d%H%M%S%f}-{secrets.token_hex(4)}"
        entry = AuditEntry(now.replace(microsecond=0), who, act, what)
        # Otherwise a script that polls an export would fill the registry.
        if act == "export":
            for own, held in self._since(study, now - _SAME_EXPORT).items():
                if (held.who, held.act, held.what) == (who, act, what):
                    key, entry = own, replace(held, times=held.times + 1)
        self._records.put({key: serialize(entry)})

    def record_change(self, before: Study | None, after: Study) -> None:
        """The owner's creation of a study, or change of its settings or roster, if there is one."""
        name = after.name
        if before is None or before.deleted:
            before = Study(name)
            self.record(name, OWNER, "study", "Created the study.")
        if changed := differences(before.settings, after.settings):
            self.record(name, OWNER, "settings", f"Set {', '.join(changed)}.")
        held, rows = set(before.roster), set(after.roster)
        if held != rows:
            what = (
                f"Changed the roster: {len(rows - held):,} rows added, {len(held - rows):,} "
                f"removed, {len(after.participants):,} participants now."
            )
            self.record(name, OWNER, "roster", what)

    def entries(self, study: str) -> list[AuditEntry]:
        """The latest first."""
        return list(self._since(study, _EPOCH).values())[::-1]

    def stored(self, study: str) -> dict[str, AuditEntry]:
        """By the names that `restore` keeps them under."""
        return {key.rpartition("/")[2]: one for key, one in self._since(study, _EPOCH).items()}

    def restore(self, study: str, stored: Mapping[str, AuditEntry]) -> None:
        """Add those of a backup that the log does not have."""
        new = stored.keys() - self.stored(study).keys()
        self._records.put(
            {f"audit/{study}/{name}": serialize(stored[name]) for name in sorted(new)}
        )

    def _since(self, study: str, time: datetime) -> dict[str, AuditEntry]:
        records, folder = self._records.read(fresh=False), f"audit/{study}/"
        first = f"{folder}{time:%Y%m%d%H%M%S%f}"
        keys = sorted(key for key in records if key.startswith(folder) and key >= first)
        return {key: deserialize(records[key], AuditEntry) for key in keys}
