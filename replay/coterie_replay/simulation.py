"""`coterie.simulate`: a simulated campus as a trace that knows its true groups."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from itertools import islice
from pathlib import Path
from typing import get_args

import polars as pl

from coterie.errors import InputError
from coterie.events.model import Events
from coterie.ids import Secret
from coterie.loading import OFFLINE, Loaded
from coterie.notebook.history import as_day
from coterie.notebook.table import ResultTable
from coterie.outputs import AnyPath
from coterie.registry.changing import changed
from coterie.trace import Trace
from coterie_replay.campus import Campus, Kind
from coterie_replay.network import Logging, Network
from coterie_replay.simulator import FIRST_DAY, Simulator
from coterie_replay.trace_files import write_trace

_USER_HOURS_AT_ONCE = 20_000
_CHANGES = pl.Schema(
    {
        "day": pl.Date(),
        "kind": pl.String(),
        "before": pl.List(pl.String),
        "after": pl.List(pl.String),
    }
)


def simulate(
    users: int = 100,
    days: int = 28,
    *,
    seed: int = 0,
    stable: bool = False,
    antennas: int = 1,
    logging: Logging = "periodic",
    laptops: float = 0,
) -> "Simulation":
    """Simulate the scans and associations of a campus, as `coterie simulate` does.

    Everyone works in one team, and classes and circles of friends cut across the teams. Unless
    the campus is `stable`, teams split, merge or form every ten days. It starts on 2026-01-05.

    With several `antennas` a building, devices are handed among them and to those next door. The
    network's `logging` is "periodic", of "changes" only, on "use" only, or of "sessions" of which
    some lose their end. This share of the users also leave `laptops` on their desks.
    """
    if not (4 <= users <= 1_000_000 and 1 <= days <= 360 and seed >= 0):
        raise InputError("A campus has 4 to 1,000,000 users, 1 to 360 days, and a seed from 0 up.")
    network = Network(antennas, logging, laptops)
    return Simulation(Campus(users, days, seed, stable=stable, network=network))


class Simulation(Trace):
    """A `Trace` of simulated data, with the truth that it was made from."""

    def __init__(self, campus: Campus) -> None:
        study = changed(OFFLINE, {"roster": campus.roster()}, secret := Secret())
        super().__init__(Loaded(_events(campus), study, secret), simulated=True)
        self._campus = campus

    def truth(self, kind: Kind = "team", *, day: date | str | None = None) -> ResultTable:
        """Each `user` and, under the `kind`'s name, their true group on a `day` or the last.

        Teams divide the campus, and are what `auto` looks for. Classes and circles overlap.
        """
        campus = self._campus
        number = campus.days - 1 if day is None else (as_day(day) - FIRST_DAY).days
        if kind not in get_args(Kind):
            raise InputError(f"The kinds of group are {', '.join(get_args(Kind))}.")
        if not 0 <= number < campus.days:
            raise InputError(f"{day} is not among the {campus.days} days from {FIRST_DAY}.")
        names, groups = campus.names, campus.on(number, kind)
        rows = sorted((names[user], group.id) for group in groups for user in group.members)
        return self._table(
            f"the true groups of kind {kind}",
            pl.DataFrame(rows, {"user": pl.String, kind: pl.String}, orient="row"),
        )

    def true_changes(self) -> ResultTable:
        """The planted changes: `day`, `kind`, and the teams `before` and `after`."""
        rows = [
            (FIRST_DAY + timedelta(one.day), one.kind, one.before, one.after)
            for one in self._campus.changes
        ]
        return self._table("the true changes", pl.DataFrame(rows, _CHANGES, orient="row"))

    def true_areas(self) -> ResultTable:
        """Each `place`, and the building that is its true `area`."""
        return self._table("the true areas", Simulator(self._campus).places())

    def save(self, folder: AnyPath) -> None:
        """Write the trace and its truth as files. Only an earlier simulation's are replaced."""
        write_trace(self._campus, Path(folder))

    def _table(self, title: str, rows: pl.DataFrame) -> ResultTable:
        return ResultTable(title, rows, replace(self._open(self._loaded.study)[1], notes=()))


def _events(campus: Campus) -> Iterator[Events]:
    """Several hours at a time, since each batch has a fixed cost."""
    hours = Simulator(campus).hours()
    while some := list(islice(hours, max(_USER_HOURS_AT_ONCE // campus.users, 1))):
        yield Events(pl.concat(some))
