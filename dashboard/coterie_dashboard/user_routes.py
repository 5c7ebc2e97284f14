"""People and their predictions."""

from datetime import date, datetime
from itertools import starmap
from typing import Annotated

import msgspec
import polars as pl
from litestar.params import FromPath, QueryParameter
from msgspec.structs import asdict

from coterie.groups.records import Group
from coterie.live.queries import Present
from coterie.live.records import Lane
from coterie.prediction.records import AreaGuess, Forecast, Guess, Prediction, Score
from coterie.prediction.scoring import MODELS, by_model
from coterie.results.queries import Results
from coterie.settings import Method
from coterie.state.stored import StoredState
from coterie.views.people import Person, UserPage, user_page
from coterie.window.records import Result
from coterie_dashboard.parameters import EVERYTHING, Limit, NotYet, Offset, StudyResults, TheBackend
from coterie_dashboard.refusals import StatusError
from coterie_dashboard.routing import get
from coterie_dashboard.rules import AGGREGATES, READERS


class UserProfile(Person, frozen=True):
    groups: dict[Method, list[Group]]


class HeardPrediction(Prediction, frozen=True, gc=False):
    last_heard: datetime | None = None
    """The time of the user's latest event of any kind."""


class UserPrediction(Result, frozen=True, kw_only=True):
    """The fields of one user's HeardPrediction, beside those of the Predictions that it is from."""

    slot_start: datetime | None
    user: str
    places: list[Guess]
    next: list[Forecast]
    baselines: dict[str, list[str]]
    mates: list[str]
    areas: list[AreaGuess]
    last_placed: datetime | None
    last_heard: datetime | None
    scores: list[Score]
    lane: Lane


class PredictionPage(Result, frozen=True, kw_only=True):
    slot_start: datetime | None
    predictions: list[HeardPrediction]
    total: int
    scores: list[Score]
    lane: Lane


class NoPredictionsYet(NotYet, frozen=True, kw_only=True):
    predictions: list[HeardPrediction]
    scores: list[Score]


class ScoredPrediction(msgspec.Struct, frozen=True, gc=False):
    """One model's two choices for a user, beside the `actual` place. Times are Unix seconds."""

    user: str
    slot_start: int
    model: str
    first: str | None
    second: str | None
    actual: str | None
    lead: int
    cut_off: int
    probability: float | None
    area_first: str | None
    area_second: str | None
    area_actual: str | None
    area_probability: float | None


class ScoredPage(msgspec.Struct, frozen=True):
    study: str
    day: date
    predictions: list[ScoredPrediction]
    total: int


@get("/api/users", allow=READERS)
def get_users(
    results: StudyResults,
    backend: TheBackend,
    search: Annotated[str, QueryParameter(description="Only users whose id holds this text.")] = "",
    offset: Offset = 0,
    limit: Limit = 100,
) -> UserPage:
    """Each user's hours of data by day: the silent first, then the least covered."""
    state, page = StoredState.read(results.store, results.study), slice(offset, offset + limit)
    silent = backend.health.findings(results.study).health.silent
    return user_page(state.users, results.coverage(), search, page, silent)


@get("/api/users/{id:str}/profile", allow=READERS)
def get_user_profile(results: StudyResults, id: FromPath[str]) -> UserProfile:
    """A user's closest ties, their last week by place, and their groups by each method."""
    if not (person := results.person(id)):
        raise StatusError(404, "This user has no data in the window.")
    groupings = filter(None, map(results.grouping, results.study.settings.methods))
    groups = {
        one.method: [group for group in one.groups if id in group.members] for one in groupings
    }
    return UserProfile(**asdict(person), groups=groups)


@get("/api/users/{id:str}/prediction", allow=READERS)
def get_user_prediction(results: StudyResults, id: FromPath[str]) -> UserPrediction:
    """Where a user is now and will be next, with the study's scores."""
    some, lane = Present(results).predictions(user=id)
    if some and some.total:
        common, [text] = asdict(some.outline), _with_last_heard(results, some.texts)
        del common["predictions"]
        own = asdict(msgspec.json.decode(text, type=HeardPrediction))
        return UserPrediction(**own, **common, scores=results.scores(), lane=lane)
    raise StatusError(404, "There is no prediction for this user: none of their places is known.")


@get("/api/predictions", allow=READERS)
def get_predictions(
    results: StudyResults, offset: Offset = 0, limit: Limit = EVERYTHING
) -> PredictionPage | NoPredictionsYet:
    """Everyone's predictions at present, with the study's scores."""
    some, lane = Present(results).predictions(slice(offset, offset + limit))
    name, scores = results.study.name, results.scores()
    if some:
        fields = asdict(some.outline)
        fields["predictions"] = _with_last_heard(results, some.texts)
        return PredictionPage(**fields, total=some.total, scores=scores, lane=lane)
    return NoPredictionsYet(study=name, digest=None, total=0, predictions=[], scores=scores)


@get("/api/predictions/scores", allow=AGGREGATES)
def get_scores(results: StudyResults) -> list[Score]:
    """Each model's accuracy over the window's closed slots."""
    return results.scores()


@get("/api/predictions/scored", allow=READERS)
def get_scored(
    results: StudyResults,
    day: Annotated[date, QueryParameter(description="The day, as 2026-03-02.")],
    user: Annotated[str, QueryParameter(description="Only this user's.")] = "",
    offset: Offset = 0,
    limit: Limit = 10_000,
) -> ScoredPage:
    """A day's predictions, each with its cut-off and what happened."""
    # Each row becomes one for each model, so only those on the page are spread out.
    each = len(MODELS)
    near = slice(offset // each, -(-(offset + limit) // each))
    rows, total = results.scored_page(day, near, user or None)
    shown = by_model(rows).slice(offset % each, limit).iter_rows()
    return ScoredPage(results.study.name, day, list(starmap(ScoredPrediction, shown)), each * total)


def _with_last_heard(results: Results, texts: dict[str, bytes]) -> list[msgspec.Raw]:
    """Each as a HeardPrediction. So an event which changes no place changes no stored one."""
    users = StoredState.read(results.store, results.study).users
    named = pl.DataFrame({"name": list(texts)}, {"name": pl.String})
    seconds = named.join(users, on="name", how="left", maintain_order="left")["time"]
    times = pl.from_epoch(seconds).dt.to_string('"%FT%TZ"').fill_null("null").cast(pl.Binary)
    return [
        msgspec.Raw(b'%b,"last_heard":%b}' % (text[:-1], time))
        for text, time in zip(texts.values(), times.to_list(), strict=True)
    ]


ROUTES = [
    get_users,
    get_user_profile,
    get_user_prediction,
    get_predictions,
    get_scores,
    get_scored,
]
