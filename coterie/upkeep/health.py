"""Is a study healthy? Who is heard, silent or never heard in each stream, and since when."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import polars as pl
from msgspec.structs import replace

from coterie.durations import DAY, HOUR
from coterie.ids import NOBODY, Secret, keys_of
from coterie.localtime import ALWAYS, day_date, instant, local_day, local_second, span_of_days
from coterie.registry.marks import remembered
from coterie.registry.study import Study
from coterie.state.view import StateView
from coterie.upkeep.health_records import (
    CoveragePage,
    State,
    StreamHealth,
    StreamState,
    StudyHealth,
    UserCoverage,
    UserHealth,
)
from coterie.upkeep.hearing import STREAMS, Hearing, Stream

SILENT_AFTER = DAY
LIVE_FOR = 30 * DAY
"""A study with no token for a sender is taken for a recording once its events are this old."""


@dataclass(frozen=True)
class Health:
    """A study's health at one moment."""

    study: Study
    digest: str
    live: bool
    judged_at: int | None
    """The wall clock's time if the study is live, and otherwise its own clock's."""
    reports: pl.DataFrame
    """See `Hearing.reports`."""
    people: pl.DataFrame
    """Each participant's `name` and `user`, and by stream their last time and `STREAM_state`.

    The silent come first, longest first, and then those who were never heard.
    """

    @classmethod
    def of_recording(cls, state: StateView, study: Study) -> Self:
        """Judged by the study's own clock."""
        return cls.of(state, study, Hearing(study.settings.timezone).reports(state), None)

    @classmethod
    def of(
        cls,
        state: StateView,
        study: Study,
        reports: pl.DataFrame,
        wall: int | None,
        awaited: Collection[str] = (),
    ) -> Self:
        """Judged at the `wall` clock's time if there is one.

        The `awaited` are users too, though the state may not know them yet.
        """
        now = state.clock if wall is None else wall
        names = pl.Series("name", list(awaited), pl.String)
        others = pl.DataFrame({"name": names, "user": keys_of(names)})
        people = pl.concat([state.users.select("name", "user"), others]).unique("user")
        people = people.filter(remembered(people["name"], study.erasures))
        for stream in STREAMS:
            last = reports.filter(stream=stream).group_by("user").agg(pl.max("time").alias(stream))
            people = people.join(last, on="user", how="left")
        # A stay may have been given an end that has yet to come.
        people = people.with_columns(pl.col(*STREAMS).clip(upper_bound=wall or ALWAYS[1]))
        people = people.with_columns(_state(stream, study, now or 0) for stream in STREAMS)
        silent_since = pl.min_horizontal(
            pl.when(pl.col(f"{stream}_state") == "silent").then(stream) for stream in STREAMS
        )
        people = people.sort(silent_since, ~_in_all("never_heard"), "name", nulls_last=True)
        return cls(study, state.digest, wall is not None, now, reports, people)

    @cached_property
    def streams(self) -> list[StreamHealth]:
        """Those in which anyone has been heard."""

        def summary(stream: Stream) -> StreamHealth:
            states = self.people[f"{stream}_state"]
            counts = [
                int((states == one).sum()) for one in ("heard", "silent", "never_heard", "ended")
            ]
            heard, silent, never, ended = counts
            last = instant(self.people.select(pl.max(stream)).item())
            return StreamHealth(stream, heard, silent, never, ended, last)

        return [summary(stream) for stream in STREAMS if self.people[stream].count()]

    @cached_property
    def silent(self) -> list[str]:
        """Those who are silent in any stream."""
        in_any = pl.any_horizontal(pl.col(f"{stream}_state") == "silent" for stream in STREAMS)
        return self.people.filter(in_any)["name"].to_list()

    @property
    def never_heard(self) -> int:
        """How many have been heard in no stream."""
        return self.people.filter(_in_all("never_heard")).height

    def counts(self) -> StudyHealth:
        """With nothing of any one person, so times are cut to the hour."""
        streams = [
            replace(one, last_heard=one.last_heard.replace(minute=0, second=0))
            for one in self.streams
        ]
        return self._with(streams)

    def summary(self, people: pl.DataFrame, page: slice) -> StudyHealth:
        """With a page of `people`, which are rows of this study's."""
        return replace(
            self._with(self.streams), total=people.height, people=_user_rows(people[page])
        )

    def _with(self, streams: list[StreamHealth]) -> StudyHealth:
        return StudyHealth(
            self.study.name,
            self.live,
            None if self.judged_at is None else instant(self.judged_at),
            SILENT_AFTER,
            max((one.last_heard for one in streams), default=None),
            self.people.height,
            len(self.silent),
            self.never_heard,
            streams,
        )

    def found(self, search: str, secret: Secret) -> pl.DataFrame:
        """The people whose id holds this text, or who have a device whose id does."""
        if not search.strip():
            return self.people
        text = secret.name_of(search).lower()
        holders = [row.participant for row in self.study.roster if text in row.device.lower()]
        name = pl.col("name")
        return self.people.filter(
            name.str.to_lowercase().str.contains(text, literal=True) | name.is_in(holders)
        )

    @cached_property
    def days(self) -> list[int]:
        """From the first day with data up to the present, without gaps of a month or more."""
        if self.judged_at is None:
            return []
        today = local_day(self.judged_at, self.study.settings.timezone)
        days = self.reports.filter(pl.col("user") != NOBODY)["day"].unique().to_list()
        edges = sorted({today, *(day for day in days if day < today)})
        filled = (
            range(day, following if following - day <= LIVE_FOR // DAY else day + 1)
            for day, following in pairwise(edges)
        )
        return [*(day for run in filled for day in run), today]

    def coverage(self, people: pl.DataFrame, page: slice, last_days: int) -> CoveragePage:
        """A page of `people`, which are rows of this study's, over its last days."""
        shown, days = people[page], self.days[-last_days:]
        hours = self._hours(shown, days).group_by("user", maintain_order=True).agg(*STREAMS)
        users = [UserCoverage(*row) for row in hours.iter_rows()]
        return CoveragePage(list(map(day_date, days)), people.height, users)

    def coverage_tables(self) -> Iterator[pl.DataFrame]:
        """A row for each day and participant, in one part or more."""
        people, step = self.people.sort("name"), max(1_000_000 // (self.people.height + 1), 1)
        for first in range(0, len(self.days) or 1, step):
            rows = self._hours(people, self.days[first : first + step]).sort("day", "user")
            yield rows.select(
                pl.col("day").cast(pl.Date),
                "user",
                scan_hours="scans",
                association_hours="associations",
            )

    def _hours(self, people: pl.DataFrame, days: list[int]) -> pl.DataFrame:
        every_day = pl.DataFrame({"day": days}, {"day": pl.Int32})
        rows = people.select("name", "user").join(
            every_day, how="cross", maintain_order="left_right"
        )
        reports = self.reports.filter(
            pl.col("user").is_in(people["user"].implode()), pl.col("day").is_in(days)
        )
        hours = pl.col("hours").bitwise_or()
        if self.live and self.judged_at:
            today, second = divmod(local_second(self.judged_at, self.study.settings.timezone), DAY)
            passed = pl.lit(2 ** (second // HOUR + 1) - 1, pl.UInt32)
            hours = pl.when(pl.first("day") == today).then(hours & passed).otherwise(hours)
        for stream in STREAMS:
            own = reports.filter(stream=stream).group_by("user", "day").agg(hours.alias(stream))
            rows = rows.join(own, on=["user", "day"], how="left", maintain_order="left")
        counts = pl.col(*STREAMS).bitwise_count_ones().fill_null(0)
        return rows.select(pl.col("name").alias("user"), "day", counts)


def _user_rows(people: pl.DataFrame) -> list[UserHealth]:
    return [
        UserHealth(
            row["name"],
            *(
                StreamState(row[f"{one}_state"], None if row[one] is None else instant(row[one]))
                for one in STREAMS
            ),
        )
        for row in people.iter_rows(named=True)
    ]


def _state(stream: Stream, study: Study, now: int) -> pl.Expr:
    last = pl.col(stream)
    return (
        pl.when(pl.col("name").is_in(pl.Series(_ended(study, now), dtype=pl.String).implode()))
        .then(pl.lit("ended"))
        .when(last.is_null())
        .then(pl.lit("never_heard"))
        .when(last < now - SILENT_AFTER)
        .then(pl.lit("silent"))
        .otherwise(pl.lit("heard"))
        .alias(f"{stream}_state")
    )


def _in_all(state: State) -> pl.Expr:
    return pl.all_horizontal(pl.col(f"{stream}_state") == state for stream in STREAMS)


def _ended(study: Study, now: int) -> list[str]:
    staying = {
        row.participant
        for row in study.roster
        if not row.last_day or span_of_days(None, row.last_day, study.settings.timezone)[1] > now
    }
    return sorted(study.participants - staying)
