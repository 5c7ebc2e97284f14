"""The heavy work, as functions that read a state and return results. Any process can run them.

Each takes an analyst and a state, and then only arguments that can be pickled. Groups come back
with their positions for ids, since linking them to the day before is the caller's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import asdict, replace

from coterie.groups.findings import Findings, follows_day_before
from coterie.groups.methods import find_groups, similarity
from coterie.groups.records import Gatherings, Group, Grouping
from coterie.localtime import local_second
from coterie.pipeline.analyst import Analyst
from coterie.pipeline.bases import grouping_basis, prediction_basis
from coterie.prediction.records import Predictions
from coterie.results.scored import PackedScores
from coterie.settings import Method
from coterie.state.view import StateView
from coterie.views.areas import AreaList, learned_notes, list_areas
from coterie.views.occupancy import DayOccupancy, PresentOccupancy
from coterie.views.people import PersonTable, ReportingHours, coverage, person_table
from coterie.views.pictures import Picture, picture
from coterie.views.profiles import Profile, Profiler
from coterie.views.ties import Ties
from coterie.window.period import Period
from coterie.window.records import Result
from coterie.window.window import Window

Former = Mapping[Method, tuple[str, list[Group]] | None]
"""For each method to run: the basis and groups of its stored result, if there is one."""


@dataclass(frozen=True)
class Grouped:
    """One method's groups. Only the present's come with views."""

    grouping: Grouping
    basis: str
    ties: Ties | None = None
    picture: Picture | None = None
    profiles: dict[str, Profile] | None = None
    findings: Findings | None = None
    """Of a closed day whose groups have yet to be held to the day before's."""


@dataclass(frozen=True)
class Predicted:
    """`scores` and `predictions` are None where the stored ones stand."""

    basis: str
    made_from: Result
    scores: PackedScores | None = None
    predictions: Predictions | None = None
    occupancy: DayOccupancy | None = None
    """Of a closed day, with the scores of its first users."""


def group_day(analyst: Analyst, state: StateView, period: Period, former: Former) -> list[Grouped]:
    """Group a closed day's window."""
    return _grouped(analyst, analyst.window(state, period), former, None)


def group_present(
    analyst: Analyst, state: StateView, period: Period | None, former: Former, before: list[Group]
) -> list[Grouped]:
    """Group the present's window, and make what the page and the exports show of the groups."""
    window, drawn = analyst.window(state, period), []
    profiler = Profiler(window)
    for one in _grouped(analyst, window, former, state.digest, before):
        groups, method = one.grouping.groups, one.grouping.method
        with analyst.timed("views"):
            measure = similarity(window, method)
            shared = method == "socialdbc" and "auto" in analyst.study.settings.methods
            drawn.append(
                Grouped(
                    one.grouping,
                    one.basis,
                    None if shared else Ties.of(window.names, *measure),
                    picture(window, groups, *measure) if groups else None,
                    profiler.profiles(groups) if groups else None,
                )
            )
    return drawn


def describe_people(
    analyst: Analyst, state: StateView, period: Period | None
) -> tuple[ReportingHours, PersonTable | None]:
    window = analyst.window(state, period)
    with analyst.timed("views"):
        return coverage(window), person_table(window) if window.names else None


def describe_areas(analyst: Analyst, state: StateView, period: Period | None) -> AreaList:
    window = analyst.window(state, period)
    with analyst.timed("views"):
        made_from = asdict(analyst.provenance(window, state.digest))
        return AreaList(areas=list_areas(window), notes=learned_notes(window), **made_from)


def find_gatherings(
    analyst: Analyst, state: StateView, period: Period | None, known: Sequence[tuple[Method, Group]]
) -> Gatherings:
    window = analyst.window(state, period)
    with analyst.timed("gatherings"):
        return analyst.gatherings(state, window, known)


def count_present(
    analyst: Analyst, state: StateView, period: Period | None
) -> PresentOccupancy | None:
    """None while the study has no events that count."""
    window = analyst.window(state, period)
    with analyst.timed("occupancy"):
        return PresentOccupancy.of(state, window) if period else None


def predict_present(
    analyst: Analyst, state: StateView, period: Period | None, groups: list[Group], former: str
) -> Predicted:
    """Predict the slots from the clock's on, and score today's that have closed."""
    window, settings = analyst.window(state, period), analyst.study.settings
    slot = local_second(state.clock or 0, settings.timezone) // settings.slot
    basis = prediction_basis(window, groups, slot)
    made_from = analyst.provenance(window, state.digest)
    if basis == former:
        return Predicted(basis, made_from)
    with analyst.timed("prediction"):
        predictions, scored = analyst.predictions(state, window, groups)
        return Predicted(basis, made_from, PackedScores.of(scored), predictions)


def score_day(
    analyst: Analyst,
    state: StateView,
    period: Period,
    groups: list[Group],
    former: str,
    users: slice,
) -> Predicted:
    """Predict a closed day for some of the window's users, and score the predictions."""
    window = analyst.window(state, period)
    basis = prediction_basis(window, groups)
    made_from = analyst.provenance(window, window.period.digest)
    if basis == former:
        return Predicted(basis, made_from)
    with analyst.timed("occupancy"):
        counted = None if users.start else DayOccupancy.of(window, period.last)
    with analyst.timed("scoring"):
        scores = PackedScores.of(analyst.scored_day(window, groups, users))
    return Predicted(basis, made_from, scores, occupancy=counted)


def _grouped(
    analyst: Analyst,
    window: Window,
    former: Former,
    digest: str | None,
    before: Sequence[Group] = (),
) -> list[Grouped]:
    found, k = [], window.settings.k
    for method in sorted(former, key=lambda method: method != "auto"):
        basis, held, findings = grouping_basis(window, method, k), former[method], None
        if held and held[0] == basis:
            groups = held[1]
        else:
            with analyst.timed(method):
                groups = find_groups(window, method, k, before)
                if digest is None and follows_day_before(window.settings, method):
                    findings = Findings.of(window, k)
        numbered = [replace(group, id=str(at)) for at, group in enumerate(groups)]
        grouping = analyst.grouping_of(window, method, numbered, digest)
        found.append(Grouped(grouping, basis, findings=findings))
    return found
