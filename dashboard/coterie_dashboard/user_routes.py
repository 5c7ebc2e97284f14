"""People and their predictions."""

from datetime import date, datetime
from typing import Annotated

import msgspec
from litestar.params import FromPath, QueryParameter
from msgspec.structs import asdict

from coterie.groups.records import Group
from coterie.live.queries import Present
from coterie.live.records import Lane
from coterie.prediction.records import AreaGuess, Forecast, Guess, Prediction, Predictions, Score
from coterie.prediction.scoring import MODELS, by_model
from coterie.settings import Method
from coterie.state.stored import StoredState
from coterie.views.people import Person, UserPage, user_page
from coterie.window.records import Result
from coterie_dashboard.parameters import EVERYTHING, Limit, NotYet, Offset, StudyResults
from coterie_dashboard.refusals import StatusError
from coterie_dashboard.routing import get


class UserProfile(Person, frozen=True):
    groups: dict[Method, list[Group]]


class UserPrediction(Result, frozen=True, kw_only=True):
    """The fields of one user's Prediction, beside those of the Predictions that it is from."""

    slot_start: datetime | None
    user: str
    places: list[Guess]
    next: list[Forecast]
    baselines: dict[str, list[str]]
    mates: list[str]
    areas: list[AreaGuess]
    last_placed: datetime | None
    scores: list[Score]
    lane: Lane


class PredictionPage(Predictions, frozen=True, kw_only=True):
    total: int
    scores: list[Score]
    lane: Lane


class NoPredictionsYet(NotYet, frozen=True, kw_only=True):
    predictions: list[Prediction]
    scores: list[Score]


class ScoredPrediction(msgspec.Struct, frozen=True):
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


class ScoredPage(msgspec.Struct, frozen=True):
    study: str
    day: date
    predictions: list[ScoredPrediction]
    total: int


@get("/api/users")
def get_users(
    results: StudyResults,
    search: Annotated[str, QueryParameter(description="Only users whose id holds this text.")] = "",
    offset: Offset = 0,
    limit: Limit = 100,
) -> UserPage:
    """Each user's hours of data by day: the silent first, then the least covered."""
    state, page = StoredState.read(results.store, results.study), slice(offset, offset + limit)
    return user_page(state.users, state.clock, results.coverage(), search, page)


@get("/api/users/{id:str}/profile")
def get_user_profile(results: StudyResults, id: FromPath[str]) -> UserProfile:
    """A user's closest ties, their last week by place, and their groups by each method."""
    if not (person := results.person(id)):
        raise StatusError(404, "This user has no data in the window.")
    groupings = filter(None, map(results.grouping, results.study.settings.methods))
    groups = {
        one.method: [group for group in one.groups if id in group.members] for one in groupings
    }
    return UserProfile(**asdict(person), groups=groups)


@get("/api/users/{id:str}/prediction")
def get_user_prediction(results: StudyResults, id: FromPath[str]) -> UserPrediction:
    """Where a user is now and will be next, with the study's scores."""
    made, total, lane = Present(results).predictions(user=id)
    if made and total:
        common = asdict(made)
        own = asdict(common.pop("predictions")[0])
        return UserPrediction(**own, **common, scores=results.scores(), lane=lane)
    raise StatusError(404, "There is no prediction for this user: none of their places is known.")


@get("/api/predictions")
def get_predictions(
    results: StudyResults, offset: Offset = 0, limit: Limit = EVERYTHING
) -> PredictionPage | NoPredictionsYet:
    """Everyone's predictions at present, with the study's scores."""
    made, total, lane = Present(results).predictions(slice(offset, offset + limit))
    name, scores = results.study.name, results.scores()
    if made:
        return PredictionPage(**asdict(made), total=total, scores=scores, lane=lane)
    return NoPredictionsYet(study=name, digest=None, total=0, predictions=[], scores=scores)


@get("/api/predictions/scores")
def get_scores(results: StudyResults) -> list[Score]:
    """Each model's accuracy over the window's closed slots."""
    return results.scores()


@get("/api/predictions/scored")
def get_scored(
    results: StudyResults,
    day: Annotated[date, QueryParameter(description="The day, as 2026-03-02.")],
    user: Annotated[str, QueryParameter(description="Only this user's.")] = "",
    offset: Offset = 0,
    limit: Limit = 10_000,
) -> ScoredPage:
    """A day's predictions, each with its cut-off and what happened."""
    rows, each = results.scored(day), len(MODELS)
    if user:
        rows = rows.filter(user=user)
    # Each row becomes one for each model, so only those on the page are spread out.
    near = rows.sort("slot_start", "user", "lead")[offset // each : (offset + limit) // each + 1]
    shown = by_model(near).slice(offset % each, limit).to_dicts()
    predictions = msgspec.convert(shown, list[ScoredPrediction])
    return ScoredPage(results.study.name, day, predictions, each * rows.height)


ROUTES = [
    get_users,
    get_user_profile,
    get_user_prediction,
    get_predictions,
    get_scores,
    get_scored,
]
