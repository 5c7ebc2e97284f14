"""Who was in which group on each day."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import TYPE_CHECKING

import polars as pl

from coterie.errors import InputError
from coterie.notebook.groups import LARGEST
from coterie.notebook.summary import Summary, counted
from coterie.notebook.table import Memberships

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class History(Memberships):
    """Its table has `day`, `group`, `user`, `confidence` and `provisional`.

    A day's groups are those of the window that ends on it, and a group keeps its id from day to
    day. The last day is provisional: it has not closed, and more events could change it.
    """

    @property
    def days(self) -> list[date]:
        return self._rows["day"].unique().sort().to_list()

    @property
    def ids(self) -> list[str]:
        """Every group's id, by its label in figures: the last day's groups, then those gone."""
        rows = self._rows.drop_nulls("group")
        last = rows.filter(day=self._rows["day"].max())["group"] if rows.height else rows["group"]
        return pl.concat([last, rows["group"]]).unique(maintain_order=True).to_list()

    @property
    def notes(self) -> list[str]:
        growing = "The window is 'all', so each day covers all the days up to it. Try window=7."
        return super().notes + [growing] * (self.settings.window == "all" and len(self.days) > 7)

    def plot_alluvial(
        self,
        *,
        days: int | Iterable[date | str] = 15,
        names: Mapping[str, str] | None = None,
        noise: bool = True,
        largest: int | None = LARGEST,
        ax: "Axes | None" = None,
    ) -> "Figure":
        """Draw the groups as bars on each day, with ribbons for the users who stay or move.

        `days` is the most to show, evenly spaced, or the days themselves. `names` replaces the
        groups' labels, by id. `largest` is the most groups on one day, or None for all.
        """
        from coterie.figures.alluvial import alluvial
        from coterie.views.flows import Flows

        if not (every := self.days):
            raise InputError("There are no days to draw.")
        if isinstance(days, int):
            steps = max(min(days, len(every)) - 1, 0)
            chosen = {every[-1 - at * (len(every) - 1) // max(steps, 1)] for at in range(steps + 1)}
        elif absent := (chosen := set(map(as_day, days))) - set(every):
            raise InputError(f"{min(absent)} is not a day of history, {every[0]} to {every[-1]}.")
        if not chosen:
            raise InputError("There are no days to draw.")
        rows = self.to_polars(noise=noise).filter(pl.col("day").is_in(sorted(chosen)))
        caption = self._origin.caveats
        if len(chosen) < len(every):
            caption.append(f"{len(chosen)} of {len(every)} days.")
        flows = Flows.of(rows, sorted(chosen), largest)
        return alluvial(flows, self.ids, names or {}, caption, ax)

    def _summary(self) -> Summary:
        days, group = self.days, pl.col("group")
        period = f", {days[0]} to {days[-1]}" if days else ""
        title = f"{counted(len(self.ids), 'group')} on {counted(len(days), 'day')}{period}"
        table = self._rows.group_by("day", maintain_order=True).agg(
            groups=group.drop_nulls().n_unique(),
            users=pl.col("user").n_unique(),
            noise=group.null_count(),
            provisional=pl.col("provisional").any(),
        )
        return Summary(title, self.notes, [table])


def as_day(day: date | str) -> date:
    try:
        given = date.fromisoformat(day) if isinstance(day, str) else day
    except ValueError:
        given = None
    if not isinstance(given, date):
        raise InputError(f"{day!r} is not a date such as 2026-01-31.")
    return given.date() if isinstance(given, datetime) else given
