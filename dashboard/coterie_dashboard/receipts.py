"""What a sender is told of its events."""

import msgspec

from coterie.events.reasons import REASONS
from coterie_dashboard.posting import Refusals

_MOST_LISTED = 10_000


class EventError(msgspec.Struct, frozen=True):
    index: int
    reason: str
    message: str


class Receipt(msgspec.Struct, frozen=True):
    accepted: int
    rejected: int
    errors: list[EventError]


def receipt(count: int, refused: Refusals) -> Receipt:
    errors = [EventError(at, reason, REASONS[reason]) for at, reason in refused[:_MOST_LISTED]]
    return Receipt(count - len(refused), len(refused), errors)
