"""Each participant's hours of data, by day and stream, as a file."""

from collections.abc import Iterator

from coterie.export.files import table_file
from coterie.export.provenance import Provenance
from coterie.upkeep.health import Health
from coterie.version import __version__


def coverage_file(health: Health, suffix: str) -> Iterator[bytes]:
    """As csv, json or parquet. A day with no data has a row too, with no hours."""
    study = health.study
    made = Provenance(__version__, study.name, health.digest, study.settings.of_results)
    return table_file(health.coverage_tables(), suffix, made)
