"""The loop over days: group each, link its ids to the day before, and score its predictions.

The library and the workers both run this, on an archive in memory or in the store. A day whose
inputs are as the archive has them is not run again. Days are grouped and scored as tasks, several
at once where there is a pool. Only linking goes in order, and with it the quick step that holds
`auto` to the day before.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from coterie.groups.findings import follows_day_before
from coterie.groups.lineage import linked, regrouped
from coterie.groups.methods import find_groups
from coterie.groups.records import Group, Grouping
from coterie.pipeline import jobs
from coterie.pipeline.analyst import Analyst
from coterie.pipeline.bases import following, of_window
from coterie.pipeline.executors import Pool
from coterie.pipeline.running import Observe, Runner, Task
from coterie.results.archive import Archive
from coterie.results.index import UNLINKED, Entry
from coterie.settings import Method
from coterie.state.digest import digest_of
from coterie.state.view import StateView
from coterie.version import __version__
from coterie.window.rolling import StaleStateError
from coterie.window.window import Window

Announce = Callable[[Grouping], None]
"""Told of a past day's changes before they are saved, so at least once."""
Steps = Generator[None, None, None]
"""Work that yields between days and while it waits. The archive may then be saved."""
Groupings = list[Task[list[jobs.Grouped]]]
# The same for any pool, since tallies are rounded part by part.
_USERS_A_TASK = 20_000


