"""The simulated campus: who belongs to which group, and how that changes. This is the truth."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from coterie.numerics.arrays import Ints
from coterie_replay.network import Network

Kind = Literal["team", "class", "circle"]
ChangeKind = Literal["split", "merge", "form"]

_WORKDAYS = (0, 1, 2, 3, 4)
_LECTURE_DAYS = ((0, 2), (1, 3), (2, 4), (0, 3), (1, 4))
_DAYS_BETWEEN_CHANGES = 10
_USERS_PER_CHANGE = 100


@dataclass
class TrueGroup:
    """A team, class or circle of friends, with its place and weekly timetable."""

    id: str
    kind: Kind
    members: Ints
    place: str
    weekdays: tuple[int, ...]
    start: int
    """Minutes after midnight, like `end`."""
    end: int
    first_day: int = 0
    last_day: int | None = None

    def exists_on(self, day: int) -> bool:
        return self.first_day <= day and (self.last_day is None or day <= self.last_day)


@dataclass(frozen=True)
class PlantedChange:
    """On `day`, the teams with the ids `before` become those with the ids `after`."""

    day: int
    kind: ChangeKind
    before: list[str]
    after: list[str]


@dataclass
class Campus:
    """Everyone is in one team. Classes and circles of friends cut across teams and each other."""

    users: int
    days: int
    seed: int = 0
    team_sizes: tuple[int, int] = (6, 14)
    stable: bool = False
    """If False, teams split, merge and form every ten days."""
    network: Network = field(default_factory=Network)
    groups: list[TrueGroup] = field(default_factory=list, init=False)
    changes: list[PlantedChange] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self._random = np.random.default_rng(self.seed)
        for number, members in enumerate(self._parts(1.0, self.team_sizes)):
            self._add_team(f"team-{number}", members, 0)
        self._add_classes()
        self._add_circles()
        for day in (
            () if self.stable else range(_DAYS_BETWEEN_CHANGES, self.days, _DAYS_BETWEEN_CHANGES)
        ):
            for _ in range(max(1, self.users // _USERS_PER_CHANGE)):
                self._change(day)

    @property
    def names(self) -> list[str]:
        return [f"u{user:0{len(str(self.users - 1))}}" for user in range(self.users)]

    @property
    def laptops(self) -> dict[str, str]:
        """Each laptop's id, and its owner's. The first users have them."""
        owners = self.names[: round(self.network.laptops * self.users)]
        return {f"{name}-laptop": name for name in owners}

    def roster(self) -> list[dict[str, str]]:
        """Whose each device is, without saying which are carried. Empty if all are phones."""
        devices = {**{name: name for name in self.names}, **self.laptops} if self.laptops else {}
        return [{"device": device, "participant": name} for device, name in devices.items()]

    def on(self, day: int, kind: Kind | None = None) -> list[TrueGroup]:
        """The groups that exist on a day, counted from 0: all, or those of one kind."""
        return [g for g in self.groups if g.exists_on(day) and kind in (None, g.kind)]

    def _parts(self, share: float, sizes: tuple[int, int]) -> list[Ints]:
        """Divide a random share of the users into groups, with small ones as likely as large."""
        chosen = self._random.permutation(self.users)[: round(share * self.users)]
        drawn = np.exp(self._random.uniform(np.log(sizes[0]), np.log(sizes[1] + 1), len(chosen)))
        cuts = np.cumsum(drawn.astype(int))
        parts = np.split(chosen, cuts[cuts <= len(chosen) - sizes[0]])
        return [np.sort(part) for part in parts if len(part) > 1]

    def _add_team(self, name: str, members: Ints, day: int) -> None:
        office, start = name.replace("team", "office"), 480 + 30 * int(self._random.integers(4))
        self.groups.append(
            TrueGroup(name, "team", members, office, _WORKDAYS, start, start + 480, day)
        )

    def _add_classes(self) -> None:
        # Morning and afternoon lectures share the halls, and no one has two at once.
        for band, hours in (("a", (600, 660)), ("b", (810, 870))):
            for number, members in enumerate(self._parts(0.6, (12, 30))):
                name, hall, start = f"class-{band}{number}", f"hall-{number}", hours[number % 2]
                weekdays = _LECTURE_DAYS[self._random.integers(len(_LECTURE_DAYS))]
                self.groups.append(
                    TrueGroup(name, "class", members, hall, weekdays, start, start + 60)
                )

    def _add_circles(self) -> None:
        # Two circles take their coffee in each cafe, one straight after the other.
        for number, members in enumerate(self._parts(0.5, (4, 7))):
            name, cafe, start = f"coffee-{number}", f"cafe-{number // 2}", 930 + 15 * (number % 2)
            self.groups.append(
                TrueGroup(name, "circle", members, cafe, (0, 2, 4), start, start + 15)
            )
        for number, members in enumerate(self._parts(0.5, (4, 7))):
            name, club, weekdays = (
                f"evening-{number}",
                f"club-{number // 2}",
                ((0, 3), (1, 4))[number % 2],
            )
            self.groups.append(TrueGroup(name, "circle", members, club, weekdays, 1140, 1230))

    def _change(self, day: int) -> None:
        kinds: tuple[ChangeKind, ...] = ("split", "merge", "form")
        kind = kinds[len(self.changes) % len(kinds)]
        settled = [team for team in self.on(day, "team") if team.first_day < day]
        # Teams that have changed least recently go first, so that changes can be told apart.
        teams = sorted(
            (settled[at] for at in self._random.permutation(len(settled))),
            key=lambda team: team.first_day,
        )
        large = [team for team in teams if len(team.members) >= 8]
        if kind == "split" and large:
            before = large[:1]
            after = np.array_split(self._random.permutation(before[0].members), 2)
        elif kind == "form" and len(large) >= 3:
            before = large[:3]
            after = [np.concatenate([team.members[:2] for team in before])]
        elif len(teams) >= 3:
            kind, before = "merge", teams[:2]
            after = [np.concatenate([team.members for team in before])]
        else:
            return
        names = [f"team-{len(self.groups) + number}" for number in range(len(after))]
        for name, members in zip(names, after, strict=True):
            self._add_team(name, np.sort(members), day)
        for team in before:
            team.last_day = day - 1
            if kind == "form":
                self._add_team(team.id, team.members[2:], day)
        self.changes.append(PlantedChange(day, kind, [team.id for team in before], names))
