"""What the live lane starts from on one day of a study: its users, their ties and their habits."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy import sparse

from coterie.durations import DAY
from coterie.live.feed import Feed
from coterie.live.memberships import LiveMemberships
from coterie.live.now import Now
from coterie.live.people import Keys, People
from coterie.live.predictions import LivePredictions, Places
from coterie.live.settled import Settled, groups_before
from coterie.live.summaries import Slots, Summaries, company, day_of, taking_part
from coterie.localtime import day_date, day_number, local_day, local_second, weekday
from coterie.numerics.arrays import Matrix
from coterie.registry.study import Study
from coterie.setting_texts import WEEKDAYS
from coterie.state.layers import COUNTS, VISITS
from coterie.store import Store
from coterie.version import __version__
from coterie.window.day import ABSENT, Day
from coterie.window.learning import Corrections
from coterie.window.period import Period, Periods
from coterie.window.records import Result
from coterie.window.rolling import StaleStateError
from coterie.window.selection import Selector
from coterie.window.strays import StrayFinder


class Reader:
    """What one basis leaves for the next, so that only the days that changed are read again."""

    def __init__(self, store: Store, study: Study) -> None:
        self.store, self.study = store, study
        self.summaries, self.selector = Summaries(study.settings), Selector(study.settings)
        self.strays = StrayFinder()


class Basis:
    """Making one costs a window. Raises StaleStateError if the study is not ready for it."""

    def __init__(self, reader: Reader, settled: Settled, now: Now, wall: int) -> None:
        # The feed starts before any row is read, so it repeats some changes and misses none.
        self.feed, self.now = Feed(reader.store, reader.study), replace(now)
        self._reader, state = reader, self.feed.state
        self._settings = settings = reader.study.settings
        if (time := self.now.of(state, wall)) is None:
            raise StaleStateError
        self.day = day = self._day_at(time)
        self.counts_today = WEEKDAYS[weekday(day)] in settings.days_of_week and (
            settings.first_day is None or day >= day_number(settings.first_day)
        )
        periods = Periods(state, settings, reader.strays.calendar(state))
        self._period = periods.ending_on(day) if periods.days_with_data else Period(day, day, {})
        self._earlier_days = self._days_before_today()
        past = reader.summaries.of_past(state, self._period)
        span = day * DAY, (day + self.counts_today) * DAY
        self._learned, self._evidence = reader.summaries.learned, reader.summaries.evidence
        self.areas = self._learned.areas
        self.lasting = np.unique(state.roster.persons(self._learned.silences["device"].to_numpy()))
        """The users whose silence may last so long that their place takes the whole day to tell."""
        counts, visits = state.rows(COUNTS, *span), state.kept_rows(VISITS, *span)
        plain = day_of(day, settings, state.roster, counts=counts, visits=visits)
        today = self._corrected(plain, None) if self.counts_today else plain

        keys = np.concatenate([taking_part(plain, state), *(s.taking_part for s in past.values())])
        users = reader.selector.select(state).users
        users = users.filter(pl.col("user").is_in(pl.Series(np.unique(keys)).implode()))
        if settings.max_absent_days is not None and settled.own:
            users = users.filter(pl.col("name").is_in(list(settled.own.users)))
        self.people, self._settled, self._outdated = People(users), settled, False

        upper: Matrix = sparse.csr_array((self.people.room,) * 2, dtype=np.int32)
        for summary in past.values():
            upper = upper + summary.ties(self.people)
        self.memberships = LiveMemberships(sparse.csr_array(upper + upper.T), self.people.names)
        now_local = local_second(time, settings.timezone)
        so_far = self._corrected(plain, None, now_local) if self.counts_today else plain
        self.memberships.meet(company(so_far.by_area(self.areas), self.people.numbers(so_far.keys)))

        slots = {**{number: one.slots for number, one in past.items()}, day: Slots.of(today)}
        self.places = Places({place for one in slots.values() for place in one.places})
        self._groups = groups_before(reader.store, reader.study, day)
        by_area = {number: one.area_slots for number, one in past.items()}
        by_area[day] = Slots.of(today.by_area(self.areas))
        self.predictions = LivePredictions(
            self.people,
            self.places,
            slots,
            self._groups,
            settings,
            by_area if self.areas.area else None,
        )

    def read(self, first: int, stop: int, keys: Keys | None) -> Day:
        """These users' stays, or everyone's, in a range of local time within one day at least."""
        number, roster = first // DAY, self.feed.state.roster
        if lasting := len(self.lasting) and (keys is None or np.isin(keys, self.lasting).any()):
            first, stop = number * DAY, (number + 1) * DAY
        day = day_of(number, self._settings, roster, visits=self.feed.visits(first, stop, keys))
        if lasting:
            return self._corrected(day, keys)
        return day.corrected(Corrections(ranks=self._learned.ranks))

    def admit(self, reporters: pl.DataFrame) -> bool:
        """Number the newcomers among these, and say whether there were any.

        Where a rule selects users by how much data they have, the settled lane decides.
        """
        new, settings = (
            reporters.filter(self.people.numbers(reporters["user"]) == ABSENT),
            self._settings,
        )
        if settings.users is not None and len(new):
            new = new.filter(pl.col("name").is_in(settings.users))
        if new.is_empty() or self._selects_by_amount:
            return False
        self.people.add(new)
        self._outdated |= len(self.people.names) == self.people.room
        return True

    def is_of_another_day(self, wall: int) -> bool:
        time = self.now.of(self.feed.state, wall)
        return time is not None and self._day_at(time) != self.day

    def is_outdated(self, settled: Settled) -> bool:
        """Whether an earlier day, yesterday's groups or the users who count have changed."""
        if settled is not self._settled:
            self._settled, reader = settled, self._reader
            groups = groups_before(reader.store, reader.study, self.day)
            self._outdated |= [g.members for g in groups] != [g.members for g in self._groups]
            if settled.own and self._selects_by_amount:
                self._outdated |= settled.own.users != set(self.people.names)
        return self._outdated or self._days_before_today() != self._earlier_days

    def made_from(self) -> Result:
        """As of the feed's last poll."""
        return Result(
            study=self._reader.study.name,
            first_day=day_date(min(self._period.days, default=self.day)),
            last_day=day_date(self.day),
            settings=self._settings.of_results,
            seed=self._settings.seed,
            version=__version__,
            digest=self.feed.state.digest,
        )

    @property
    def _selects_by_amount(self) -> bool:
        own = self._settings
        rules = own.min_sightings, own.min_associations, own.min_days, own.max_absent_days
        return any(rule is not None for rule in rules)

    def _corrected(self, day: Day, keys: Keys | None, until: int | None = None) -> Day:
        """`day` holds all the visits of these users, or of everyone."""
        learned, silences = self._learned, self._learned.silences
        if not silences.height:
            return day.corrected(Corrections(ranks=learned.ranks))
        if keys is not None:
            persons = self.feed.state.roster.persons(silences["device"].to_numpy())
            learned = replace(learned, silences=silences.filter(np.isin(persons, keys)))
        evidence = self._evidence | ({day.number: day.evidence} if day.evidence else {})
        return day.corrected(learned.corrections(evidence, day.number, until))

    def _day_at(self, time: int) -> int:
        day, last = local_day(time, self._settings.timezone), self._settings.last_day
        return min(day, day_number(last)) if last else day

    def _days_before_today(self) -> dict[int, tuple[int, int]]:
        first = -1 if self._settings.window == "all" else self._period.first
        return {day: own for day, own in self.feed.state.days.items() if first <= day < self.day}
