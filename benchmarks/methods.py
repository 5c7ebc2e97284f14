"""The speed of the methods and of the workers' reruns, beside their peers."""

from functools import partial
from pathlib import Path

import click

from costs import HEADING
from method_rows import bayes, clustering, rerun, rosters, whole_process
from simulated_study import apart

ROWS = ("spectral", "auto", "socialdbc", "bayes", "analyze", "rerun")


@click.command(help=f"{__doc__} The rows are {', '.join(ROWS)}; by default all.")
@click.argument("rows", nargs=-1, type=click.Choice(ROWS))
@click.option(
    "--data",
    envvar="COTERIE_DATA",
    default="../shared/data",
    type=click.Path(exists=True, path_type=Path),
)
@click.option("--users", default=10_000, help="Of the rerun.")
def main(rows, data, users):
    actions = {
        "spectral": clustering.spectral,
        "auto": clustering.auto,
        "socialdbc": partial(rosters.socialdbc, data),
        "bayes": partial(bayes.bayes, data),
        "analyze": partial(whole_process.analyze, data),
        "rerun": partial(rerun.rerun, users),
    }
    print(HEADING, flush=True)
    for row in rows or ROWS:
        apart(actions[row])


if __name__ == "__main__":
    main()