class Pipeline:
    """Brings an archive's results up to date with one state."""

    def __init__(
        self,
        state: StateView,
        analyst: Analyst,
        archive: Archive,
        pool: Pool | None = None,
        announce: Announce = lambda grouping: None,
        observe: Observe = lambda job, seconds: None,
    ) -> None:
        self.state, self.analyst, self.archive = state, analyst, archive
        self.settings, self.periods = analyst.study.settings, analyst.periods(state)
        self.runner = Runner(analyst, state, pool, observe)
        self.go_on: Callable[[], bool] = lambda: True
        """Asked before each further day is started."""
        self._announce, final = announce, archive.index.final
        self.days = [day for day in self.periods.closed_days() if day > final]
        """The days of history that can still be made, in order."""
        stored = (day for own in archive.index.history.values() for day in own)
        self._last_final = max((day for day in stored if day <= final), default=None)
        self._present: dict[Method, Grouping] = {}

    @cached_property
    def window(self) -> Window:
        """The present's."""
        return self.analyst.window(self.state, self.periods.current())

    def window_ending_on(self, day: int) -> Window:
        return self.analyst.window(self.state, self.periods.ending_on(day))

    def day_before(self, day: int) -> int | None:
        """The day of history whose groups this day's follow from."""
        if day > self.periods.today:
            return day - 1
        at = bisect_left(self.days, day)
        return self.days[at - 1] if at else self._last_final

    @property
    def yesterday(self) -> int | None:
        return self.day_before(self.periods.today)

    def is_grouped(self, days: Sequence[int], methods: Sequence[Method]) -> bool:
        """Whether the archive has these days' groups as of this state, with their ids."""
        return not any(self._unlinked(day, methods) for day in reversed(days))

    def group_days(self, methods: Sequence[Method]) -> Steps:
        """Group and link each day of history that needs it."""
        yield from self._group(self.days, methods, ahead=False)

    def start_day(self, day: int, methods: Sequence[Method]) -> Groupings:
        period = self.periods.ending_on(day)
        stale = self._outdated(day, methods)
        return [
            self.runner.start(jobs.group_day, period, former) for former in self.formers(stale, day)
        ]

    def finish_day(
        self, day: int, methods: Sequence[Method], tasks: Groupings, *, ahead: bool
    ) -> Steps:
        """Link and archive what `start_day` began. One `ahead` of earlier days is linked later."""
        made: dict[Method, jobs.Grouped] = {}
        for task in tasks:
            made |= {one.grouping.method: one for one in (yield from task.result())}
        previous = self.day_before(day)
        for method in made if ahead else self._unlinked(day, methods):
            entry, former = self.archive.entry(method, day), self.archive.grouping(method, day)
            # Where only the day before has changed, the members stand and just the ids may differ.
            found = made[method].grouping if method in made else former
            assert found
            basis = made[method].basis if method in made else self.archive.basis(method, day)
            if follows_day_before(self.settings, method):
                found, basis = yield from self._steadied(day, made.get(method), found, basis)
            grouping = linked(found, self.stored(method, previous), day)
            unheard = entry and entry.previous == UNLINKED
            if not ahead and (unheard or grouping.changes != (former.changes if former else [])):
                self._announce(grouping)
            before = UNLINKED if ahead else self._outcome(method, previous)
            entry = Entry.of(grouping, self._inputs(grouping.digest), before)
            self.archive.put_day(method, day, grouping, entry, basis)

    def formers(self, methods: Sequence[Method], day: int | None) -> Iterator[jobs.Former]:
        """The methods in the sets that share a task, each with what the archive has of it."""
        by_encounters = [method for method in methods if method != "socialdbc"]
        for together in (by_encounters, [method for method in methods if method == "socialdbc"]):
            if together:
                yield {method: self._former(method, day) for method in together}

    def to_follow(self, day: int | None) -> list[Group]:
        """The groups that `auto` keeps to on this day, or in the present."""
        if not follows_day_before(self.settings, "auto"):
            return []
        grouping = self.stored("auto", self.yesterday if day is None else self.day_before(day))
        return grouping.groups if grouping else []

    def has_followed(self, method: Method, day: int | None) -> bool:
        """Whether the archived groups were made from the day before's as they now are."""
        if not follows_day_before(self.settings, method):
            return True
        basis = self.archive.basis(method, day)
        return basis == following(basis, self.to_follow(day))

    def group_present(self, method: Method, *, alone: bool = False) -> Grouping:
        """The present's groups, run here and linked to the archive's yesterday unless `alone`."""
        if method not in self._present:
            if follows_day_before(self.settings, method):
                for _ in self.group_days([method]):
                    pass
            groups = find_groups(self.window, method, self.settings.k, self.to_follow(None))
            digest = self.state.digest
            self._present[method] = self.analyst.grouping_of(self.window, method, groups, digest)
        previous = None if alone else self.stored(method, self.yesterday)
        return linked(self._present[method], previous, self.window.period.last)

    def score_days(self, days: Sequence[int]) -> Steps:
        """Predict and score each of these days that needs it, from the groups of the day before."""
        method = self.settings.method
        earlier = (self.day_before(day) for day in days)
        missing = [
            day for day in earlier if day is not None and not self.archive.entry(method, day)
        ]
        if missing and follows_day_before(self.settings, method):
            earliest = self.days[: bisect_right(self.days, max(missing))]
            yield from self._group(earliest, [method], ahead=False)
        else:
            yield from self._group(missing, [method], ahead=True)
        wanted = takewhile(lambda _: self.go_on(), (day for day in days if self._unscored(day)))
        firsts = range(0, self.state.users.height or 1, _USERS_A_TASK)
        started = ((day, self._start_scoring(day, first)) for day in wanted for first in firsts)
        parts = []
        for day, task in self.runner.ahead(started):
            parts.append((yield from task.result()))
            if len(parts) == len(firsts):
                self._put_scores(day, parts)
                parts = []
            yield

    def is_scored(self) -> bool:
        return not any(map(self._unscored, reversed(self.days)))

    def stored(self, method: Method, day: int | None) -> Grouping | None:
        return None if day is None else self.archive.grouping(method, day)

    def groups_before(self, day: int) -> list[Group]:
        """Those that the day's predictions use."""
        grouping = self.stored(self.settings.method, self.day_before(day))
        return grouping.groups if grouping else []

    def _group(self, days: Iterable[int], methods: Sequence[Method], *, ahead: bool) -> Steps:
        wanted = takewhile(lambda day: not self._outdated(day, methods) or self.go_on(), days)
        for day, tasks in self.runner.ahead((day, self.start_day(day, methods)) for day in wanted):
            yield from self.finish_day(day, methods, tasks, ahead=ahead)
            yield

    def _former(self, method: Method, day: int | None) -> tuple[str, list[Group]] | None:
        held = self.archive.grouping(method, day)
        # A closed day's turn comes later, when the day before may have changed.
        if held is None or (day is None and not self.has_followed(method, day)):
            return None
        return of_window(self.archive.basis(method, day)), held.groups

    def _steadied(
        self, day: int, made: jobs.Grouped | None, found: Grouping, basis: str
    ) -> Generator[None, None, tuple[Grouping, str]]:
        """`auto`'s groups as held to the day before's, with their basis."""
        if not (made and made.findings) and not self.has_followed("auto", day):
            anew: jobs.Former = {"auto": None}
            task = self.runner.start(jobs.group_day, self.periods.ending_on(day), anew)
            [made] = yield from task.result()
        before = self.to_follow(day)
        if made and made.findings:
            found, basis = regrouped(made.grouping, made.findings.groups(before)), made.basis
        return found, following(basis, before)

    def _start_scoring(self, day: int, first: int) -> Task[jobs.Predicted]:
        period, former = self.periods.ending_on(day), self.archive.basis("scored", day)
        groups, users = self.groups_before(day), slice(first, first + _USERS_A_TASK)
        return self.runner.start(jobs.score_day, period, groups, former, users)

    def _put_scores(self, day: int, parts: list[jobs.Predicted]) -> None:
        first, *others = parts
        if any(part.basis != first.basis for part in others):
            raise StaleStateError
        scores = first.scores and sum((part.scores for part in others if part.scores), first.scores)
        before = self._outcome(self.settings.method, self.day_before(day))
        self.archive.put_scored(
            day, self._inputs(first.made_from.digest, before), scores, first.basis
        )
        if first.occupancy:
            self.archive.put_occupancy(day, first.occupancy)

    def _outdated(self, day: int, methods: Sequence[Method]) -> list[Method]:
        """Those whose members on this day may no longer be right."""
        inputs = self._inputs(self.periods.ending_on(day).digest)
        entries = ((method, self.archive.entry(method, day)) for method in methods)
        return [method for method, entry in entries if not entry or entry.inputs != inputs]

    def _unlinked(self, day: int, methods: Sequence[Method]) -> list[Method]:
        """Those, and the ones whose ids may not be."""
        outdated, previous = self._outdated(day, methods), self.day_before(day)
        return [
            method
            for method in methods
            if method in outdated
            or (
                (entry := self.archive.entry(method, day))
                and entry.previous != self._outcome(method, previous)
            )
        ]

    def _unscored(self, day: int) -> bool:
        before = self._outcome(self.settings.method, self.day_before(day))
        inputs = self._inputs(self.periods.ending_on(day).digest, before)
        return self.archive.index.scored.get(day) != inputs

    def _outcome(self, method: Method, day: int | None) -> str:
        entry = self.archive.entry(method, day)
        return entry.outcome if entry else ""

    def _inputs(self, *digests: str) -> str:
        return digest_of([digests, self._common_inputs])

    @cached_property
    def _common_inputs(self) -> str:
        selection, roster = self.analyst.selector.select(self.state), self.state.roster
        settings = self.settings.of_results
        return digest_of([selection.digest, selection.rules, settings, roster.digest, __version__])
