"""A study: a dataset or deployment with its own settings, roster and clock."""

from datetime import date
from typing import Any

import msgspec

from coterie.events.ledger import Ledger
from coterie.ids import NOBODY
from coterie.localtime import ALWAYS
from coterie.registry.sharding import DEFAULT_SHARDS
from coterie.settings import Settings

DEFAULT_STUDY = "default"


class Enrolment(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A device is a participant's, from the first day to the last, in the study's time zone."""

    device: str
    participant: str
    first_day: date | None = None
    last_day: date | None = None
    carried: bool = False
    """It goes where they go, so the places of their other devices are not theirs."""

    def order(self) -> tuple[str, date, str, date]:
        return self.device, self.first_day or date.min, self.participant, self.last_day or date.max


class Erasure(msgspec.Struct, frozen=True):
    """No fact of this key, from `start` up to `stop`, may be kept."""

    mark: str
    key: int
    start: int
    stop: int
    owner: int = NOBODY
    """The key of the forgotten person, which is `key` unless that is a device's."""

    @property
    def is_whole(self) -> bool:
        """False for a device that was the person's only for a time."""
        return (self.start, self.stop) == ALWAYS


class Study(msgspec.Struct, frozen=True):
    """All that the registry holds of one study, as of one revision."""

    name: str
    settings: Settings = Settings()
    roster: tuple[Enrolment, ...] = ()
    revision: int = 0
    """Rises with every change, so that a slow process cannot undo one."""
    generation: int = 0
    """Rises with every deletion, so that old events stay out of a new study of the same name."""
    deleted: bool = False
    erasures: tuple[Erasure, ...] = ()
    """In memory only. They are stored as keyed marks."""
    kept_from: int = 0
    """Events before this time have expired. A record of its own too, as the workers write it."""
    carried: Ledger = Ledger()
    """Of a restored study: the records that it had received and not kept."""
    former_roster: tuple[Enrolment, ...] = ()
    """The rows that later rosters dropped, earliest first, so that a withdrawal reaches them."""
    aliases: dict[str, int] = {}
    """The new key of each address that an earlier format stored raw, by a hash of its old one."""
    respelled: bool = True
    """False while the record itself may hold such an address."""
    shards: int = DEFAULT_SHARDS
    """The deployment's, which the registry fills in. A user's rows lie in shard `key % shards`."""

    def __hash__(self) -> int:
        return hash((self.name, self.revision))

    @property
    def marks(self) -> set[str]:
        return {erasure.mark for erasure in self.erasures}

    @property
    def participants(self) -> set[str]:
        """Those on the roster."""
        return {enrolment.participant for enrolment in self.roster}

    def summary(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "settings": self.settings,
            "enrolled": len(self.participants),
            "kept_from": self.kept_from,
        }
