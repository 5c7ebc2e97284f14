"""Restores a backup. Its events go the way of any others, so doing it again is harmless."""

from functools import partial
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import msgspec
import polars as pl
from msgspec.structs import replace

from coterie.backup.contents import (
    MANIFEST,
    REPORTERS,
    Manifest,
    facts_folder,
    groups_entry,
    scored_entry,
)
from coterie.errors import InputError
from coterie.groups.records import Grouping
from coterie.ids import Secret
from coterie.ingest.sink import Sink
from coterie.registry.barring import without_the_forgotten
from coterie.registry.marks import read_marks
from coterie.registry.studies import Studies
from coterie.registry.study import Study
from coterie.results.archive import Archive
from coterie.results.index import Index
from coterie.results.scored import PackedScores, complete
from coterie.serialization import deserialize
from coterie.state.columns import unpack
from coterie.state.facts import Facts
from coterie.state.layers import ASSOCIATIONS, SIGHTINGS, USERS
from coterie.store import Store, Transaction, transact
from coterie.upkeep.respelling import Respeller, respelled_study

_BOOKMARK = "restore"


def restore_backup(
    store: Store, studies: Studies, sink: Sink, path: Path, name: str | None
) -> Study:
    """Create the study, or add to one with the same settings. A damaged file writes nothing."""
    with _opened(path) as backup:
        manifest = deserialize(backup.read(MANIFEST), Manifest)
        if manifest.fingerprint != studies.secret.fingerprint:
            raise InputError(
                f"{path} was made with another secret than this deployment's, so pseudonyms would "
                "not match. Restore it into a deployment that has its secret."
            )
        # A backup of an earlier format may hold raw addresses, which go no further than here.
        users = unpack(USERS, [backup.read(REPORTERS)])
        saved = respelled_study(manifest.study, users["name"], studies.secret)
        study = _registered(replace(manifest, study=saved), studies, name or saved.name)
        respelled = Respeller(saved, studies.secret)
        users = respelled(users)
        # Nothing may expire while only a part is here.
        studies.bookmarks.put(study.name, _BOOKMARK, 0)
        transact(
            store,
            Archive.space(study),
            partial(_put_final_days, backup, manifest.index, study, studies.secret),
        )
        for layer in (SIGHTINGS, ASSOCIATIONS):
            for entry in backup.namelist():
                if entry.startswith(facts_folder(layer)):
                    rows = respelled(unpack(layer, [backup.read(entry)]))
                    own = users.join(rows, on="user", how="semi")
                    facts = (
                        Facts(rows, users=own)
                        if layer is SIGHTINGS
                        else Facts(associations=rows, users=own)
                    )
                    sink.write({study: facts})
        sink.write({study: Facts(users=users)})
        studies.keep_from(study, manifest.study.kept_from)
        studies.bookmarks.put(study.name, _BOOKMARK, None)
    return study


def _opened(path: Path) -> ZipFile:
    try:
        backup = ZipFile(path)
        if backup.testzip() is None and {MANIFEST, REPORTERS} <= set(backup.namelist()):
            return backup
        backup.close()
    except BadZipFile:
        pass
    raise InputError(f"{path} is damaged, or was not written by `coterie backup`.")


def _registered(manifest: Manifest, studies: Studies, name: str) -> Study:
    former, saved = studies.find(name), manifest.study
    studies.ensure(name, {**msgspec.to_builtins(saved.settings), "roster": saved.roster})
    in_use, erasures = bool(former and former.revision), read_marks(manifest.marks, studies.secret)

    def joined(held: Study) -> Study:
        earlier_rows = (*saved.former_roster, *held.former_roster)
        return without_the_forgotten(
            replace(
                held,
                erasures=tuple(dict.fromkeys((*held.erasures, *erasures))),
                former_roster=tuple(dict.fromkeys(earlier_rows)),
                aliases=saved.aliases | held.aliases,
                carried=held.carried if in_use else replace(manifest.ledger, stored=0),
            )
        )

    # A study that is in use keeps its own account, and its revoked tokens stay revoked.
    if not in_use:
        users = {token: studies.secret.name_of(user) for token, user in manifest.tokens.items()}
        studies.tokens.adopt(name, users, manifest.role_tokens)
        studies.group_names.write(name, manifest.group_names)
    studies.audit.restore(name, manifest.audit)
    return studies.update(name, joined)


def _put_final_days(
    backup: ZipFile, saved: Index, study: Study, secret: Secret, transaction: Transaction
) -> None:
    archive, entries = Archive(transaction, study), set(backup.namelist())
    archive.clear()
    archive.make_final(saved.final)
    for method, days in saved.history.items():
        for day, entry in days.items():
            if groups_entry(method, day) in entries:
                run = deserialize(backup.read(groups_entry(method, day)), Grouping)
                archive.put_day(method, day, replace(run, study=study.name), entry)
    for day, inputs in saved.scored.items():
        if scored_entry(day) in entries:
            table = pl.read_ipc(deserialize(backup.read(scored_entry(day)), bytes))
            archive.put_scored(day, inputs, PackedScores.of(complete(table)))
    # Again, for those who have been forgotten since the backup was made.
    archive.clear(secret)
    archive.put_index()
