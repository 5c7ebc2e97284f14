"""What made an export."""

import msgspec

from coterie.registry.study import Enrolment
from coterie.settings import Settings


class Provenance(msgspec.Struct, frozen=True, omit_defaults=True):
    version: str
    study: str
    digest: str
    settings: Settings
    roster: tuple[Enrolment, ...] = ()
    """Only with events, which are of devices."""


class Heading(msgspec.Struct, frozen=True):
    """The first line of exported events."""

    coterie: Provenance
