"""Users in order of group, with their ties: what the network and the matrix draw."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from coterie.errors import InputError
from coterie.figures.style import GREY, NO_GROUP, colour_of, shortened
from coterie.groups.records import Grouping
from coterie.numerics.arrays import Bools, Ints, Matrix
from coterie.views.flows import check_largest


@dataclass(frozen=True)
class Blocks:
    """A block is a group, or last those in none. A user has a seat in each block they are in."""

    users: list[str]
    names: list[str]
    colours: list[tuple[float, float, float]]
    bounds: Ints
    """Where each block's seats begin, and where the last one's end."""
    seated: Ints
    """The user in each seat. In a block, those most tied to it come first."""
    weights: Matrix
    """Between seats."""
    groups: int
    measure: str
    caption: list[str]

    @classmethod
    def of(
        cls,
        grouping: Grouping,
        weights: Matrix,
        measure: str,
        names: Mapping[str, str],
        largest: int | None,
        caption: list[str],
    ) -> Self:
        """`weights` has a row for each of the grouping's users, in order."""
        check_largest(largest)
        users, groups = sorted(grouping.users), grouping.groups[:largest]
        if not users:
            raise InputError("There are no users to draw.")
        blocks = [
            (shortened(names.get(group.id, at)), colour_of(at), group.members)
            for at, group in enumerate(groups)
        ]
        if len(groups) < len(grouping.groups):
            caption = [*caption, f"The {len(groups)} largest of {len(grouping.groups):,} groups."]
        elif grouping.noise:
            blocks.append((NO_GROUP, GREY, grouping.noise))
        number = {name: at for at, name in enumerate(users)}
        members = [np.array([number[name] for name in own]) for _, _, own in blocks]
        seated = np.concatenate(
            [own[np.argsort(-weights[own][:, own].sum(axis=1), kind="stable")] for own in members]
        )
        return cls(
            users,
            [name for name, _, _ in blocks],
            [colour for _, colour, _ in blocks],
            np.cumsum([0, *map(len, members)]),
            seated,
            sparse.csr_array(weights[seated][:, seated]),
            len(groups),
            measure,
            caption,
        )

    @property
    def sizes(self) -> Ints:
        return np.diff(self.bounds)

    @property
    def block_of_seat(self) -> Ints:
        return np.repeat(np.arange(len(self.names)), self.sizes)

    @property
    def repeated(self) -> Bools:
        """For each seat, whether its user has another."""
        return np.asarray(np.bincount(self.seated)[self.seated] > 1)
