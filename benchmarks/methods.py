"""The speed of the methods and of `analyze`, beside their peers."""

from functools import partial
from pathlib import Path

import click

from costs import HEADING
from method_rows import clustering, numbering, rosters, whole_process
from simulated_study import apart

ROWS = ("spectral", "auto", "socialdbc", "numbering", "analyze", "long-trace", "first-run")


@click.command(help=f"{__doc__} The rows are {', '.join(ROWS)}; by default all.")
@click.argument("rows", nargs=-1, type=click.Choice(ROWS))
@click.option(
    "--data",
    envvar="COTERIE_DATA",
    default="../shared/data",
    type=click.Path(exists=True, path_type=Path),
)
def main(rows, data):
    actions = {
        "spectral": clustering.spectral,
        "auto": clustering.auto,
        "socialdbc": partial(rosters.socialdbc, data),
        "numbering": numbering.numbering,
        "analyze": partial(whole_process.analyze, data),
        "long-trace": whole_process.long_trace,
        "first-run": partial(whole_process.first_run, data),
    }
    print(HEADING, flush=True)
    for row in rows or ROWS:
        apart(actions[row])


if __name__ == "__main__":
    main()
