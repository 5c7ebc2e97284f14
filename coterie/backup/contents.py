"""What a backup holds. It is a ZIP archive of serialized blocks."""

import msgspec

from coterie.events.ledger import Ledger
from coterie.registry.audit import AuditEntry
from coterie.registry.study import Study
from coterie.registry.tokens import Grant
from coterie.results.index import Index
from coterie.settings import Method
from coterie.state.layers import Layer

MANIFEST, REPORTERS = "manifest", "reporters"


class Manifest(msgspec.Struct, frozen=True):
    """The backup's first entry: the study, and all that goes with it but its facts."""

    study: Study
    """Without its erasures, which are in `marks`."""
    fingerprint: str
    marks: dict[str, bytes]
    tokens: dict[str, str]
    ledger: Ledger
    index: Index
    """Only its final days are in the backup. The workers make the others again."""
    group_names: dict[str, bytes] = {}
    role_tokens: dict[str, Grant] = {}
    audit: dict[str, AuditEntry] = {}


def facts_folder(layer: Layer) -> str:
    return f"facts/{layer.name}/"


def groups_entry(method: Method, day: int) -> str:
    return f"groups/{method}/{day}"


def scored_entry(day: int) -> str:
    return f"scored/{day}"
