"""Commands that need no server."""

import gc
from pathlib import Path
from typing import Any

import click

from coterie import outputs
from coterie.collector import collector_paused
from coterie_cli import options, reading_options
from coterie_cli.deployment import deployment_secret
from coterie_cli.printing import print_groups, print_json
from coterie_cli.progress import working


@click.command()
@options.files
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write one self-contained HTML report.",
)
@options.settings("retain", "keep_up", "min_count")
@options.together(
    reading_options.reading, options.study, options.secret_file, options.as_json, options.config
)
def analyze(files: tuple[str, ...], report: Path | None, as_json: bool, **rest: Any) -> None:
    """Find the groups in whole traces, with no server. The window is `all` unless given."""
    options.guard_outputs((report, outputs.REPORT))
    with collector_paused():
        from coterie.loading import Loaded
        from coterie.views.areas import learned_notes
    gc.freeze()

    with working("Reading"):
        loaded = Loaded.of(files, options.given(rest), deployment_secret())
        dataset, findings = loaded.checked(loaded.study)
    with working("Grouping"):
        grouping = dataset.grouping(dataset.settings.method)
    if report:
        from coterie.export.report import report_page

        with working("Writing the report"), outputs.replacing(report) as file:
            file.write(report_page(dataset, grouping, findings).encode())
    for rule in grouping.selection:
        click.echo(f"{rule}.", err=True)
    for note in learned_notes(dataset.window):
        click.echo(note, err=True)
    (print_json if as_json else print_groups)(grouping)


@click.command()
@click.option("--users", type=click.IntRange(4, 1_000_000), default=100, show_default=True)
@click.option("--days", type=click.IntRange(1, 360), default=28, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--stable", is_flag=True, help="No team forms, splits or merges.")
@click.option(
    "--antennas",
    type=click.IntRange(1, 64),
    default=1,
    help="In each building, with ping-pong among them.",
)
@click.option(
    "--logging",
    type=click.Choice(["periodic", "changes", "use", "sessions"]),
    default="periodic",
    help="When the network logs a device's place.",
)
@click.option(
    "--laptops",
    type=click.FloatRange(0, 1),
    default=0,
    help="Share of users who leave a laptop on their desk.",
)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True)
def simulate(users: int, days: int, seed: int, stable: bool, out: Path, **network: Any) -> None:
    """Write a simulated campus's trace, with its true groups."""
    from coterie_replay.campus import Campus
    from coterie_replay.network import Network
    from coterie_replay.trace_files import write_trace

    write_trace(Campus(users, days, seed, stable=stable, network=Network(**network)), out)
    click.echo(f"Wrote a simulated trace of {users:,} users over {days} days to {out}.", err=True)
