"""The pulse: one cheap question that tells a page whether it has any other to ask."""

import time
from typing import Annotated
from weakref import WeakKeyDictionary

import msgspec

from coterie.live.board import live_space
from coterie.registry.study import Study
from coterie.results.archive import Archive
from coterie.state.digest import digest_of
from coterie.state.shard import shard_spaces
from coterie.store import Store
from coterie_dashboard.backend import Backend
from coterie_dashboard.parameters import StudyResults, TheBackend
from coterie_dashboard.routing import get
from coterie_dashboard.rules import AGGREGATES


class Versions(msgspec.Struct, frozen=True):
    """Each is text that changes when that part does."""

    erasures: Annotated[str, msgspec.Meta(description="Drop all earlier answers when it changes.")]
    study: str
    names: str
    events: str
    results: str
    live: str


class Pulse(msgspec.Struct, frozen=True):
    study: str
    second: Annotated[int, msgspec.Meta(description="The server's clock, in Unix time.")]
    versions: Versions


_LATEST: WeakKeyDictionary[Store, dict[str, Pulse]] = WeakKeyDictionary()


@get("/api/pulse", allow=AGGREGATES)
def get_pulse(backend: TheBackend, results: StudyResults) -> Pulse:
    """Versions of a study's parts, taken once a second however many ask."""
    study, second = results.study, int(time.time())
    latest = _LATEST.setdefault(backend.store, {})
    if (pulse := latest.get(study.name)) is None or pulse.second != second:
        pulse = latest[study.name] = Pulse(study.name, second, _versions(backend, study))
    return pulse


def _versions(backend: Backend, study: Study) -> Versions:
    def of_spaces(*spaces: str) -> list[str]:
        return [backend.store.read(space, [])[0] for space in spaces]

    parts = (
        [study.generation, len(study.erasures)],
        study.revision,
        backend.studies.group_names.stored(study.name),
        of_spaces(*shard_spaces(study.shards)),
        of_spaces(Archive.space(study)),
        of_spaces(live_space(study)),
    )
    keyed = backend.studies.secret.keyed
    return Versions(*(keyed(digest_of(part))[:4].hex() for part in parts))


ROUTES = [get_pulse]
