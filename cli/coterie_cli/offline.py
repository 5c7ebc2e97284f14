"""Commands that need no server."""

from pathlib import Path
from typing import Any

import click
import msgspec

import coterie
from coterie_cli import options
from coterie_cli.printing import print_fields, print_groups, print_json


@click.command()
@options.files
@options.settings()
@options.together(
    options.reading, options.study, options.secret_file, options.as_json, options.config
)
def analyze(files: tuple[Path, ...], secret_file: Path | None, as_json: bool, **rest: Any) -> None:
    """Find the groups in whole traces, with no server. The window is `all` unless given."""
    from coterie_cli.secret import deployment_secret

    grouping = coterie.analyze(*files, secret=deployment_secret(secret_file), **options.given(rest))
    for rule in grouping.selection:
        click.echo(f"{rule}.", err=True)
    (print_json if as_json else print_groups)(grouping)


@click.command()
@options.files
@options.option("--timezone", help="Time zone of times that have no offset.")
@options.together(options.reading, options.study, options.as_json, options.config)
def inspect(files: tuple[Path, ...], as_json: bool, **rest: Any) -> None:
    """Say what is read from traces, and which rows are rejected."""
    inspection = coterie.inspect(*files, **options.given(rest))
    if as_json:
        print_json(inspection)
        return
    fields = msgspec.structs.asdict(inspection)
    bad_rows = fields.pop("bad_rows")
    print_fields(fields)
    for row in bad_rows:
        click.echo(f"  {row}")


@click.command()
@click.option("--users", type=click.IntRange(4, 1_000_000), default=100, show_default=True)
@click.option("--days", type=click.IntRange(1, 360), default=28, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--stable", is_flag=True, help="No team forms, splits or merges.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True)
def simulate(users: int, days: int, seed: int, stable: bool, out: Path) -> None:
    """Write a simulated campus's trace, and its true groups, to a folder."""
    from coterie_replay.campus import Campus
    from coterie_replay.trace_files import write_trace

    write_trace(Campus(users, days, seed, stable=stable), out)
    click.echo(f"Wrote a simulated trace of {users:,} users over {days} days to {out}.", err=True)
