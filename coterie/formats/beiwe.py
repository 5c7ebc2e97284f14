"""Beiwe's Bluetooth files, which lie in `USER/bluetooth/` or straight in the user's folder."""

from pathlib import Path

import polars as pl

from coterie.formats.headed import Headed
from coterie.formats.source import Source


def _convert(rows: pl.DataFrame, source: Source) -> pl.DataFrame:
    folder = Path(source.name).absolute().parent
    user = folder.parent.name if folder.name.lower().startswith("bluetooth") else folder.name
    return rows.with_columns(scan=True, user=pl.lit(user))


FORMAT = Headed({"timestamp": "time", "hashedmac": "peer", "rssi": "rssi"}, _convert)
