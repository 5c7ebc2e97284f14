"""The account of every record, in sightings and associations."""

from collections import Counter
from typing import Self

import msgspec

from coterie.events.reasons import REASONS

SELF_SIGHTING, FORGOTTEN = "self_sighting", "forgotten"
EXPIRED, TOO_OLD = "expired", "too_old"
PASSER_BY = "passer_by"
"""What a network reports of someone who is not on the roster."""


class Ledger(msgspec.Struct, frozen=True, omit_defaults=True):
    """Counts of records by what became of them. Ledgers add up."""

    stored: int = 0
    duplicate: int = 0
    ignored: dict[str, int] = {}
    """Records that are well formed but are not kept, by reason."""
    rejected: dict[str, int] = {}

    @property
    def is_a_senders(self) -> bool:
        """Whether this could be the count of what was set aside before publishing."""
        counts = (*self.ignored.values(), *self.rejected.values())
        return (
            self.stored == self.duplicate == 0
            and self.ignored.keys() <= {SELF_SIGHTING, FORGOTTEN, PASSER_BY}
            and self.rejected.keys() <= REASONS.keys()
            and all(0 < count < 2**32 for count in counts)
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.stored + other.stored,
            self.duplicate + other.duplicate,
            dict(Counter(self.ignored) + Counter(other.ignored)),
            dict(Counter(self.rejected) + Counter(other.rejected)),
        )
