"""Writes a backup, while the study goes on."""

from collections.abc import Iterator
from typing import IO
from zipfile import ZipFile

from msgspec.structs import replace

from coterie.backup.contents import (
    MANIFEST,
    REPORTERS,
    Manifest,
    facts_folder,
    groups_entry,
    scored_entry,
)
from coterie.errors import UnavailableError
from coterie.localtime import day_date
from coterie.registry.marks import masked_marks
from coterie.registry.studies import Studies
from coterie.results.archive import Archive
from coterie.results.queries import Results
from coterie.serialization import serialize
from coterie.state.columns import pack
from coterie.state.layers import ASSOCIATIONS, SIGHTINGS, USERS
from coterie.state.stored import StoredState
from coterie.store import Store, transact
from coterie.upkeep.erasing import follow_erasures
from coterie.upkeep.respelling import respell


def write_backup(store: Store, studies: Studies, name: str, out: IO[bytes]) -> None:
    """It has every event that was in the store at the start, and may have later ones."""
    study = respell(store, studies, studies.get(name))
    follow_erasures(store, study)
    with ZipFile(out, "w") as archive:
        for entry, block in _blocks(StoredState.read(store, study), studies):
            archive.writestr(entry, block)
    now = studies.get(name)
    if (now.generation, now.marks, now.kept_from) != (
        study.generation,
        study.marks,
        study.kept_from,
    ):
        raise UnavailableError("Some of the study was erased or expired meanwhile. Try again.")


def _blocks(state: StoredState, studies: Studies) -> Iterator[tuple[str, bytes]]:
    store, study, secret = state.store, state.study, studies.secret
    index = transact(store, Archive.space(study), lambda own: Archive(own, study).index)
    yield (
        MANIFEST,
        serialize(
            Manifest(
                replace(study, erasures=()),
                secret.fingerprint,
                masked_marks(study.erasures, secret),
                studies.tokens.hashes(study),
                state.ledger,
                index,
                group_names=studies.group_names.stored(study.name, fresh=True),
                role_tokens=studies.tokens.of_roles(study),
                audit=studies.audit.stored(study.name),
            )
        ),
    )
    for layer in (SIGHTINGS, ASSOCIATIONS):
        for number, rows in enumerate(state.pieces(layer)):
            yield f"{facts_folder(layer)}{number}", pack(layer, rows)
    # After the facts, so that it names everyone in them.
    yield REPORTERS, pack(USERS, state.reporters())
    results = Results(store, study)
    for method, days in index.history.items():
        for day in filter(lambda day: day <= index.final, days):
            yield groups_entry(method, day), serialize(results.run(method, day))
    for day in filter(lambda day: day <= index.final, index.scored):
        yield scored_entry(day), serialize(results.scored(day_date(day)).write_ipc(None).getvalue())
