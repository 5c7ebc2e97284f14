"""Predictions and their scores, as they are stored and as the API gives them."""

from datetime import datetime

import msgspec

from coterie.window.records import Result


class Guess(msgspec.Struct, frozen=True, gc=False):
    """A place, and the probability that the user is there."""

    place: str
    probability: float


class AreaGuess(msgspec.Struct, frozen=True, gc=False):
    """An area, and the probability that the user is there."""

    area: str
    probability: float


class Forecast(msgspec.Struct, frozen=True, gc=False):
    """The likeliest places and areas in a slot to come."""

    slot_start: datetime
    places: list[Guess]
    areas: list[AreaGuess] = []


class Prediction(msgspec.Struct, frozen=True, gc=False):
    """Where one user is now, and will be in the next slots."""

    user: str
    places: list[Guess]
    """Where the user is now, from their earlier slots and the others' present one."""
    next: list[Forecast]
    baselines: dict[str, list[str]]
    """The first and second guess of the simple models, for now."""
    mates: list[str]
    areas: list[AreaGuess] = []
    """As `places`, by area."""
    last_placed: datetime | None = None
    """The end of the last closed slot in which the user had a place. Doubt grows from then on."""


class Predictions(Result, frozen=True, kw_only=True):
    """Every user's prediction at the study's clock."""

    slot_start: datetime | None
    """Of the slot that the study's clock is in. These predictions are final once it closes."""
    predictions: list[Prediction]


class Score(msgspec.Struct, frozen=True):
    """How well one model predicts, `lead` slots ahead."""

    model: str
    lead: int
    cases: int
    """Slots in which a user's place is known."""
    coverage: float | None
    """The share of them that the model had an answer for."""
    top1: float | None
    """The share of its answers in which the first guess was right."""
    top2: float | None
    """The share in which the first or the second was."""
    top1_on_moves: float | None
    """Top 1 in the slots whose main place differs from the last one's."""
    calibration_error: float | None
    """For `auto`: how far its first guess's probability is from its hit rate, over ten bins."""
    area_cases: int = 0
    """This and the rest are the same measures by area. Days scored before areas count for none."""
    area_top1: float | None = None
    area_top2: float | None = None
    area_top1_on_moves: float | None = None
    area_calibration_error: float | None = None
