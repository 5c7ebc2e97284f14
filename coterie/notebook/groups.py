"""The groups of one window."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
import polars as pl

from coterie.callers import warn_caller
from coterie.errors import InputError
from coterie.export.tables import group_table
from coterie.groups.records import Group, Grouping
from coterie.notebook.attributes import Attributes, Column, as_text, users_by_value
from coterie.notebook.comparison import Comparison, unmatched
from coterie.notebook.summary import Summary, counted
from coterie.notebook.table import Memberships, Origin, StaleWarning, TieTable
from coterie.numerics.arrays import NOISE, Ints
from coterie.views.ties import Ties

if TYPE_CHECKING:
    import networkx
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from coterie.figures.blocks import Blocks

LARGEST = 60
"""How many groups a figure shows unless it is told otherwise."""
_MEMBERS_SHOWN = 8


class Groups(Memberships):
    """A sequence of `Group`, largest first. A group's position is its label, also in figures.

    Its table has `group`, `user` and, from the method `auto`, `confidence`.
    """

    def __init__(self, grouping: Grouping, ties: Callable[[], TieTable], origin: Origin) -> None:
        super().__init__(group_table(grouping, noise=True), origin)
        self.grouping = grouping
        """The record, as `coterie.analyze` and the HTTP API give it."""
        self._get_ties = ties

    def __len__(self) -> int:
        return len(self.grouping.groups)

    def __iter__(self) -> Iterator[Group]:
        return iter(self.grouping.groups)

    def __getitem__(self, label_or_id: int | str) -> Group:
        if isinstance(label_or_id, str):
            return {group.id: group for group in self}[label_or_id]
        return self.grouping.groups[label_or_id]

    @property
    def users(self) -> list[str]:
        """Everyone in the window, in order, whether in a group or not."""
        return sorted(self.grouping.users)

    @property
    def noise(self) -> list[str]:
        """Those in no group."""
        return list(self.grouping.noise)

    @property
    def stability(self) -> float | None:
        """From `auto`: how well the groups survive resampling the data, from 0 to 1."""
        return self.grouping.stability

    @property
    def wider(self) -> list[list[Group]]:
        """From `auto`: the sets of groups that form a wider one. Each group has its `subgroups`."""
        return self.grouping.wider_groups

    @property
    def notes(self) -> list[str]:
        return [*filter(None, [self.grouping.notice]), *super().notes]

    def labels(
        self,
        users: Iterable[object] | None = None,
        *,
        overlap: Literal["refuse", "largest"] = "refuse",
    ) -> Ints:
        """The position of each user's group, and -1 for one in none, as scikit-learn has it.

        They are in the order of `users`, by default `self.users`. One who is not in the window gets
        -1 and a warning. Where groups overlap, `overlap="largest"` takes each user's largest.
        """
        if overlap != "largest" and self._in_several:
            raise InputError(
                f"One label cannot name the several groups of {counted(self._in_several, 'user')}. "
                'Use to_polars(), or give overlap="largest".'
            )
        label = dict.fromkeys(self.grouping.noise, NOISE)
        for at in reversed(range(len(self))):
            label |= dict.fromkeys(self[at].members, at)
        typed = pl.Series(
            [as_text(one) for one in (self.users if users is None else users)], dtype=pl.String
        )
        asked = (typed if users is None else self._origin.secret.names_of(typed)).to_list()
        if absent := sorted(set(asked) - label.keys()):
            ids = counted(len(absent), "id")
            warn_caller(UserWarning(f"Gave -1 to {ids} not in the window, such as {absent[0]!r}."))
        return np.array([label.get(one, NOISE) for one in asked], np.int64)

    def compare(
        self,
        attributes: Attributes,
        column: Column = None,
        *,
        user: Column = None,
        ignore: Collection[object] = (),
    ) -> Comparison:
        """Compare the groups with one column of a table of users' attributes.

        `attributes` is a file, a data frame, or a mapping from users to values. `column` and `user`
        are names, or positions from 0 for a file with no header. The ids are by default in the
        column named user or id, or else the first. Values to `ignore` count as missing.
        """
        name, having = users_by_value(attributes, column, user, ignore, self._origin.secret)
        return Comparison(self.grouping, self._rows, name, having, self._origin)

    def ties(self) -> TieTable:
        """The similarities that the method grouped by."""
        return self._ties

    def graph(self) -> "networkx.Graph[str]":
        """Users with the ids of their groups as `group`, and ties with their `weight`."""
        from coterie.export.graph import tie_graph

        users = self.users
        ties = Ties.of(users, self._ties.measure, self._ties.to_sparse(users))
        graph = tie_graph(self.grouping, ties)
        graph.graph.update(measure=ties.measure, digest=self.digest, up_to_date=self.up_to_date)
        return graph

    def plot_network(
        self,
        attributes: "Attributes | None" = None,
        column: Column = None,
        *,
        user: Column = None,
        names: Mapping[str, str] | None = None,
        show_users: bool = False,
        largest: int | None = LARGEST,
        ax: "Axes | None" = None,
    ) -> "Figure":
        """Draw each group as a cluster of users, near those that it has most ties with.

        Colour is by group, or by a `column` of `attributes` as in `compare`. `names` replaces the
        groups' labels, by id. `show_users` writes each user's id. `largest=None` shows all groups.
        """
        from coterie.figures.network import Colouring, network

        blocks, colouring = self._blocks(names, largest), None
        if attributes is not None:
            name, having = users_by_value(attributes, column, user, (), self._origin.secret)
            # It raises if no one matches. The legend shows the rest as unknown.
            unmatched(blocks.users, having, name)
            colouring = Colouring(name, having)
        return network(blocks, colouring, show_users, ax)

    def plot_matrix(
        self,
        *,
        names: Mapping[str, str] | None = None,
        largest: int | None = LARGEST,
        ax: "Axes | None" = None,
    ) -> "Figure":
        """Draw the similarity of each pair of users, in order of group.

        `names` replaces the groups' labels, by id. `largest=None` shows all groups.
        """
        from coterie.figures.matrix import similarity_matrix

        return similarity_matrix(self._blocks(names, largest), ax)

    @cached_property
    def _ties(self) -> TieTable:
        ties = self._get_ties()
        if (ties.digest, ties.settings) != (self.digest, self.settings):
            warn_caller(
                StaleWarning("The study has moved on: these ties are newer than the groups.")
            )
        return ties

    @cached_property
    def _in_several(self) -> int:
        users = self._rows["user"]
        return users.filter(users.is_duplicated()).n_unique()

    def _blocks(self, names: Mapping[str, str] | None, largest: int | None) -> "Blocks":
        from coterie.figures.blocks import Blocks

        weights, caption = self._ties.to_sparse(self.users), self._origin.caveats
        if self._ties.digest != self.digest:
            caption.append("The ties are newer than the groups.")
        return Blocks.of(self.grouping, weights, self._ties.measure, names or {}, largest, caption)

    def _summary(self) -> Summary:
        found = self.grouping
        title = (
            f"{counted(len(self), 'group')} of {counted(len(found.users), 'user')} by "
            f"{found.method}, {found.first_day} to {found.last_day}; {len(found.noise):,} in none"
        )
        title += f", {self._in_several:,} in several" * bool(self._in_several)
        notes = ["The last day has not closed, so these may change."] * found.provisional
        rows = [
            (at, group.id, len(group.members), _first_few(group.members))
            for at, group in enumerate(self)
        ]
        table = pl.DataFrame(rows, ["label", "group", "size", "members"], orient="row")
        if self.stability is not None:
            title += f"; stability {self.stability:.2f}"
            table.insert_column(3, pl.Series("stability", [group.stability for group in self]))
        return Summary(title, notes + self.notes, [table])


def _first_few(members: list[str]) -> str:
    return ", ".join(members[:_MEMBERS_SHOWN]) + ", …" * (len(members) > _MEMBERS_SHOWN)
