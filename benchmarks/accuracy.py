"""Accuracy of the methods on the public traces and the simulator, beside their peers.

Each of NAMES is a file of accuracy_rows, such as `groups`, or one of its tables, such as
`groups.labelled`. With none, it prints them all.
"""

from importlib import import_module
from pathlib import Path

import click

ROWS = Path(__file__).with_name("accuracy_rows")
SUBJECTS = sorted({file.stem for file in ROWS.glob("*.py")} - {"__init__", "printing"})


def tables(name):
    subject, _, only = name.partition(".")
    if subject not in SUBJECTS:
        raise click.UsageError(f"The subjects are {', '.join(SUBJECTS)}.")
    known = {one.__name__: one for one in import_module(f"accuracy_rows.{subject}").TABLES}
    if only and only not in known:
        raise click.UsageError(f"The tables of {subject} are {', '.join(known)}.")
    return [known[only]] if only else known.values()


@click.command(help=__doc__)
@click.argument("names", nargs=-1)
@click.option(
    "--data",
    envvar="COTERIE_DATA",
    default="../shared/data",
    type=click.Path(exists=True, path_type=Path),
)
def main(names, data):
    for table in [one for name in names or SUBJECTS for one in tables(name)]:
        table(data)


if __name__ == "__main__":
    main()
