"""Adds, changes, ends and removes single rows of a roster, and leaves the others as they are."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date
from typing import Any

import msgspec
from msgspec.structs import replace

from coterie.errors import InputError
from coterie.ids import Secret
from coterie.registry.barring import with_roster
from coterie.registry.changing import Effect, effect
from coterie.registry.enrolling import enrolled
from coterie.registry.marks import remembered
from coterie.registry.studies import Studies
from coterie.registry.study import Enrolment, Study

Rows = Sequence[Enrolment]
Edit = Callable[[Study, Secret], tuple[Rows, Rows]]
"""Gives the rows to take off a study's roster, and those to put on it."""
_NAMED = 3


class Edited(msgspec.Struct, frozen=True):
    """What an edit has done."""

    rows: list[Enrolment]
    """The rows that are new or changed, or else those that were removed."""
    effect: Effect


def edit_roster(studies: Studies, name: str, edit: Edit, reporters: Collection[str]) -> Edited:
    """Raises InputError if the edit cannot be made. Edits at the same time all take effect.

    `reporters` take part while the study has no roster, so its first rows must not leave them out.
    """
    outcomes = []

    def edited(study: Study) -> Study:
        old, new = edit(study, studies.secret)
        if not remembered([row.participant for row in new], study.erasures).all():
            raise InputError("That is someone forgotten, who cannot be on the roster again.")
        gone = set(old)
        kept = [row for row in study.roster if row not in gone]
        after = with_roster(study, enrolled([*kept, *new], studies.secret))
        outcome = effect(study, after, reporters)
        _expect_no_surprise(study, after, outcome)
        were, are = set(study.roster), set(after.roster)
        outcomes.append(Edited(sorted(are - were or were - are, key=Enrolment.order), outcome))
        return after

    studies.update(name, edited)
    return outcomes[-1]


def adding(rows: Rows) -> Edit:
    """Those of the rows that the roster does not have yet."""
    return lambda study, secret: ((), enrolled(rows, secret))


def changing(participant: str, device: str | None, changes: Mapping[str, Any]) -> Edit:
    """Sets fields of the participant's one row, or of the one with this device."""

    def edit(study: Study, secret: Secret) -> tuple[Rows, Rows]:
        rows = _matching(study, secret, participant, device)
        if len({replace(row, device="") if device else row for row in rows}) > 1:
            raise InputError(
                f"{len(rows)} rows match. Name the device, or remove the rows and add them again."
            )
        return rows, enrolled([msgspec.to_builtins(row) | dict(changes) for row in rows], secret)

    return edit


def ending(participant: str, device: str | None, last_day: date) -> Edit:
    """Ends the device's rows, or all the participant's, unless they end by `last_day` already."""

    def edit(study: Study, secret: Secret) -> tuple[Rows, Rows]:
        rows = _matching(study, secret, participant, device)
        own = rows[0].participant
        if device is None and all(row.device != own for row in study.roster):
            # They could otherwise go on reporting under their own id.
            rows.append(Enrolment(own, own))
        going_on = [row for row in rows if (row.last_day or date.max) > last_day]
        if any((row.first_day or date.min) > last_day for row in going_on):
            raise InputError(f"A row of theirs starts after {last_day}. Remove it first.")
        return going_on, [replace(row, last_day=last_day) for row in going_on]

    return edit


def removing(participant: str, device: str | None) -> Edit:
    """Takes off the device's rows, or all the participant's. Their events stay."""
    return lambda study, secret: (_matching(study, secret, participant, device), ())


def _matching(
    study: Study, secret: Secret, participant: str, device: str | None
) -> list[Enrolment]:
    person = secret.name_of(participant)
    rows = [row for row in study.roster if row.participant == person]
    if not rows:
        alike = sorted(one for one in study.participants if one.casefold() == person.casefold())
        hint = f" Did you mean {alike[0]!r}?" if alike else ""
        raise InputError(f"That participant is not on the roster of {study.name!r}.{hint}")
    if device is not None:
        spellings = {row.device for row in enrolled([Enrolment(device, person)], secret)}
        if not (rows := [row for row in rows if row.device in spellings]):
            raise InputError("That participant has no such device. See `coterie roster export`.")
    return rows


def _expect_no_surprise(before: Study, after: Study, outcome: Effect) -> None:
    if before.roster and not after.roster:
        raise InputError(
            "That is the whole roster, and without one everyone who reports takes part. If you "
            "mean that, use `coterie study set --roster none`."
        )
    if after.roster and not before.roster and outcome.removed:
        raise InputError(
            f"Study {before.name!r} has no roster, and this one would leave out "
            f"{len(outcome.removed):,} who take part now, such as "
            f"{', '.join(map(repr, outcome.removed[:_NAMED]))}. Give the whole list with "
            "`coterie study set --roster`."
        )
