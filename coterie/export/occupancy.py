"""A running study's occupancy as files, which name no one."""

from collections.abc import Iterable, Iterator

import polars as pl
from msgspec.structs import replace

from coterie.export.files import table_file
from coterie.export.provenance import Provenance
from coterie.results.occupancy import count_tables, flow_tables, open_slot, shown, unlisted
from coterie.results.queries import Results
from coterie.version import __version__
from coterie.views.occupancy import FORECAST, unpacked

OCCUPANCY_TABLES = ("occupancy", "flows", "occupancy-forecast")


def occupancy_tables(
    results: Results, name: str, min_count: int
) -> tuple[str, Iterable[pl.DataFrame]]:
    """The digest of a state, and one of OCCUPANCY_TABLES in parts. Raises NotReadyError."""
    digest, present, days = results.every_occupancy()
    if name == "occupancy-forecast":
        ahead = unpacked(present.forecast) if present else FORECAST.to_frame()
        return digest, [shown(ahead, min_count)]
    still_open = open_slot(int(present.time.timestamp()) if present else 0, results.study.settings)
    tables = count_tables if name == "occupancy" else flow_tables
    return digest, tables(days.items(), still_open, min_count)


def occupancy_file(
    results: Results, parts: Iterable[pl.DataFrame], suffix: str, digest: str, min_count: int
) -> Iterator[bytes]:
    """Its settings have the minimum that was applied,."""
    study = results.study
    settings = unlisted(replace(study.settings.of_results, min_count=min_count))
    return table_file(parts, suffix, Provenance(__version__, study.name, digest, settings))
