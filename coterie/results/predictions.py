"""The present's predictions as they are stored: in blocks, so that a page unpacks only its own."""

from datetime import datetime
from typing import Self

from msgspec import field
from msgspec.structs import asdict, replace

from coterie.prediction.records import Prediction, Predictions
from coterie.serialization import deserialize, serialize
from coterie.window.records import Result

_USERS_A_BLOCK = 200
"""It is part of the stored format."""


class PackedPredictions(Result, frozen=True, kw_only=True):
    slot_start: datetime | None
    users: list[str] = field(default_factory=list)
    blocks: list[bytes] = field(default_factory=list)
    """The predictions of `users`, in their order."""
    predictions: list[Prediction] = field(default_factory=list)
    """Formats 1 and 2 have them here instead."""

    @classmethod
    def of(cls, made: Predictions) -> Self:
        own, fields = made.predictions, asdict(replace(made, predictions=[]))
        firsts = range(0, len(own), _USERS_A_BLOCK)
        blocks = [serialize(own[first : first + _USERS_A_BLOCK]) for first in firsts]
        return cls(**fields, users=[one.user for one in own], blocks=blocks)

    def page(self, page: slice, user: str | None) -> tuple[Predictions, int]:
        """Some of everyone's or of one user's, and how many there are."""
        users = self.users or [one.user for one in self.predictions]
        rows = range(len(users))
        if user is not None:
            rows = rows[users.index(user) :][:1] if user in users else rows[:0]
        shown, held, skipped = rows[page], self.predictions, 0
        if self.blocks and shown:
            first, last = shown[0] // _USERS_A_BLOCK, shown[-1] // _USERS_A_BLOCK
            blocks, skipped = self.blocks[first : last + 1], first * _USERS_A_BLOCK
            held = [one for block in blocks for one in deserialize(block, list[Prediction])]
        fields = {name: getattr(self, name) for name in Predictions.__struct_fields__}
        fields["predictions"] = [held[at - skipped] for at in shown]
        return Predictions(**fields), len(rows)
