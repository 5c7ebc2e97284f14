"""Each person's coverage, closest ties and last week of places, in tables quick to read."""

from collections.abc import Collection
from datetime import date, datetime

import msgspec
import numpy as np
import polars as pl

from coterie.localtime import day_date, instant
from coterie.numerics.ranking import strongest
from coterie.places.stays import UNDEFINED
from coterie.window.window import Window

_TIES, _DAYS_SHOWN = 8, 60


class ReportingHours(msgspec.Struct, frozen=True):
    """For each user and each of the window's last 60 days, the hours in which they reported."""

    names: list[str]
    days: list[date]
    hours: bytes
    """A byte for each user and day: the hours in which they reported."""


class PersonTable(msgspec.Struct, frozen=True):
    """Every user's closest ties and last week of places, packed so that one is quick to read."""

    names: list[str]
    ties: list[msgspec.Raw]
    places: list[str]
    days: list[date]
    slots: bytes
    """For each user, day and slot, a 32-bit index into `places`."""

    def of(self, name: str) -> "Person | None":
        if name not in self.names:
            return None
        user = self.names.index(name)
        own = np.frombuffer(self.slots, "<i4").reshape(len(self.names), len(self.days), -1)[user]
        return Person(
            name,
            {self.names[other]: hours for other, hours in msgspec.msgpack.decode(self.ties[user])},
            {
                day: [None if place == UNDEFINED else self.places[place] for place in row]
                for day, row in zip(self.days, own.tolist(), strict=True)
            },
        )


class Person(msgspec.Struct, frozen=True):
    """One user's closest ties and last week of places."""

    user: str
    ties: dict[str, int]
    """The intervals spent with each of the closest."""
    days: dict[date, list[str | None]]
    """The place in each slot."""


class UserRow(msgspec.Struct, frozen=True):
    """A user's line in the list of people: `hours` reported on each of the page's days."""

    user: str
    last_seen: datetime | None
    silent: bool
    """Nothing for a day, in a stream in which they were heard before."""
    hours: list[int]


class UserPage(msgspec.Struct, frozen=True):
    """One page of the list of people. `total` and `silent` count more than the page."""

    days: list[date]
    total: int
    silent: int
    users: list[UserRow]


def coverage(window: Window) -> ReportingHours:
    last = window.period.last
    days = range(max(min(window.days, default=last + 1), last - _DAYS_SHOWN + 1), last + 1)
    hours = np.zeros((len(window.names), len(days)), np.uint8)
    reported = window.by_day(lambda day: day.hours_reported, np.uint8)
    for day, column in zip(window.days, reported.T, strict=True):
        if day in days:
            hours[:, days.index(day)] = column
    return ReportingHours(window.names, [day_date(day) for day in days], hours.tobytes())


def person_table(window: Window) -> PersonTable:
    weights, week = window.persistence(), window.last_week().by_area
    line = week.timeline(max(week.days, default=0))
    ranked = strongest(weights, _TIES)
    rows = np.repeat(np.arange(len(ranked)), [len(own) for own in ranked])
    hours = iter(weights[rows, np.concatenate(ranked)].tolist() if len(rows) else [])
    ties = [
        msgspec.Raw(msgspec.msgpack.encode([(other, next(hours)) for other in own.tolist()]))
        for own in ranked
    ]
    days = [day_date(day) for day in np.unique(line.day).tolist()]
    return PersonTable(window.names, ties, week.places, days, line.places.astype("<i4").tobytes())


def user_page(
    users: pl.DataFrame,
    known: ReportingHours,
    search: str,
    page: slice,
    silent: Collection[str],
) -> UserPage:
    """The silent first, then the least covered. `users` is the state's table of them."""
    hours = np.frombuffer(known.hours, np.uint8).reshape(len(known.names), len(known.days))
    hours = np.vstack([hours, np.zeros(len(known.days), np.uint8)])
    rows = pl.DataFrame(
        {"name": pl.Series(known.names, dtype=pl.String), "sum": hours[:-1].sum(axis=1)}
    )
    table = users.join(rows.with_row_index("row"), on="name", how="left").with_columns(
        silent=pl.col("name").is_in(pl.Series(list(silent), dtype=pl.String).implode())
    )
    found = table.filter(
        pl.col("name").str.to_lowercase().str.contains(search.lower(), literal=True)
    )
    shown = found.sort("silent", "sum", "name", descending=[True, False, False])[page]
    return UserPage(
        known.days,
        found.height,
        int(table["silent"].sum()),
        [
            UserRow(
                name,
                None if time is None else instant(time),
                silent,
                hours[-1 if row is None else row].tolist(),
            )
            for name, time, silent, row in shown.select("name", "time", "silent", "row").iter_rows()
        ],
    )
