"""The form in which `replay` posts its records: columns of numbers, and each id once.

Unlike a batch it holds ids as they were read, since only the service has the secret.
"""

from collections.abc import Iterator

import msgspec
import numpy as np
import polars as pl

from coterie import limits
from coterie.coding import coded
from coterie.errors import FormatVersionError, InputError
from coterie.events.checks import stripped
from coterie.events.model import NO_END
from coterie.serialization import deserialize, serialize, unpacked_size

MEDIA_TYPE = "application/vnd.coterie.records"
_IDS = ("user", "peer", "place")
_TYPES = {"scan": "u1", "time": "<i8", "rssi": "i1", "end": "<i8", **dict.fromkeys(_IDS, "<u4")}


class _Body(msgspec.Struct, frozen=True):
    ids: list[str | None]
    columns: dict[str, bytes]
    """A user, peer or place is a position in `ids`."""


def encode(records: pl.DataFrame) -> Iterator[bytes]:
    """Bodies that each fit a request, also once unpacked."""
    ids, codes = coded(pl.concat([records[name] for name in _IDS]))
    arrays = dict(zip(_IDS, np.split(codes, len(_IDS)), strict=True))
    columns = {
        name: np.asarray(arrays[name] if name in arrays else records[name], kind).tobytes()
        for name, kind in _TYPES.items()
    }
    body = serialize(_Body(ids.to_list(), columns))
    if len(body) <= limits.REQUEST_BYTES and unpacked_size(body) <= limits.REPLAYED_BYTES:
        yield body
    else:
        for half in records.iter_slices(-(-records.height // 2)):
            yield from encode(half)


def rows_of(body: bytes) -> pl.DataFrame:
    """Tidy rows for `check`. Raises InputError for a body that `encode` did not make."""
    try:
        sent = deserialize(body, _Body, limits.REPLAYED_BYTES)
        arrays = {name: np.frombuffer(sent.columns[name], kind) for name, kind in _TYPES.items()}
        rows, ids = pl.DataFrame(arrays), stripped(pl.Series(sent.ids, dtype=pl.String))
        user, peer, place = (ids.replace("", None).gather(rows[name]) for name in _IDS)
    except (ValueError, KeyError, FormatVersionError, pl.exceptions.PolarsError):
        raise InputError("The body is not records from this release's `coterie replay`.") from None
    is_scan = pl.col("scan") > 0
    return rows.with_columns(
        line=pl.int_range(pl.len()),
        scan=is_scan,
        user=user,
        peer=pl.when(is_scan).then(peer),
        place=pl.when(~is_scan).then(place),
        end=pl.when(~is_scan & (pl.col("end") != NO_END)).then("end"),
    )
