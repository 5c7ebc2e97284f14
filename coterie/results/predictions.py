"""The present's predictions as they are stored: in blocks, so that a page unpacks only its own.

Each is kept as JSON, which the API can pass on without reading it.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

import msgspec
from msgspec import field
from msgspec.structs import asdict, replace

from coterie.prediction.records import Prediction, Predictions
from coterie.serialization import deserialize, serialize
from coterie.window.records import Result

_USERS_A_BLOCK = 200
"""It is part of the stored format."""


@dataclass(frozen=True)
class SomePredictions:
    """A page of them."""

    outline: Predictions
    """It lists none."""
    texts: dict[str, bytes]
    """Each `Prediction` in JSON, by user."""
    total: int

    def decoded(self) -> Predictions:
        own = [msgspec.json.decode(text, type=Prediction) for text in self.texts.values()]
        return replace(self.outline, predictions=own)


class PackedPredictions(Result, frozen=True, kw_only=True):
    slot_start: datetime | None
    users: list[str] = field(default_factory=list)
    blocks: list[bytes] = field(default_factory=list)
    """The predictions of `users`, in their order."""
    predictions: list[Prediction] = field(default_factory=list)
    """Formats 1 and 2 have them here instead."""

    @classmethod
    def of(cls, made: Predictions) -> Self:
        texts = list(map(msgspec.json.encode, made.predictions))
        firsts = range(0, len(texts), _USERS_A_BLOCK)
        return cls(
            **asdict(replace(made, predictions=[])),
            users=[one.user for one in made.predictions],
            blocks=[serialize(texts[first : first + _USERS_A_BLOCK]) for first in firsts],
        )

    def page(self, page: slice, user: str | None) -> SomePredictions:
        """Of everyone's, or of one user's."""
        fields = {name: getattr(self, name) for name in Predictions.__struct_fields__}
        if self.predictions:
            return self.of(Predictions(**fields)).page(page, user)
        rows = range(len(self.users))
        if user is not None:
            rows = rows[self.users.index(user) :][:1] if user in self.users else rows[:0]
        texts = {}
        if shown := rows[page]:
            first, last = shown[0] // _USERS_A_BLOCK, shown[-1] // _USERS_A_BLOCK
            blocks, skipped = self.blocks[first : last + 1], first * _USERS_A_BLOCK
            held = [text for block in blocks for text in deserialize(block, list[bytes])]
            texts = {self.users[at]: held[at - skipped] for at in shown}
        return SomePredictions(Predictions(**fields), texts, len(rows))
