"""Operating studies: their settings and rosters, their tokens, and forgetting."""

from typing import Annotated, Any

import msgspec
from litestar.params import FromPath, JSONBody

from coterie.errors import InputError, UnavailableError
from coterie.registry.changing import Effect
from coterie.registry.nameless import nameless
from coterie.registry.tokens import Role
from coterie.settings import Settings
from coterie.state.stored import StoredState
from coterie.upkeep.erasing import follow_erasures
from coterie.upkeep.forgetting import Forgotten, forget
from coterie_dashboard.backend import Backend
from coterie_dashboard.openapi import STUDY_CHANGES, taking
from coterie_dashboard.parameters import TheBackend, TheCaller
from coterie_dashboard.routing import delete, get, patch, post, put
from coterie_dashboard.rules import AGGREGATES, OWNER, Caller

Name = FromPath[str]
Changes = JSONBody[dict[str, Any]]
_STUDY = "/api/studies/{name:str}"
_CHANGING = taking(STUDY_CHANGES)


class StudySummary(msgspec.Struct, frozen=True):
    name: str
    settings: Settings
    enrolled: int
    kept_from: int


class StudyList(msgspec.Struct, frozen=True):
    studies: list[StudySummary]


class NamedUser(msgspec.Struct, frozen=True):
    user: str


class Withdrawal(NamedUser, frozen=True):
    in_advance: bool = False


class ChangedStudy(StudySummary, frozen=True):
    effect: Effect


class TokenRequest(msgspec.Struct, frozen=True):
    user: str | None = None
    role: Role = "device"
    label: str = ""


class TokenRow(msgspec.Struct, frozen=True):
    id: str
    role: Role
    user: str
    label: str


class TokenList(msgspec.Struct, frozen=True):
    tokens: dict[str, str]
    grants: list[TokenRow]


class NewToken(TokenRow, frozen=True):
    token: str


class Bookmark(msgspec.Struct, frozen=True):
    reached: Annotated[int, msgspec.Meta(ge=0, lt=2**33)] | None = None


@get("/api/studies", allow=AGGREGATES)
def list_studies(backend: TheBackend, caller: TheCaller) -> StudyList:
    """The studies, or the one that the caller's token is for."""
    try:
        everything = backend.studies.all(fresh=backend.lag() is not None)
    except UnavailableError:
        everything = backend.studies.all(fresh=False)
    own = [StudySummary(**one.summary()) for one in everything if caller.study in (None, one.name)]
    if not caller.sees_individuals:
        own = [msgspec.structs.replace(one, settings=nameless(one.settings)) for one in own]
    return StudyList(own)


@post(_STUDY, operation_class=_CHANGING, allow=OWNER)
def create_study(backend: TheBackend, name: Name, data: Changes) -> StudySummary:
    """Create a study from settings and, if there is one, a `roster`."""
    return StudySummary(**backend.studies.create(name, data).summary())


@put(_STUDY, operation_class=_CHANGING, allow=OWNER)
def ensure_study(backend: TheBackend, name: Name, data: Changes) -> StudySummary:
    """Create a study, or check that it has these settings."""
    return StudySummary(**backend.studies.ensure(name, data).summary())


@patch(_STUDY, operation_class=_CHANGING, allow=OWNER)
def change_study(backend: TheBackend, name: Name, data: Changes) -> ChangedStudy:
    """Change a study's settings or roster. `effect` says whom a new roster removes."""
    effect = _effect(backend, name, data)
    study = backend.studies.change(name, data)
    if effect.erases:
        follow_erasures(backend.store, study)
    return ChangedStudy(**study.summary(), effect=effect)


@post(f"{_STUDY}/preview", operation_class=_CHANGING, allow=OWNER)
def preview_change(backend: TheBackend, name: Name, data: Changes) -> Effect:
    """What such a change would do. Nothing is changed."""
    return _effect(backend, name, data)


def _effect(backend: Backend, name: str, changes: dict[str, Any]) -> Effect:
    study, reporters = backend.studies.get(name), None
    if "roster" in changes:
        reporters = StoredState.read(backend.store, study).reporters()["name"].to_list()
    return backend.studies.preview(name, changes, reporters)


@delete(_STUDY, allow=OWNER)
def delete_study(backend: TheBackend, name: Name) -> None:
    """Delete a study with its events and results, and clear them out of the store's files."""
    follow_erasures(backend.store, backend.studies.delete(name))


@get(f"{_STUDY}/tokens", allow=OWNER)
def list_tokens(backend: TheBackend, name: Name) -> TokenList:
    """Every token in `grants`. `tokens` has the user of each device's token, by id."""
    grants = backend.studies.tokens.by_id(backend.studies.get(name)).items()
    rows = [TokenRow(id, one.role, one.user, one.label) for id, one in grants if not one.revoked]
    return TokenList({row.id: row.user for row in rows if row.role == "device"}, rows)


@post(f"{_STUDY}/tokens", allow=OWNER)
def create_token(
    backend: TheBackend, caller: TheCaller, name: Name, data: JSONBody[TokenRequest]
) -> NewToken:
    """Make a token for a device's `user`, or for another `role` with a `label` for its holder."""
    studies, study = backend.studies, backend.studies.get(name)
    if data.role != "device":
        if data.user is not None:
            raise InputError("Only a device's token has a `user`. Name the holder in `label`.")
        made = studies.tokens.create_for_role(study, data.role, data.label)
    elif data.user is None or data.label:
        raise InputError("A device's token needs a `user`, and has no `label`.")
    else:
        made = studies.tokens.create(study, studies.secret.name_of(data.user))
    holder = Caller(data.role, token_id=made["id"], label=data.label)
    backend.record(caller, name, "token", f"Made the token {holder.who}.")
    return NewToken(**made, role=data.role, label=data.label)


@delete(_STUDY + "/tokens/{id:str}", allow=OWNER)
def revoke_token(backend: TheBackend, caller: TheCaller, name: Name, id: FromPath[str]) -> None:
    """Revoke a token."""
    grant = backend.studies.tokens.revoke(backend.studies.get(name), id)
    holder = Caller(grant.role, token_id=id, label=grant.label)
    backend.record(caller, name, "token", f"Revoked the token {holder.who}.")


@post(f"{_STUDY}/forget", allow=OWNER)
def forget_user(backend: TheBackend, name: Name, data: JSONBody[Withdrawal]) -> Forgotten:
    """Erase the body's `user`, and keep them out. An unknown one is refused unless `in_advance`."""
    return forget(backend.store, backend.studies, name, data.user, in_advance=data.in_advance)


@get(_STUDY + "/bookmarks/{trace:str}", allow=OWNER)
def get_bookmark(backend: TheBackend, name: Name, trace: FromPath[str]) -> Bookmark:
    """The time that an unfinished replay has `reached`, or null."""
    return Bookmark(backend.studies.bookmarks.get(backend.studies.get(name).name, trace))


@put(_STUDY + "/bookmarks/{trace:str}", status_code=204, allow=OWNER)
def put_bookmark(
    backend: TheBackend, name: Name, trace: FromPath[str], data: JSONBody[Bookmark]
) -> None:
    """Note the time that a replay has `reached`, or null once it is finished."""
    backend.studies.bookmarks.put(backend.studies.get(name).name, trace, data.reached)


ROUTES = [
    list_studies,
    create_study,
    ensure_study,
    change_study,
    preview_change,
    delete_study,
    list_tokens,
    create_token,
    revoke_token,
    forget_user,
    get_bookmark,
    put_bookmark,
]
