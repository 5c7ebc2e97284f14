"""AWARE's tables: `bluetooth`, `sensor_wifi`, and the serving cell in `gsm` and `cdma`."""

from pathlib import PurePath

import polars as pl

from coterie.errors import InputError
from coterie.formats.headed import Headed, associations, scans
from coterie.formats.source import Source

_WHO_AND_WHEN = {"timestamp": "time", "deviceid": "user"}
# AWARE's default for a cell, and Android's for one that it cannot name.
_UNKNOWN = ["", "-1", "2147483647"]
# What Android gives when it is not connected, or may not tell.
_NO_ACCESS_POINT = ["00:00:00:00:00:00", "02:00:00:00:00:00"]


def _wifi(rows: pl.DataFrame, source: Source) -> pl.DataFrame:
    return associations(rows, source).with_columns(pl.col("place").replace(_NO_ACCESS_POINT, None))


def _cell(rows: pl.DataFrame, source: Source) -> pl.DataFrame:
    if "neighbo" in PurePath(source.name).name.lower():
        raise InputError("neighbouring cells are not where a phone is; give the table gsm")
    parts = [pl.col(name).str.strip_chars() for name in ("system", "area", "cell") if name in rows]
    place = pl.when(~parts[-1].is_in(_UNKNOWN)).then(pl.concat_str(parts, separator="."))
    return associations(rows, source).with_columns(place=place)


BLUETOOTH = Headed({**_WHO_AND_WHEN, "btaddress": "peer", "btrssi": "rssi"}, scans, ["btrssi"])
WIFI = Headed({**_WHO_AND_WHEN, "bssid": "place", "macaddress": "own address"}, _wifi)
GSM = Headed({**_WHO_AND_WHEN, "lac": "area", "cid": "cell"}, _cell)
CDMA = Headed(
    {**_WHO_AND_WHEN, "systemid": "system", "networkid": "area", "basestationid": "cell"}, _cell
)
