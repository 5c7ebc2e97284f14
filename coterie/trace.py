"""A trace in memory, and the questions that can be asked of it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, Unpack

import polars as pl

from coterie import outputs
from coterie.dataset import Dataset
from coterie.errors import InputError
from coterie.export import tables
from coterie.export.provenance import Provenance
from coterie.formats.findings import Finding
from coterie.keywords import SettingKeywords, takes
from coterie.loading import Loaded, key_of_study
from coterie.localtime import day_date, day_number, local_day
from coterie.notebook.attributes import Attributes, Column, users_by_value
from coterie.notebook.comparison import notes_of_unmatched, unmatched
from coterie.notebook.evaluation import Evaluation
from coterie.notebook.groups import Groups
from coterie.notebook.history import History, as_day
from coterie.notebook.occupancy import flow_table, forecast_table, occupancy_table
from coterie.notebook.summary import Summarised, Summary, counted
from coterie.notebook.table import Origin, ResultTable, TieTable
from coterie.registry.study import Study
from coterie.settings import METHODS, Method, Settings
from coterie.version import __version__
from coterie.views.areas import area_map, learned_notes, list_areas

if TYPE_CHECKING:
    import networkx

    from coterie.evaluation.sweep import Values

T = TypeVar("T")

# Which method will be run is not known until a question is asked.
_OF_METHODS = ("ignored_setting", "wrong_method")


class Trace(Summarised):
    """What `coterie.read` gives. No question reads the files again.

    Each method takes settings that override those given to `read`, for that call alone. Results of
    equal settings are made once, and name a group by the same id.
    """

    def __init__(self, loaded: Loaded, *, simulated: bool = False) -> None:
        self._loaded, self._simulated = loaded, simulated
        self._results: dict[tuple[object, bytes], Any] = {}
        loaded.warn(self.findings)

    @property
    def settings(self) -> Settings:
        """Those given to `read`."""
        return self._loaded.study.settings

    @property
    def findings(self) -> list[Finding]:
        """What was left out of the files, or makes no sense in them."""
        found = self._loaded.findings(self._loaded.study)
        return [finding for finding in found if finding.kind not in _OF_METHODS]

    @takes(SettingKeywords)
    def groups(
        self, *, day: date | str | None = None, **settings: Unpack[SettingKeywords]
    ) -> Groups:
        """Find the groups of the last window, or of the one that ends on a `day` of history."""
        wanted = None if day is None else as_day(day)

        def make(dataset: Dataset, origin: Origin) -> Groups:
            method = dataset.settings.method
            grouping = dataset.grouping_on(method, wanted) if wanted else dataset.grouping(method)
            origin = replace(origin, made=Provenance.of(grouping))
            return Groups(grouping, partial(self._ties, dataset.study, origin, wanted), origin)

        return self._kept(("groups", wanted), settings, make)

    @takes(SettingKeywords)
    def history(self, **settings: Unpack[SettingKeywords]) -> History:
        """Find the groups of each day. To see them change, give a window such as 7."""

        def make(dataset: Dataset, origin: Origin) -> History:
            runs = dataset.history(dataset.settings.method)
            return History(pl.concat(tables.membership_tables(runs, noise=True)), origin)

        return self._kept("history", settings, make)

    @takes(SettingKeywords)
    def changes(self, **settings: Unpack[SettingKeywords]) -> ResultTable:
        """Who moved on each day: `day`, `kind`, `user`, `source`, `target` and `provisional`.

        The source and target are ids of groups, "noise", or null for outside the window.
        """

        def make(dataset: Dataset, origin: Origin) -> ResultTable:
            runs = dataset.history(dataset.settings.method)
            return ResultTable("changes", pl.concat(tables.change_tables(runs)), origin)

        return self._kept("changes", settings, make)

    @takes(SettingKeywords)
    def ties(self, **settings: Unpack[SettingKeywords]) -> TieTable:
        """The similarities that the method groups by, in the last window."""
        return self._kept("ties", settings, lambda own, origin: self._ties(own.study, origin))

    @takes(SettingKeywords)
    def contacts(self, **settings: Unpack[SettingKeywords]) -> ResultTable:
        """Who sighted whom in each interval: `time`, `user`, `peer` and the `sightings`.

        It covers all the chosen days, hours and users, whatever the window. A `time` is the start
        of an interval on the study's wall clock.
        """

        def make(dataset: Dataset, origin: Origin) -> ResultTable:
            rows = tables.contact_table(dataset.window)
            none = ["No user sighted another. ties() also counts shared visits."] * rows.is_empty()
            return ResultTable("contacts", rows, replace(origin, notes=[*none, *origin.notes]))

        return self._kept("contacts", {**settings, "window": "all"}, make)

    @takes(SettingKeywords)
    def areas(self, **settings: Unpack[SettingKeywords]) -> ResultTable:
        """Each `place` of the last window with its `area`, that area's `source`, and its `hours`.

        Saved as CSV, it is a map to correct and to give back as `places`.
        """

        def make(dataset: Dataset, origin: Origin) -> ResultTable:
            return ResultTable("areas", area_map(list_areas(dataset.window)), origin)

        return self._kept("areas", settings, make)

    @takes(SettingKeywords)
    def graph(self, **settings: Unpack[SettingKeywords]) -> "networkx.Graph[str]":
        """A NetworkX graph: users have their `group`, and ties their `weight`."""
        return self.groups(**settings).graph()

    @takes(SettingKeywords)
    def predictions(self, **settings: Unpack[SettingKeywords]) -> ResultTable:
        """Each model's `first` and `second` place for each user and slot, and the `actual` one."""

        def make(dataset: Dataset, origin: Origin) -> ResultTable:
            rows = pl.concat(tables.prediction_tables(dataset.scored()))
            rows = rows.cast({pl.Categorical: pl.String})
            none = ["Prediction needs associations with places."] * rows.is_empty()
            return ResultTable("predictions", rows, replace(origin, notes=[*none, *origin.notes]))

        return self._kept("predictions", settings, make)

    @takes(SettingKeywords)
    def occupancy(self, **settings: Unpack[SettingKeywords]) -> ResultTable:
        """The `people` in each `area` and slot, which starts at a `time` on the study's wall clock.

        A person counts once in a slot, where they spent most of it. Counts under `min_count` have
        no row. Slots from the trace's clock on are `provisional`.
        """
        return self._kept("occupancy", settings, occupancy_table)

    @takes(SettingKeywords)
    def flows(self, **settings: Unpack[SettingKeywords]) -> ResultTable:
        """Each `day`'s `people` who went from a `source` area to a `target`, and their `moves`."""
        return self._kept("flows", settings, flow_table)

    @takes(SettingKeywords)
    def occupancy_forecast(
        self, *, past: bool = False, **settings: Unpack[SettingKeywords]
    ) -> ResultTable:
        """The `people` expected in each area in the next six slots, from `low` to `high` at 90%.

        With `past`, the forecasts that each earlier slot would have had, and the `actual` counts.
        """
        return self._kept(("occupancy forecast", past), settings, partial(forecast_table, past))

    @takes(SettingKeywords)
    def sweep(
        self,
        *,
        windows: "Values" = None,
        intervals: "Values" = None,
        min_rssis: "Values" = None,
        **settings: Unpack[SettingKeywords],
    ) -> Evaluation:
        """Show how much the groups depend on the window, the interval and the minimum RSSI.

        Each is varied alone, over the values given or some that suit the trace, as is the seed.
        The table "settings" has a row for each setting, and "runs" one for each value.
        """
        from coterie.evaluation.sweep import sweep

        loaded = self._loaded
        dataset, origin = self._open(loaded.study_with(settings))
        report = sweep(
            dataset,
            lambda change: loaded.dataset(loaded.study_with({**settings, **change})),
            {"window": windows, "interval": intervals, "min_rssi": min_rssis},
        )
        return Evaluation(report, origin)

    @takes(SettingKeywords)
    def evaluate(
        self,
        what: Literal["groups", "friendship", "prediction", "occupancy"] = "groups",
        *,
        labels: "Attributes | None" = None,
        column: Column = None,
        user: Column = None,
        ignore: Collection[object] = (),
        protocol: Literal["online", "paper"] = "online",
        score_from: date | str | None = None,
        **settings: Unpack[SettingKeywords],
    ) -> Evaluation:
        """Score the methods, as `coterie evaluate` does.

        "groups" scores every method, or the one given here, by modularity and stability and
        against `labels`, which with `column`, `user` and `ignore` are as in `Groups.compare`.
        "friendship" compares the paper's schemes. "prediction" scores the predictors, by the
        `protocol`; days before `score_from` only teach. "occupancy" scores its forecasts.
        """
        from coterie.evaluation.friendship import evaluate_friendship
        from coterie.evaluation.groups import evaluate_groups
        from coterie.evaluation.occupancy import evaluate_occupancy
        from coterie.evaluation.prediction import predict_trace, prediction_report
        from coterie.evaluation.protocol import paper_protocol

        _check_evaluation(what, labels is not None, protocol, score_from is not None)
        methods = None if "method" in settings else METHODS
        dataset, origin = self._open(self._loaded.study_with(settings), methods)
        k, having = dataset.settings.k, None
        if labels is not None:
            name, having = users_by_value(labels, column, user, ignore, origin.secret)
            notes = notes_of_unmatched(*unmatched(dataset.window.names, having, name), name)
            origin = replace(origin, notes=[*notes, *origin.notes])
        if what == "groups":
            report = evaluate_groups(dataset, methods or [dataset.settings.method], having)
        elif what == "friendship":
            report = evaluate_friendship(dataset, [k] if k else range(4, 11))
        elif what == "occupancy":
            report = evaluate_occupancy(dataset, as_day(score_from) if score_from else None)
        elif protocol == "paper":
            report = paper_protocol(dataset, [k] if k else (4, 6, 8, 10))
        else:
            scored = predict_trace(dataset, as_day(score_from) if score_from else None)
            report = prediction_report(dataset, scored)
        return Evaluation(report, origin)

    @takes(SettingKeywords)
    def report(self, path: outputs.AnyPath, **settings: Unpack[SettingKeywords]) -> Path:
        """Write the groups and people as one HTML file. Only an earlier report is replaced."""
        from coterie.export.report import report_page

        outputs.check_outputs([(path, outputs.REPORT)], self._loaded.files)
        dataset, _ = self._open(self._loaded.study_with(settings))
        grouping = dataset.grouping(dataset.settings.method)
        page = report_page(dataset, grouping, self._loaded.findings(dataset.study))
        with outputs.replacing(path) as file:
            file.write(page.encode())
        return Path(path)

    def _kept(
        self, what: object, settings: Mapping[str, Any], make: Callable[[Dataset, Origin], T]
    ) -> T:
        study = self._loaded.study_with(settings)
        if (key := (what, key_of_study(study))) not in self._results:
            self._results[key] = make(*self._open(study))
        result: T = self._results[key]
        return result

    def _open(
        self, study: Study, methods: Collection[Method] | None = None
    ) -> tuple[Dataset, Origin]:
        loaded = self._loaded
        dataset, findings = loaded.checked(study, methods)
        made = Provenance(__version__, study.name, dataset.state.digest, study.settings)
        notes = [f"{rule}." for rule in dataset.window.selection]
        notes += [*learned_notes(dataset.window), *map(str, findings)]
        return dataset, Origin(made, loaded.secret, notes, True, loaded.files, self._simulated)

    def _ties(self, study: Study, origin: Origin, day: date | None = None) -> TieTable:
        ties = self._loaded.dataset(study).ties(
            study.settings.method, day_number(day) if day else None
        )
        return TieTable(ties.measure, ties.table(), origin)

    def _summary(self) -> Summary:
        state = self._loaded.state
        # A stay can reach into a day on which no one reports.
        latest = max(state.users["time"].drop_nulls(), default=0)
        days = [
            day_date(day) for day in state.days if day <= local_day(latest, self.settings.timezone)
        ]
        period = f", {days[0]} to {days[-1]}" if days else ""
        title = f"{counted(state.users.height, 'user')} on {counted(len(days), 'day')}{period}"
        return Summary(title, ["Simulated data."] * self._simulated + list(map(str, self.findings)))


def _check_evaluation(what: str, has_labels: bool, protocol: str, has_start: bool) -> None:
    if what not in ("groups", "friendship", "prediction", "occupancy"):
        raise InputError(
            "evaluate() scores 'groups', 'friendship', 'prediction' or 'occupancy'. "
            "Give labels as labels=."
        )
    if protocol not in ("online", "paper"):
        raise InputError("The protocols are 'online' and 'paper'.")
    if has_labels and what != "groups":
        raise InputError("labels= is for evaluating 'groups'.")
    if ((has_start and what != "occupancy") or protocol == "paper") and what != "prediction":
        raise InputError("protocol= and score_from= are for evaluating 'prediction'.")
    if has_start and protocol == "paper":
        raise InputError("The paper's protocol splits the days at random, so has no score_from.")
