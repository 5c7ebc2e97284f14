"""StudentLife's `wifi_location_uNN.csv`: `time,location`, with the user in the file's name."""

import re
from pathlib import PurePath

import polars as pl

from coterie.errors import InputError
from coterie.formats.headed import Headed
from coterie.formats.source import Source


def _convert(rows: pl.DataFrame, source: Source) -> pl.DataFrame:
    user = re.search(r"(?<![a-z])u\d+", PurePath(source.name).name.lower())
    if user is None:
        raise InputError(
            "no column names the user, nor does the file's name as in wifi_location_u07.csv; "
            "give --columns"
        )
    location = pl.col("place").str.strip_chars()
    understood = location.str.contains(r"(?i)^(in|near)\[.*\]$").fill_null(False)
    return rows.with_columns(
        scan=False,
        user=pl.lit(user[0]),
        # near[...] is outdoors: no place, though it ends the stay before it.
        place=location.str.extract(r"(?i)^in\[(.*)\]$"),
        problem=pl.when(understood).then("problem").otherwise(pl.lit("bad_row")),
    )


FORMAT = Headed({"time": "time", "location": "place"}, _convert)
