"""The occupancy and sweep commands, which need no server."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from coterie import outputs
from coterie_cli import options, reading_options
from coterie_cli.deployment import deployment_secret
from coterie_cli.evaluating import plot_option, show_report
from coterie_cli.progress import working

if TYPE_CHECKING:
    from coterie.trace import Trace

_reading = options.together(
    reading_options.reading, options.study, options.secret_file, options.config
)


@click.command()
@options.files
@click.option(
    "--table",
    type=click.Choice(["people", "flows", "forecast"]),
    default="people",
    show_default=True,
    help="People by area and slot, each day's flows between areas, or the next slots' forecast.",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .csv, .json or .parquet file. Without it, CSV is printed.",
)
@options.settings("retain", "keep_up", "context", "method", "k")
@_reading
def occupancy(files: tuple[str, ...], table: str, out: Path | None, **rest: Any) -> None:
    """Count the people in each area of whole traces. Counts under --min-count are withheld."""
    options.guard_outputs((out, outputs.TABLE))
    from coterie.formats.writing import write_csv

    trace = _read(files, rest)
    ask = {"people": trace.occupancy, "flows": trace.flows, "forecast": trace.occupancy_forecast}
    with working("Counting"):
        found = ask[table]()
    warned = set(map(str, trace.findings))
    click.echo(" ".join(note for note in found.notes if note not in warned), err=True)
    if out:
        found.save(out)
    else:
        write_csv(found.to_polars(), click.get_binary_stream("stdout"))


@click.command()
@options.files
@click.option("--windows", metavar="LIST", help="As 1,7,all. By default those that the trace has.")
@click.option("--intervals", metavar="LIST", help="As 15m,1h. By default from 5m to 2h.")
@click.option("--min-rssis", metavar="LIST", help="As none,-80. By default the trace's quartiles.")
@plot_option
@options.settings("retain", "keep_up", "min_count")
@options.as_json
@_reading
def sweep(
    files: tuple[str, ...],
    windows: str | None,
    intervals: str | None,
    min_rssis: str | None,
    plot: Path | None,
    as_json: bool,
    **rest: Any,
) -> None:
    """Show how much the groups depend on the window, the interval and the minimum RSSI."""
    options.guard_outputs((plot, outputs.PLOT))
    from tqdm import tqdm

    from coterie.evaluation.sweep import sweep as swept
    from coterie.loading import Loaded

    with working("Reading"):
        loaded = Loaded.of(files, options.given(rest), deployment_secret())
    report = swept(
        loaded.checked(loaded.study)[0],
        lambda change: loaded.dataset(loaded.study_with(change)),
        {"window": windows, "interval": intervals, "min_rssi": min_rssis},
        partial(tqdm, unit=" runs", disable=None, leave=False),
    )
    show_report(report, plot, as_json)


def _read(files: tuple[str, ...], given: dict[str, Any]) -> "Trace":
    from coterie.loading import Loaded
    from coterie.trace import Trace

    with working("Reading"):
        return Trace(Loaded.of(files, options.given(given), deployment_secret()))
