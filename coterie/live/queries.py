"""Reads a study's present from whichever lane has the later word on it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import TypeVar

from msgspec.structs import asdict, replace

from coterie import limits
from coterie.groups.lineage import linked, with_ids
from coterie.groups.records import Gatherings, Group, Grouping
from coterie.live.board import Board, live_space
from coterie.live.records import Heading, Lane, Placement, Update
from coterie.localtime import day_number
from coterie.prediction.records import Predictions
from coterie.results.predictions import SomePredictions
from coterie.results.queries import Results
from coterie.settings import Method
from coterie.state.stored import StoredState
from coterie.store import transact
from coterie.views.occupancy import PresentOccupancy
from coterie.window.records import Result

T = TypeVar("T")
_SKEW = timedelta(seconds=limits.CLOCK_SKEW_SECONDS)


@dataclass(frozen=True)
class Present:
    """Of one state the settled result is given, unless the wall clock has moved on from it."""

    settled: Results

    def gatherings(self) -> tuple[Gatherings | None, Lane]:
        found = self.settled.gatherings()

        def read(board: Board) -> Gatherings | None:
            own = board.heading
            if own is None or not self._is_of_now(own, found):
                return None
            return Gatherings(**asdict(own.made_from), time=own.time, gatherings=board.gatherings())

        live = self._read(read)
        return (live, "live") if live else (found, "settled")

    def occupancy(
        self, found: PresentOccupancy | None
    ) -> tuple[datetime, dict[str, int], Lane] | None:
        """A time and each area's people then, with nothing withheld. `found` is the settled one."""

        def read(board: Board) -> tuple[datetime, dict[str, int], Lane] | None:
            own = board.heading
            return (
                (own.time, board.occupancy(), "live")
                if own and self._is_of_now(own, found)
                else None
            )

        return self._read(read) or ((found.time, found.now, "settled") if found else None)

    def predictions(
        self, page: slice = slice(None), user: str | None = None
    ) -> tuple[SomePredictions | None, Lane]:
        none_listed = self.settled.predictions(slice(0))
        outline = none_listed.outline if none_listed else None

        def read(board: Board) -> SomePredictions | None:
            own, slot = board.heading, outline.slot_start if outline else None
            if own is None or (slot and own.slot_start < slot):
                return None
            moved_on = own.by_wall_clock and slot is not None and own.slot_start > slot
            if not (moved_on or self._is_later(own, outline)):
                return None
            made = Predictions(**asdict(own.made_from), slot_start=own.slot_start, predictions=[])
            return SomePredictions(made, *board.predictions(page, user))

        live = self._read(read)
        return (live, "live") if live else (self.settled.predictions(page, user), "settled")

    def grouping(self, method: Method, day: date | None) -> tuple[Grouping | None, Lane]:
        """The live lane moves users among the present groups of `auto`, and among no others."""
        found = self.settled.grouping(method, day)
        follows = method == "auto" and not day and self.settled.study.settings.context == "all"
        own = self._read(lambda board: board.heading) if follows else None
        if not (found and own and own.settled == found.digest != own.made_from.digest):
            return found, "settled"
        moved = replace(found, digest=own.made_from.digest)
        if own.placements and found.last_day:
            earlier = [day for day in self.settled.history(method).days if day < found.last_day]
            previous = self.settled.run(method, day_number(earlier[-1])) if earlier else None
            moved = _relinked(placed(moved, own.placements), previous, day_number(found.last_day))
        return moved, "live"

    def updates_after(self, sequence: int | None) -> tuple[int, list[Update] | None]:
        """The latest update's number, and those after this one, or None if any is not kept."""
        return self._read(
            lambda board: (
                board.sequence,
                [] if sequence in (None, board.sequence) else board.updates_after(sequence or 0),
            )
        )

    def _is_of_now(self, own: Heading, found: Gatherings | PresentOccupancy | None) -> bool:
        if found and found.time and found.time > own.time + _SKEW * own.by_wall_clock:
            return False
        return own.by_wall_clock or self._is_later(own, found)

    def _is_later(self, own: Heading, found: Result | PresentOccupancy | None) -> bool:
        if found is None:
            return True
        if found.digest == own.made_from.digest:
            return False
        # The lane may be resting or down, while the settled lane has caught up.
        return found.digest == own.settled or found.digest != self._digest()

    def _digest(self) -> str:
        return StoredState.read(self.settled.store, self.settled.study).digest

    def _read(self, read: Callable[[Board], T]) -> T:
        store, study = self.settled.store, self.settled.study
        return transact(store, live_space(study), lambda own: read(Board(own, study)))


def placed(grouping: Grouping, placements: list[Placement]) -> Grouping:
    """With these users moved, and still with the changes that it had."""
    moved, groups = {one.user for one in placements}, []
    joining: dict[str | None, dict[str, float]] = {}
    for one in placements:
        joining.setdefault(one.group, {})[one.user] = one.confidence or 0
    alone = list(joining.pop(None, {}))
    for group in grouping.groups:
        own = dict(zip(group.members, group.confidence or (), strict=True))
        own = {name: own[name] for name in own.keys() - moved} | joining.pop(group.id, {})
        if len(own) > 1:
            groups.append(_with_members(group, own))
        else:
            alone += own
    alone += [name for own in joining.values() for name in own]
    groups.sort(key=lambda group: (-len(group.members), group.members))
    return replace(grouping, groups=groups, noise=sorted({*grouping.noise} - moved | {*alone}))


def _with_members(group: Group, confidence: dict[str, float]) -> Group:
    members = sorted(confidence)
    parts = ([name for name in part if name in confidence] for part in group.subgroups)
    return replace(
        group,
        members=members,
        confidence=[confidence[name] for name in members],
        subgroups=[part for part in parts if len(part) > 1],
    )


def _relinked(grouping: Grouping, previous: Grouping | None, day: int) -> Grouping:
    """With the changes since the day before. A group that was born today keeps its id."""
    found = linked(grouping, previous, day)
    older = {group.id for group in previous.groups} if previous else set()
    pairs = zip(found.groups, grouping.groups, strict=True)
    return with_ids(
        found, {new.id: old.id for new, old in pairs if older.isdisjoint({new.id, old.id})}
    )
