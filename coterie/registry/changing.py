"""Applies a change of settings or roster to a study, and says what a new roster would do."""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec
import polars as pl
from msgspec.structs import replace

from coterie.errors import InputError
from coterie.ids import Secret
from coterie.registry.barring import with_roster, without_the_forgotten
from coterie.registry.enrolling import enrolled
from coterie.registry.study import Study
from coterie.settings import Place, Settings


class Effect(msgspec.Struct, frozen=True):
    """What a change does to a study."""

    changed: bool
    participants: tuple[int | None, int | None]
    """Before and after. None where they are whoever reports, and the store was not asked."""
    removed: list[str]
    """Those who no longer take part. Their events stay."""
    removed_devices: int
    """Those that participants who stay no longer have."""
    erases: bool
    """Whether it gives a further device to someone forgotten, whose events are then erased."""


def changed(study: Study, changes: Mapping[str, Any], secret: Secret) -> Study:
    """With these settings and roster, which name no address and no one who is forgotten."""
    settings = study.settings.changed({key: changes[key] for key in changes.keys() - {"roster"}})
    study = replace(study, settings=pseudonymised(settings, secret))
    if "roster" in changes:
        return with_roster(study, enrolled(changes["roster"], secret))
    return without_the_forgotten(study)


def pseudonymised(settings: Settings, secret: Secret) -> Settings:
    """With users and places in the spelling that stored events have."""
    if settings.users is not None:
        users = secret.names_of(pl.Series(settings.users, dtype=pl.String))
        settings = replace(settings, users=tuple(users.sort()))
    if settings.places is not None:
        places = secret.names_of(pl.Series(list(settings.places), dtype=pl.String))
        entries = (_with_area_pseudonymised(one, secret) for one in settings.places.values())
        settings = replace(settings, places=dict(zip(places, entries, strict=True)))
    return settings


def _with_area_pseudonymised(entry: str | Place, secret: Secret) -> str | Place:
    """An area may be named after one of its access points."""
    if isinstance(entry, str) or entry.area is None:
        return entry
    return replace(entry, area=secret.pseudonymise(pl.Series([entry.area]))[0])


def effect(before: Study, after: Study, reporters: Collection[str] | None) -> Effect:
    """`reporters` are the ids that have sent events, if they are known."""
    unlisted = None if reporters is None else set(reporters)
    were, are = (study.participants or unlisted for study in (before, after))
    devices = {row.device for row in after.roster}
    # Without a roster, one who reports as a device that is now someone's still takes part.
    staying = after.participants | (set() if before.roster else devices)
    pairs = {(row.participant, row.device) for row in after.roster}
    lost = {(row.participant, row.device) for row in before.roster} - pairs
    barred = {one.key for one in before.erasures}
    return Effect(
        before != after,
        (None if were is None else len(were), None if are is None else len(are)),
        sorted((were or set()) - (staying or unlisted or set())),
        sum(participant in after.participants for participant, _ in lost),
        any(one.key not in barred for one in after.erasures),
    )


def check_retention(settings: Settings) -> None:
    """Raise InputError if the settings need days that `retain` would let expire."""
    if settings.retain is None:
        return
    if settings.window == "all" or settings.window > settings.retain:
        raise InputError(f"--retain must be at least the window, which is {settings.window}.")
    if settings.min_sightings or settings.min_associations or settings.min_days:
        raise InputError(
            "--min-sightings, --min-associations and --min-days count the whole trace, "
            "so they cannot go with --retain."
        )
