"""RADIUS accounting as the table `radacct`: a row for each Wi-Fi session."""

import polars as pl

from coterie.events.missing import NO_PLACE, NO_VALUE
from coterie.events.stations import NAME_AND_SSID
from coterie.formats.headed import Headed
from coterie.formats.parsing.table import Table

# eduroam hides a login behind an outer identity, which everyone at one institution shares.
_ANONYMOUS = r"(?i)^(anonymous|anon|)(@|$)"


def sessions(rows: pl.DataFrame) -> pl.DataFrame:
    """Associations, from the `user`, any `device`, and the called station as the `place`."""
    user, place = pl.col("user"), pl.col("place").str.replace(NAME_AND_SSID, "$1")
    login = pl.when(~user.str.contains(_ANONYMOUS)).then(user)
    return rows.with_columns(
        user=pl.coalesce(login, "device") if "device" in rows else login,
        place=pl.when(~place.is_in(NO_PLACE)).then(place),
        scan=False,
    )


def _convert(rows: pl.DataFrame, table: Table) -> pl.DataFrame:
    """A session that is still open ends at its last update."""
    ends = [rows[name] for name in ("end", "end update") if name in rows and rows[name].count()]
    given = [
        pl.when(~end.is_in(NO_VALUE)).then(end) if end.dtype == pl.String else pl.lit(end)
        for end in ends
    ]
    return sessions(rows.with_columns(end=pl.coalesce(given)) if given else rows)


FORMAT = Headed(
    {
        "acctstarttime": "time",
        "username": "user",
        "calledstationid": "place",
        "callingstationid": "device",
        "acctstoptime": "end",
        "acctupdatetime": "end update",
        "acctsessiontime": "duration_s",
    },
    _convert,
    ["callingstationid", "acctstoptime", "acctupdatetime", "acctsessiontime"],
)
