"""The export command."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import click

from coterie import outputs
from coterie_cli import options
from coterie_cli.progress import working


@click.command()
@click.argument(
    "what",
    type=click.Choice(
        [
            *("events", "groups", "memberships", "changes", "similarities", "predictions", "graph"),
            *("areas", "occupancy", "flows", "occupancy-forecast", "coverage"),
        ]
    ),
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A table's format is by its name: .csv, .json or .parquet.",
)
@options.option("--method", help="A method that the workers keep, if not the study's own.")
@click.option("--noise", is_flag=True, help="Also list those in no group, with an empty group.")
@options.service
def export(
    what: str, out: Path | None, noise: bool, url: str, token: str | None, **params: str | None
) -> None:
    """Export a study's events or results. Events are JSON Lines, and the graph is GraphML.

    If the workers have yet to make what is asked for, it waits for them.
    """
    from coterie_transport.client import Client

    usual = {"events": ".jsonl", "graph": ".graphml"}.get(what)
    if usual and out and out.suffix != usual:
        raise click.BadParameter(f"the name must end in {usual}", param_hint="--out")
    file = what + (usual or (out.suffix.lower() if out else ".csv"))
    kind = {"events": outputs.EVENTS, "graph": outputs.GRAPH}.get(what, outputs.TABLE)
    options.guard_outputs((out, kind))
    # A failed export leaves no half of a file, on standard output either.
    with closing(Client(url, token)) as client, tempfile.TemporaryFile() as whole:
        with working("Exporting"):
            asked = options.given(params) | ({"noise": "true"} if noise else {})
            up_to_date = client.download(file, asked, whole)
        whole.seek(0)
        with outputs.replacing(out) if out else click.open_file("-", "wb") as target:
            shutil.copyfileobj(whole, target)
    if not up_to_date:
        click.echo("These results are older than the study's latest events or settings.", err=True)
