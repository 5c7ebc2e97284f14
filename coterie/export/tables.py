"""Results as tables, the same from a whole trace and from a running study."""

from collections.abc import Iterable, Iterator
from typing import Literal

import polars as pl

from coterie.durations import DAY
from coterie.groups.records import Grouping
from coterie.prediction.scoring import SCORED, by_model
from coterie.window.window import Window

TableName = Literal["groups", "memberships", "changes", "similarities", "predictions", "areas"]
_MEMBERS = pl.Schema({"group": pl.String, "user": pl.String, "confidence": pl.Float64})
_MEMBERSHIPS = pl.Schema({"day": pl.Date(), **_MEMBERS, "provisional": pl.Boolean()})
_CHANGES = pl.Schema(
    {
        "day": pl.Date,
        **dict.fromkeys(("kind", "user", "source", "target"), pl.String),
        "provisional": pl.Boolean,
    }
)
_CONTACTS = pl.Schema(
    {"time": pl.Datetime(), "user": pl.String(), "peer": pl.String(), "sightings": pl.Int64()}
)


def group_table(grouping: Grouping, noise: bool = False) -> pl.DataFrame:
    """A row for each member of each group. With `noise`, those in none follow, with no group."""
    rows: list[tuple[str | None, str, float | None]] = [
        (group.id, name, group.confidence[at] if group.confidence else None)
        for group in grouping.groups
        for at, name in enumerate(group.members)
    ]
    rows += [(None, name, None) for name in grouping.noise if noise]
    return pl.DataFrame(rows, _MEMBERS, orient="row")


def membership_tables(runs: Iterable[Grouping], noise: bool = False) -> Iterator[pl.DataFrame]:
    """An empty table, and then each day's `group_table` with its day."""
    yield _MEMBERSHIPS.to_frame()
    for run in runs:
        day, provisional = pl.lit(run.last_day, pl.Date), pl.lit(run.provisional)
        rows = group_table(run, noise).with_columns(day=day, provisional=provisional)
        yield rows.select(_MEMBERSHIPS.names())


def change_tables(runs: Iterable[Grouping]) -> Iterator[pl.DataFrame]:
    """An empty table, and then each day's: a row for each user in each move of each change."""
    yield _CHANGES.to_frame()
    for run in runs:
        rows = [
            (run.last_day, change.kind, user, move.source, move.target, run.provisional)
            for change in run.changes
            for move in change.moves
            for user in move.users
        ]
        yield pl.DataFrame(rows, _CHANGES, orient="row")


def prediction_tables(scored: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """An empty table, and then each day's: a row for each prediction of each model."""
    yield by_model(SCORED.to_frame())
    yield from map(by_model, scored)


def contact_table(window: Window) -> pl.DataFrame:
    """How often each user sighted each other in each interval, which starts at a local `time`."""
    names, days = pl.Series(window.names, dtype=pl.String), [_CONTACTS.to_frame()]
    for day, one in window.days.items():
        cells = one.encounters()
        start = day * DAY + pl.Series(cells.interval).cast(pl.Int64) * window.settings.interval
        columns = (start * 1_000_000, names[cells.user], names[cells.peer], cells.count)
        rows = pl.DataFrame(dict(zip(_CONTACTS, columns, strict=True))).cast(_CONTACTS)
        days.append(rows.sort("time", "user", "peer"))
    return pl.concat(days)
