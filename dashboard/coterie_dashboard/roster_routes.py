"""Single rows of a study's roster, and enrolment with tokens and cards."""

from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
from litestar.params import FromPath, JSONBody

from coterie.enrolment.enrol import Enrolled, Enrolling, enrol
from coterie.errors import InputError
from coterie.registry import roster_edits
from coterie.registry.roster_edits import Edit, Edited
from coterie.registry.study import Enrolment
from coterie.state.stored import StoredState
from coterie_dashboard.backend import Backend
from coterie_dashboard.parameters import TheBackend, TheCaller
from coterie_dashboard.routing import get, patch, post
from coterie_dashboard.rules import OWNER, Caller

Name = FromPath[str]
_ROSTER = "/api/studies/{name:str}/roster"


class RosterRows(msgspec.Struct, frozen=True):
    rows: list[Enrolment]


class RowChoice(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    participant: str
    device: str | None = None


class RowChange(RowChoice, frozen=True):
    changes: dict[str, Any]


class RowEnd(RowChoice, frozen=True):
    last_day: date | None = None


@get(_ROSTER, allow=OWNER)
def get_roster(backend: TheBackend, caller: TheCaller, name: Name) -> RosterRows:
    """The roster, by participant. A hardware address is given as its pseudonym."""
    rows = sorted(backend.studies.get(name).roster, key=lambda row: row.participant)
    backend.record(caller, name, "export", "Read the roster.")
    return RosterRows(rows)


@post(_ROSTER, allow=OWNER)
def add_roster_rows(
    backend: TheBackend, caller: TheCaller, name: Name, data: JSONBody[RosterRows]
) -> Edited:
    """Add `rows`. For a participant with no device, give their own id as the device."""
    return _edited(backend, caller, name, roster_edits.adding(data.rows), "Added")


@patch(_ROSTER, allow=OWNER)
def change_roster_row(
    backend: TheBackend, caller: TheCaller, name: Name, data: JSONBody[RowChange]
) -> Edited:
    """Set the fields in `changes` of one row. A day of null unsets it."""
    edit = roster_edits.changing(data.participant, data.device, data.changes)
    return _edited(backend, caller, name, edit, "Changed")


@post(f"{_ROSTER}/end", allow=OWNER)
def end_roster_rows(
    backend: TheBackend, caller: TheCaller, name: Name, data: JSONBody[RowEnd]
) -> Edited:
    """End a device's rows, or all of a participant's, with `last_day` or today."""
    today = datetime.now(ZoneInfo(backend.studies.get(name).settings.timezone)).date()
    edit = roster_edits.ending(data.participant, data.device, data.last_day or today)
    return _edited(backend, caller, name, edit, "Ended")


@post(f"{_ROSTER}/remove", allow=OWNER)
def remove_roster_rows(
    backend: TheBackend, caller: TheCaller, name: Name, data: JSONBody[RowChoice]
) -> Edited:
    """Take a device's rows, or all of a participant's, off the roster. Their events stay."""
    edit = roster_edits.removing(data.participant, data.device)
    return _edited(backend, caller, name, edit, "Removed")


@post("/api/studies/{name:str}/enrolments", allow=OWNER)
def enrol_participants(
    backend: TheBackend, caller: TheCaller, name: Name, data: JSONBody[Enrolling]
) -> Enrolled:
    """Put newcomers on the roster, and make their tokens and a printable `sheet` of QR codes."""
    done = enrol(backend.studies, name, data, _taking_part(backend, name))
    if done.added_rows:
        backend.record(caller, name, "roster", f"Added {_rows(done.added_rows)}.")
    if done.enrolled:
        what = f"Enrolment for {data.app}: tokens made {len(done.enrolled):,}"
        backend.record(caller, name, "token", f"{what}, revoked {done.revoked:,}.")
    return done


def _edited(backend: Backend, caller: Caller, name: str, edit: Edit, verb: str) -> Edited:
    edited = roster_edits.edit_roster(backend.studies, name, edit, _taking_part(backend, name))
    if not edited.rows:
        raise InputError("The roster is like that already; nothing was changed.")
    backend.record(caller, name, "roster", f"{verb} {_rows(len(edited.rows))}.")
    return edited


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)} of the roster"


def _taking_part(backend: Backend, name: str) -> set[str]:
    """In a study with no roster, those who have reported or have a token."""
    study = backend.studies.get(name)
    if study.roster:
        return set()
    reporters = StoredState.read(backend.store, study).reporters()["name"]
    return {*reporters, *backend.studies.tokens.of(study).values()}


ROUTES = [
    get_roster,
    add_roster_rows,
    change_roster_row,
    end_roster_rows,
    remove_roster_rows,
    enrol_participants,
]
