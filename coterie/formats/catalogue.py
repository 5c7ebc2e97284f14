"""The formats. A new one is a small module and a line here."""

from collections.abc import Iterator
from typing import Protocol

import polars as pl

from coterie.errors import InputError
from coterie.formats import (
    aware,
    beiwe,
    copenhagen,
    jsonl,
    konect,
    one,
    openbadge,
    reality_tables,
    sociopatterns,
    studentlife,
    table,
)
from coterie.formats.source import ReadOptions, Source


class Format(Protocol):
    def recognise(self, source: Source) -> bool: ...

    def rows(self, source: Source, options: ReadOptions) -> Iterator[pl.DataFrame]:
        """Yield text rows for `coterie.events.checks.check`."""


# A file is of the first format that recognises it.
FORMATS: dict[str, Format] = {
    "openbadge": openbadge,
    "jsonl": jsonl,
    "konect": konect,
    "one": one,
    "aware-bluetooth": aware.BLUETOOTH,
    "aware-wifi": aware.WIFI,
    "aware-gsm": aware.GSM,
    "aware-cdma": aware.CDMA,
    "beiwe": beiwe.FORMAT,
    "copenhagen": copenhagen.FORMAT,
    "reality-cellspan": reality_tables.CELLS,
    "reality-devicespan": reality_tables.CONTACTS,
    "reality-device": reality_tables.DEVICES,
    "table": table,
    "studentlife": studentlife.FORMAT,
    "sociopatterns": sociopatterns,
}


def format_of(source: Source, options: ReadOptions) -> str:
    if given := options.format or (options.columns and "table"):
        if given not in FORMATS:
            raise InputError(f"--format is one of {', '.join(FORMATS)}")
        return given
    for name, candidate in FORMATS.items():
        if candidate.recognise(source):
            return name
    raise InputError(
        "the format is not recognised. A table needs a header that names time, user, and peer or "
        "place; or say which column is which with --columns, or name a format with --format"
    )
