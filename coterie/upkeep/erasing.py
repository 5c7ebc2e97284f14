"""Makes the store follow a study's erasure marks and deletion, down to its files."""

from functools import partial

from coterie.ingest.sink import align
from coterie.live.board import clear_live
from coterie.registry.study import Study
from coterie.results.archive import Archive
from coterie.state.stored import StoredState
from coterie.store import Store, Transaction, transact
from coterie.upkeep.refusal_log import clear_refusals


def follow_erasures(store: Store, study: Study) -> bool:
    """Erase what the study no longer has. False if the store could not clear its files of it.

    The registry is changed first, so whoever calls this next finishes a job that was cut short.
    """
    align(store, study)
    clear_live(store, study)
    clear_refusals(store, study)
    erasings, space = StoredState.read(store, study).erasings, Archive.space(study)
    if transact(store, space, partial(_cleared, study)) == erasings:
        return True
    done = store.scrub()
    transact(store, space, lambda own: Archive(own, study).note_scrub(erasings))
    return done


def _cleared(study: Study, transaction: Transaction) -> int | None:
    archive = Archive(transaction, study)
    if not archive.valid and archive.index.revision <= study.revision:
        archive.clear()
        archive.put_index()
    return archive.index.scrubbed
