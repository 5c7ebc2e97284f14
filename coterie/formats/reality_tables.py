"""Reality Mining's tables as CSV: `cellspan`, and `devicespan` with `device` beside it."""

from functools import lru_cache
from pathlib import Path

import polars as pl

from coterie.errors import InputError
from coterie.formats.headed import Headed
from coterie.formats.source import ReadOptions, Source
from coterie.formats.unpacking import streams_in

_SPAN = {"starttime": "time", "endtime": "end", "personoid": "user"}
_NO_ONE = ["", "0", "NULL", r"\N"]
_OWNERS = Headed(
    {"oid": "device", "macaddr": "address", "personoid": "owner"}, lambda rows, _: rows
)


def _contacts(rows: pl.DataFrame, source: Source) -> pl.DataFrame:
    device, owners = pl.col("peer").str.strip_chars(), _owners(source)
    return rows.with_columns(device.replace_strict(owners, default="unowned-" + device), scan=True)


@lru_cache(maxsize=1)
def _owners(spans: Source) -> dict[str, str]:
    for path in sorted(Path(spans.name).parent.glob("[Dd]evice.*"))[:1]:
        for name, stream in streams_in(path):
            devices = pl.concat(_OWNERS.rows(Source(name, stream), ReadOptions()))
            owned = devices.select(pl.col("device", "owner").str.strip_chars())
            return dict(owned.filter(~pl.col("owner").is_in(_NO_ONE)).iter_rows())
    raise InputError("devicespan needs the table device.csv in the same folder, unpacked")


CELLS = Headed(
    {**_SPAN, "celltoweroid": "cell"}, lambda rows, _: rows.with_columns(place="cell", scan=False)
)
CONTACTS = Headed({**_SPAN, "deviceoid": "peer"}, _contacts)
DEVICES = Headed(_OWNERS.columns, lambda rows, _: rows.select("line", scan=True).clear())
"""It has no events of its own, and is read with the contacts."""
