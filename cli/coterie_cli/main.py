"""The entry point. Commands import what they need when they run, so --help is quick."""

import gc
import logging
import sys
import warnings

import click

from coterie.errors import CoterieError
from coterie.version import __version__
from coterie_cli import (
    backups,
    cluster,
    dead_letters,
    embedded,
    enrolling,
    evaluating,
    exploring,
    exporting,
    inspecting,
    lifecycle,
    offline,
    operate,
    people,
    replaying,
    rosters,
    watching,
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="coterie")
def coterie() -> None:
    """Find social groups in Bluetooth scans and cell-tower or Wi-Fi associations.

    Each option can also be a variable, such as COTERIE_TIMEZONE, or a key in a TOML file given
    with --config. Try `coterie demo`, or `coterie analyze FILE`.
    """
    if not {"-h", "--help"} & set(sys.argv):
        lifecycle.allow_interrupts()


for command in (
    embedded.demo,
    embedded.up,
    offline.analyze,
    inspecting.inspect,
    evaluating.evaluate,
    exploring.sweep,
    exploring.occupancy,
    offline.simulate,
    replaying.replay,
    cluster.stream,
    cluster.workers,
    cluster.serve,
    operate.status,
    watching.health,
    watching.refusals,
    watching.audit,
    watching.report,
    exporting.export,
    operate.study,
    backups.backup,
    backups.restore,
    dead_letters.dead_letters,
    enrolling.enrol,
    rosters.roster,
    people.tokens,
    people.forget,
):
    coterie.add_command(command)


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    click.echo(f"Warning: {message}", err=True)


def main() -> None:
    warnings.showwarning = _show_warning
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    # It logs each failed attempt to connect; the one failure that matters is raised.
    logging.getLogger("kafka").setLevel(logging.CRITICAL)
    try:
        coterie()
    except CoterieError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename or 'the system refused'}: {error.strerror}.")
    finally:
        # Or Python would search every object of every library for cycles on its way out.
        gc.freeze()
