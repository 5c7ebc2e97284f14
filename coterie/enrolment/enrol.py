"""Puts newcomers on a study's roster, and gives each participant a token and a card."""

import ipaddress
import re
from collections.abc import Collection
from contextlib import suppress
from itertools import compress

import msgspec

from coterie import limits
from coterie.enrolment.apps import APPS, AppName
from coterie.enrolment.sheet import Card, sheet
from coterie.errors import InputError
from coterie.ids import Secret
from coterie.registry.enrolling import enrolled
from coterie.registry.marks import remembered
from coterie.registry.roster_edits import Rows, edit_roster
from coterie.registry.studies import Studies
from coterie.registry.study import Enrolment, Study

_ADDRESS = re.compile(r"(https?)://([A-Za-z0-9.-]{1,253}|\[[0-9A-Fa-f:]{2,45}\])(:\d{1,5})?")


class Enrolling(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Whom to enrol, with which app. `address` is the service as their phones reach it."""

    app: AppName
    address: str
    participants: list[str] = []
    rows: list[Enrolment] = []
    """Further participants, with the beacons or addresses that are theirs."""
    again: bool = False
    """Also make a token for those who have one."""
    revoke: bool = False
    """The same, and revoke the ones that they had."""


class Enrolled(msgspec.Struct, frozen=True):
    """The new tokens, which are shown only this once."""

    enrolled: list[Card]
    skipped: list[str]
    """Those who have a token already."""
    forgotten: list[str]
    """Those who have withdrawn, and are left out."""
    added_rows: int
    revoked: int
    warnings: list[str]
    sheet: str
    """The cards as one HTML page, for printing."""


def enrol(studies: Studies, name: str, asked: Enrolling, reporters: Collection[str]) -> Enrolled:
    """Asking twice is harmless. `reporters` are as for `edit_roster`. Raises InputError."""
    address, secret = asked.address.strip().rstrip("/"), studies.secret
    warnings = _warnings(address)
    typed = dict.fromkeys([*asked.participants, *(row.participant for row in asked.rows)])
    if not 0 < len(typed) <= limits.ENROLLED_AT_ONCE:
        raise InputError(f"Enrol 1 to {limits.ENROLLED_AT_ONCE:,} participants at a time.")
    listed = list(dict.fromkeys(map(secret.name_of, typed)))
    is_kept = remembered(listed, studies.get(name).erasures)
    people = list(compress(listed, is_kept))

    def newcomers(study: Study, secret: Secret) -> tuple[Rows, Rows]:
        # A row that has been ended or changed since an earlier enrolment stays so.
        held = {(row.participant, row.device) for row in study.roster}
        given = [row for row in enrolled(asked.rows, secret) if row.participant in people]
        known = study.participants | {row.participant for row in given}
        rows = [*given, *(Enrolment(one, one) for one in people if one not in known)]
        return (), [row for row in rows if (row.participant, row.device) not in held]

    added = edit_roster(studies, name, newcomers, reporters).rows
    study = studies.get(name)
    earlier = studies.tokens.of(study)
    skipped = set() if asked.again or asked.revoke else set(earlier.values())
    made = studies.tokens.create_many(study, [one for one in people if one not in skipped])
    replaced = [id for id, user in earlier.items() if asked.revoke and user in people]
    for id in replaced:
        studies.tokens.revoke(study, id)
    app = APPS[asked.app]
    cards = [
        Card(one["user"], one["id"], one["token"], app.link(address, one["token"])) for one in made
    ]
    return Enrolled(
        cards,
        [one for one in people if one in skipped],
        list(compress(listed, ~is_kept)),
        len(added),
        len(replaced),
        warnings + _near_twins(people, study),
        sheet(name, app, address, cards),
    )


def _warnings(address: str) -> list[str]:
    if not (found := _ADDRESS.fullmatch(address)):
        raise InputError("Give the address that phones reach, such as https://study.example.org.")
    is_local = found[2] == "localhost"
    with suppress(ValueError):
        is_local = ipaddress.ip_address(found[2].strip("[]")).is_loopback
    if is_local:
        return [f"No phone can reach {address}, which is this machine's name for itself."]
    if found[1] == "http":
        return ["Without https, tokens and events cross the network in the clear."]
    return []


def _near_twins(people: list[str], study: Study) -> list[str]:
    """`Ann` beside `ann` is likelier a slip than two people."""
    spellings: dict[str, list[str]] = {}
    for one in sorted(study.participants):
        spellings.setdefault(one.casefold(), []).append(one)
    twins = (spellings.get(one, []) for one in dict.fromkeys(map(str.casefold, people)))
    return [
        f"{' and '.join(map(repr, own))} are different participants." for own in twins if own[1:]
    ]
