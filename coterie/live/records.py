"""The live lane's results, as they are stored and announced."""

from datetime import datetime
from typing import Literal

import msgspec

from coterie.groups.records import Gathering
from coterie.prediction.records import Prediction
from coterie.window.records import Result

Lane = Literal["live", "settled"]


class Placement(msgspec.Struct, frozen=True):
    """A user whose `auto` group is not the one that the settled lane last gave them."""

    user: str
    group: str | None
    """Its id. Null for a newcomer who is in none."""
    confidence: float | None


class Heading(msgspec.Struct, frozen=True):
    """What the live lane's results are of."""

    made_from: Result
    time: datetime
    """Their "now": the wall clock's time in a live study, and otherwise the study's clock."""
    by_wall_clock: bool
    slot_start: datetime
    """Of the slot that the predictions are for."""
    settled: str
    """The digest of the settled results that the lane had seen. Its own state is no older."""
    placements: list[Placement]
    """They apply to the settled groups of that digest."""


class Outcome(msgspec.Struct, frozen=True):
    """What one step of the lane worked out. None stands for what is no more."""

    heading: Heading
    whole: bool
    """Whether all that it leaves out is no more."""
    gatherings: dict[str, Gathering | None]
    """By first member."""
    predictions: dict[str, Prediction | None]
    occupancy: dict[str, int | None] = {}
    """People by area."""

    def then(self, later: "Outcome | None") -> "Outcome":
        """This and the next step's, as one."""
        if later is None:
            return self
        both = self.gatherings | later.gatherings, self.predictions | later.predictions
        return Outcome(later.heading, self.whole, *both, self.occupancy | later.occupancy)


class Update(msgspec.Struct, frozen=True):
    """How the live results changed. Applying each in turn to the one before gives the present."""

    study: str
    sequence: int
    digest: str
    time: datetime
    slot_start: datetime
    reset: bool
    """Whether all that was known before is to be dropped first."""
    gatherings: list[Gathering] = []
    """New or changed. Each replaces the one with the same first member."""
    dispersed: list[str] = []
    """The first member of each gathering that is no more."""
    predictions: list[Prediction] = []
    unpredicted: list[str] = []
    """Users who no longer have a prediction."""
    placements: list[Placement] | None = None
    """All that there are, or null if they are as before."""

    @property
    def size(self) -> int:
        parts = self.gatherings, self.dispersed, self.predictions, self.unpredicted
        return sum(len(one) for one in parts) + len(self.placements or ())
