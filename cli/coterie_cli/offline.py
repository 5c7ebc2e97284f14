"""Commands that need no server."""

from pathlib import Path
from typing import Any

import click
import msgspec

import coterie
from coterie_cli import options
from coterie_cli.deployment import deployment_secret
from coterie_cli.printing import print_fields, print_groups, print_json, print_table
from coterie_cli.progress import working

_USERS_SHOWN = 20


@click.command()
@options.files
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write one self-contained HTML report.",
)
@options.settings("retain")
@options.together(
    options.reading, options.study, options.secret_file, options.as_json, options.config
)
def analyze(files: tuple[str, ...], report: Path | None, as_json: bool, **rest: Any) -> None:
    """Find the groups in whole traces, with no server. The window is `all` unless given."""
    from coterie.api import load

    with working("Reading"):
        subject = load(files, options.given(rest), deployment_secret())
    with working("Grouping"):
        grouping = subject.grouping(subject.settings.method)
    if report:
        from coterie_dashboard import page

        with working("Writing the report"):
            report.write_text(page.report(subject, grouping), encoding="utf-8")
    for rule in grouping.selection:
        click.echo(f"{rule}.", err=True)
    (print_json if as_json else print_groups)(grouping)


@click.command()
@options.files
@options.option("--timezone", help="Time zone of times that have no offset.")
@options.together(
    options.reading, options.study, options.secret_file, options.as_json, options.config
)
def inspect(files: tuple[str, ...], as_json: bool, **rest: Any) -> None:
    """Say what traces hold. That includes the rejected rows, and each user's coverage."""
    with working("Reading"):
        inspection = coterie.inspect(*files, secret=deployment_secret(), **options.given(rest))
    if as_json:
        print_json(inspection)
        return
    fields = msgspec.structs.asdict(inspection)
    bad_rows, coverage = fields.pop("bad_rows"), fields.pop("coverage")
    print_fields(fields)
    for row in bad_rows:
        click.echo(f"  {row}")
    shown = [msgspec.to_builtins(user) for user in coverage[:_USERS_SHOWN]]
    rest_of_them = "; --json has the rest" * (len(coverage) > len(shown))
    print_table(f"Users, the least covered first{rest_of_them}", shown)


@click.command()
@click.option("--users", type=click.IntRange(4, 1_000_000), default=100, show_default=True)
@click.option("--days", type=click.IntRange(1, 360), default=28, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--stable", is_flag=True, help="No team forms, splits or merges.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True)
def simulate(users: int, days: int, seed: int, stable: bool, out: Path) -> None:
    """Write a simulated campus's trace, with its true groups."""
    from coterie_replay.campus import Campus
    from coterie_replay.trace_files import write_trace

    write_trace(Campus(users, days, seed, stable=stable), out)
    click.echo(f"Wrote a simulated trace of {users:,} users over {days} days to {out}.", err=True)
