"""Checks a roster, and keeps hardware addresses out of it."""

import re
from datetime import date
from itertools import pairwise

import msgspec
import polars as pl

from coterie import limits
from coterie.errors import InputError
from coterie.ids import Secret
from coterie.registry.study import Enrolment


def enrolled(rows: object, secret: Secret) -> tuple[Enrolment, ...]:
    """`rows` is a list of enrolments or of their fields. None, or "none", is no roster."""
    try:
        given = msgspec.convert(
            msgspec.to_builtins([] if rows in (None, "none") else rows), list[Enrolment]
        )
    except (msgspec.ValidationError, TypeError) as error:
        raise InputError(f"Bad roster: {error}.") from None
    for number, row in enumerate(given, 1):
        if not all(
            0 < len(text.strip().encode()) <= limits.ID_BYTES
            for text in (row.device, row.participant)
        ):
            raise InputError(f"Bad roster: row {number} needs a device and a participant.")
        if (row.first_day or date.min) > (row.last_day or date.max):
            raise InputError(f"Bad roster: row {number} ends before it starts.")
    # Twelve digits are a number elsewhere, but a device listed so may well be an address.
    given += [
        msgspec.structs.replace(row, device=f"0x{row.device}")
        for row in given
        if re.fullmatch(r"[1-9]\d{11}", row.device)
    ]
    devices, people = (
        secret.names_of(pl.Series([getattr(row, name) for row in given], dtype=pl.String))
        for name in ("device", "participant")
    )
    roster = sorted(
        {
            msgspec.structs.replace(row, device=device, participant=person)
            for device, person, row in zip(devices, people, given, strict=True)
        },
        key=Enrolment.order,
    )
    for one, other in pairwise(roster):
        if one.device == other.device and (one.last_day or date.max) >= (
            other.first_day or date.min
        ):
            raise InputError(
                f"Bad roster: one device is both {one.participant}'s and {other.participant}'s "
                "on the same day. Give each a first or last day."
            )
    return tuple(roster)
