"""The Copenhagen Networks Study's `bt_symmetric.csv`. -1 is an empty scan, and -2 an outsider."""

import polars as pl

from coterie.formats.delimited import both_ways
from coterie.formats.headed import Headed
from coterie.formats.source import Source


def _convert(rows: pl.DataFrame, source: Source) -> pl.DataFrame:
    peer = pl.col("peer").str.strip_chars().str.replace("\N{MINUS SIGN}", "-")
    one_sided = peer.is_in(["-1", "-2"]).fill_null(False)
    alone = rows.filter(one_sided).with_columns(
        peer.replace({"-1": None, "-2": "outsider"}), scan=True
    )
    return pl.concat([alone, both_ways(rows.filter(~one_sided))])


FORMAT = Headed(
    {"timestamp": "time", "usera": "user", "userb": "peer", "rssi": "rssi"}, _convert, ["rssi"]
)
