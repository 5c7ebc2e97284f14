"""Follows one study through one day, reading only what each fold changes."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from coterie import limits
from coterie.durations import DAY, HOUR
from coterie.groups.together import RECENT_SECONDS, main_places
from coterie.ids import NOBODY
from coterie.live.basis import Basis
from coterie.live.feed import News
from coterie.live.gatherings import LiveGatherings
from coterie.live.now import any_recent
from coterie.live.occupancy import LiveOccupancy
from coterie.live.people import Keys
from coterie.live.predictions import Places
from coterie.live.records import Heading, Outcome
from coterie.live.settled import Settled
from coterie.live.summaries import Slots, company, day_of
from coterie.localtime import ALWAYS, instant, local_second, unix_second
from coterie.numerics.arrays import Ints
from coterie.places.stays import UNDEFINED
from coterie.state.changes import Gap
from coterie.state.derive import Rules, strong
from coterie.state.layers import COUNTS, SIGHTINGS
from coterie.state.view import between
from coterie.window.day import ABSENT, Day


class Follower:
    """Call `step` as often as wanted. Events of earlier days need a new `Basis`."""

    def __init__(self, basis: Basis, settled: Settled) -> None:
        self.basis, self._feed, self._people = basis, basis.feed, basis.people
        self._settings = self._feed.state.study.settings
        self._rules, self._gatherings = Rules.of(self._settings), LiveGatherings(self._people)
        self._today = basis.day * DAY, (basis.day + 1) * DAY
        self._areas, self._occupancy = Places(set()), LiveOccupancy(self._people.room)
        self._settled: Settled | None = None
        self._quarter: int | None = None
        self._sightings_from: int | None = None
        self._heading: Heading | None = None
        self.was_recent = False
        """Whether the last step's events were of the last few minutes."""
        self._start_from(settled)

    def step(self, versions: Sequence[str], settled: Settled, wall: int) -> Outcome | None:
        """Take in what has changed, given the shards' versions. None if no result has to."""
        news, before = self._feed.poll(versions), self._heading
        now = self.basis.now.of(self._feed.state, wall)
        self.was_recent = not news or any_recent(news.reporters, wall)
        by_wall_clock = self.basis.now.by_wall_clock
        if now is None:
            return None
        still = before and before.time == instant(now) and settled is self._settled
        if still and not news and not self.basis.predictions.pending:
            return None
        local = local_second(now, self._settings.timezone)
        if news:
            self._take(news)
        if settled is not self._settled:
            self._start_from(settled)
        self._move_to(now, local, limits.CLOCK_SKEW_SECONDS if by_wall_clock else 0)
        # Past the end of its day, or of the study's last, it stays at the last slot.
        local = min(max(local, self._today[0]), self._today[1] - 1)
        heading = Heading(
            self.basis.made_from(),
            instant(now),
            by_wall_clock,
            instant(unix_second(local - local % self._settings.slot, self._settings.timezone)),
            settled.digest,
            self.basis.memberships.placements(),
        )
        gatherings = self._gatherings.changes(self._areas.names)
        predictions = self.basis.predictions.changes(local)
        occupancy = self._occupancy.changes(self._areas.names)
        self._heading, changed = heading, news or gatherings or predictions or occupancy
        if before and not changed and before.settled == settled.digest:
            return None
        return Outcome(heading, before is None, gatherings, predictions, occupancy)

    def _start_from(self, settled: Settled) -> None:
        self._settled = settled
        self._gatherings.know(settled.known)
        if settled.auto:
            local = local_second(settled.clock or 0, self._settings.timezone)
            current = settled.digest == self._feed.state.digest
            known = DAY if current else local - self._today[0]
            self.basis.memberships.start_from(settled.auto, known // self._settings.interval)

    def _take(self, news: News) -> None:
        if self.basis.admit(news.reporters):
            self._gatherings.renumber()
        counts, visits = (
            news.counts.filter(news.counts["amount"] > 0),
            news.visits["time"].to_numpy(),
        )
        if news.gap:
            first, stop = self._local(news.gap)
            counts = pl.concat([counts, self._feed.state.rows(COUNTS, first, stop)])
            self._sightings_from = self._quarter = None
            self._revisit(first, self._today[1], None)
        elif len(news.sightings):
            self._add_sightings(news.sightings)
        if len(visits):
            first, stop = max(int(visits.min()), self._today[0]), int(visits.max()) + 1
            devices = news.visits["user"].unique().to_numpy()
            keys = np.unique(self._feed.state.roster.persons(devices))
            lasting = np.isin(keys, self.basis.lasting)
            self._revisit(first, stop, keys[~lasting])
            self._revisit(first, max(stop, self._today[1]), keys[lasting])
        if len(counts) and self.basis.counts_today:
            day = day_of(
                self.basis.day, self._settings, counts=between(counts.sort("time"), *self._today)
            )
            self.basis.memberships.meet(company(day, self._people.numbers(day.keys)))

    def _local(self, gap: Gap) -> tuple[int, int]:
        """The part of today that holds the gap's intervals, across a change of the clocks too."""
        zone, interval = self._settings.timezone, self._settings.interval
        start, stop = (unix_second(time, zone) for time in self._today)
        first, last = (min(max(time, start), stop) for time in (gap.first, gap.last))
        low = min(local_second(first, zone), local_second(first + HOUR, zone) - HOUR)
        high = max(local_second(last, zone), local_second(last - HOUR, zone) + HOUR)
        return max(low - low % interval, self._today[0]), min(high + 1, self._today[1])

    def _revisit(self, first: int, stop: int, keys: Keys | None) -> None:
        """Read these users' visits in the slots of this range of local time, or everyone's."""
        slot = self._settings.slot
        first, stop, quarter = first - first % slot, stop + -stop % slot, self._quarter
        if keys is not None and not len(keys):
            return
        users, day, end = self._numbers(keys), None, min(stop, self._today[1])
        if first < end and self.basis.counts_today:
            day = self.basis.read(first, end, keys)
            areas = self.basis.areas
            by_area = Slots.of(day.by_area(areas)) if areas.area else None
            self.basis.predictions.set_slots(users, first, end, Slots.of(day), by_area)
        if quarter is not None and first <= quarter < stop:
            self._place(keys, quarter, day if quarter < end else None)

    def _move_to(self, now: int, local: int, ahead: int) -> None:
        start, quarter = now - RECENT_SECONDS + 1, local - local % self._rules.slot
        self._gatherings.move_to(start, now + ahead + 1)
        read_again = self._sightings_from is None or start < self._sightings_from
        self._sightings_from = start
        if read_again:
            self._gatherings.clear_sightings()
            self._add_sightings(self._feed.state.rows(SIGHTINGS, start, ALWAYS[1]))
        if quarter != self._quarter:
            self._quarter = quarter
            self._place(None, quarter)

    def _add_sightings(self, rows: pl.DataFrame) -> None:
        peer = pl.when(strong(self._rules)).then("peer").otherwise(NOBODY).cast(pl.UInt64)
        self._gatherings.add_sightings(rows.with_columns(peer))

    def _place(self, keys: Keys | None, quarter: int, day: Day | None = None) -> None:
        """Tell the gatherings these users' areas in a quarter, from its `day` if at hand."""
        day = (day or self.basis.read(quarter, quarter + 1, keys)).by_area(self.basis.areas)
        (placed, own), users = main_places(day, quarter), self._numbers(keys)
        areas = np.full(self._people.room + 1, UNDEFINED, np.int32)
        areas[self._people.numbers(placed)] = self._areas.numbers(day.places.to_list())[own]
        self._gatherings.set_places(users, areas[users])
        self._occupancy.set_areas(users, areas[users])

    def _numbers(self, keys: Keys | None) -> Ints:
        if keys is None:
            return np.arange(len(self._people.names))
        users = self._people.numbers(keys)
        return users.compress(users != ABSENT)
