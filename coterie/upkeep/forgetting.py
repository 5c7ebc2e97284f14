"""Removes a person from a study."""

from collections.abc import Collection
from difflib import get_close_matches

import msgspec

from coterie.errors import InputError
from coterie.ids import key_of
from coterie.registry.audit import OWNER
from coterie.registry.barring import barring, reassigned_devices
from coterie.registry.marks import remembered
from coterie.registry.studies import Studies
from coterie.registry.study import Study
from coterie.results.queries import Results
from coterie.state.erasure import without
from coterie.state.layers import ASSOCIATIONS, SIGHTINGS, Layer
from coterie.state.merging import record_count
from coterie.state.stored import StoredState
from coterie.store import Store
from coterie.upkeep.erasing import follow_erasures
from coterie.upkeep.respelling import respell


class Forgotten(msgspec.Struct, frozen=True):
    """What forgetting a person erased."""

    sightings: int
    """By them and of them."""
    associations: int
    devices: int
    """Those that any roster has given them."""
    tokens: int
    reassigned_devices: int
    """Once theirs, but another participant's for the same days in a later roster, and so kept."""
    already: bool
    """Whether they had been forgotten before."""
    scrubbed: bool
    """False if the store would not rewrite its files, which then hold old bytes for a time."""


def forget(
    store: Store, studies: Studies, name: str, user: str, *, in_advance: bool = False
) -> Forgotten:
    """Erase a person and keep them out. Raises InputError for an unknown id, unless `in_advance`.

    All results go, since others' groups and models were shaped by the person. The workers make
    them again. Days that cannot be made again only lose the person.
    """
    person = studies.secret.name_of(user)
    before = respell(store, studies, studies.get(name))
    _expect_no_device(before, person)
    state, marked = StoredState.read(store, before), barring(before, person)
    sightings, associations = (_erased(state, one, marked) for one in (SIGHTINGS, ASSOCIATIONS))
    already = not remembered([person], before.erasures).item()
    if not (sightings or associations or already or in_advance):
        _expect_known(person, _known_ids(state, studies))
    study = studies.update(name, lambda held: barring(held, person))
    tokens = studies.tokens.revoke_barred(study)
    studies.group_names.forget(name, person)
    erased = f"{sightings:,} sightings, {associations:,} associations and {tokens:,} tokens"
    studies.audit.record(name, OWNER, "erasure", f"Forgot one person, with {erased}.")
    rows = (*before.former_roster, *before.roster)
    devices = {row.device for row in rows if row.participant == person} - {person}
    barred = {one.key for one in study.erasures if one.owner == key_of(person)}
    return Forgotten(
        sightings,
        associations,
        sum(key_of(device) in barred for device in devices),
        tokens,
        reassigned_devices(before, person),
        already,
        follow_erasures(store, study),
    )


def _erased(state: StoredState, layer: Layer, marked: Study) -> int:
    return sum(
        record_count(layer, rows) - record_count(layer, without(rows, marked.erasures))
        for rows in state.pieces(layer)
    )


def _expect_no_device(study: Study, person: str) -> None:
    holders = sorted({row.participant for row in study.roster if row.device == person})
    if holders and person not in study.participants:
        raise InputError(
            f"That is a device of {' and '.join(map(repr, holders))}, so nothing was erased. "
            "Name the participant."
        )


def _known_ids(state: StoredState, studies: Studies) -> set[str]:
    study = state.study
    return {
        *study.participants,
        *(row.participant for row in study.former_roster),
        *(study.settings.users or ()),
        *studies.tokens.of(study).values(),
        *state.reporters()["name"],
        *Results(state.store, study).users_of_final_days(),
    }


def _expect_known(person: str, known: Collection[str]) -> None:
    if person in known:
        return
    by_folded: dict[str, list[str]] = {}
    for one in sorted(known):
        by_folded.setdefault(one.casefold(), []).append(one)
    near = [
        one for own in get_close_matches(person.casefold(), by_folded) for one in by_folded[own]
    ]
    hint = f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
    raise InputError(
        f"The study has nobody called {person!r}, so nothing was erased.{hint} "
        "To keep out someone whose events have yet to come, give --in-advance."
    )
