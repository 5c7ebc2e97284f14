"""`coterie enrol`: from a list of participants to their tokens and a sheet of cards."""

from pathlib import Path
from typing import Any

import click

from coterie import outputs
from coterie.errors import InputError
from coterie_cli import options
from coterie_cli.people import ask_study
from coterie_cli.printing import print_json

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_SHEET = outputs.Kind("a sheet of cards", rb"<!doctype html>.*<title>Cards")
_NAMED = 5


@click.command()
@click.argument("file", type=_FILE, required=False)
@click.option("--participant", "named", metavar="ID", multiple=True, help="Beside any in FILE.")
@click.option("--devices", type=_FILE, help="A roster, of participants and their beacons.")
@options.option(
    "--app",
    type=click.Choice(["aware", "owntracks", "sensor-logger"]),
    required=True,
    help="The app on the phones.",
)
@options.option(
    "--address", metavar="URL", required=True, help="The service, as the phones reach it."
)
@click.option(
    "--out", type=click.Path(path_type=Path), required=True, help="A new HTML file for the cards."
)
@click.option("--again", is_flag=True, help="Also make a token for those who have one.")
@click.option("--revoke", is_flag=True, help="The same, and revoke the ones that they had.")
@options.together(options.service, options.as_json)
def enrol(
    file: Path | None,
    named: tuple[str, ...],
    devices: Path | None,
    out: Path,
    as_json: bool,
    **rest: Any,
) -> None:
    """Put participants on the roster, and write a card with a QR code and steps for each.

    FILE lists their ids, one a line or in a column `participant`. Those who have a token already
    are skipped, so the same list can be given again as it grows.
    """
    from coterie.formats.lists import read_roster
    from coterie.formats.participants import read_participants

    if not (file or named or devices):
        raise click.UsageError("Give a FILE of participants, --participant or --devices.")
    if out.is_file() and out.stat().st_size:
        raise InputError(
            f"{out} exists, and may hold the only copy of tokens. Choose another name."
        )
    options.guard_outputs((out, _SHEET))
    body = {name: rest.pop(name) for name in ("app", "address", "again", "revoke")}
    body["participants"] = [*(read_participants(file) if file else ()), *named]
    body["rows"] = read_roster(devices) if devices else []
    done = ask_study("POST", "enrolments", body, **rest)
    sheet = done.pop("sheet")
    if done["enrolled"]:
        with outputs.replacing(out, private=True) as written:
            written.write(sheet.encode())
    if as_json:
        print_json(done)
    for warning in done["warnings"]:
        click.echo(f"Warning: {warning}", err=True)
    click.echo("\n".join(_summary(done, out)), err=as_json)
    if not (done["enrolled"] or done["added_rows"]):
        raise InputError("Nobody was enrolled, and nothing was changed.")


def _summary(done: dict[str, Any], out: Path) -> list[str]:
    lines = []
    if done["added_rows"]:
        lines.append(f"Rows added to the roster: {done['added_rows']:,}.")
    if done["enrolled"]:
        lines.append(f"Cards in {out}: {len(done['enrolled']):,}. Print it, and then delete it.")
    if done["revoked"]:
        lines.append(f"Earlier tokens revoked: {done['revoked']:,}.")
    if done["skipped"]:
        lines.append(
            f"No card for those who have a token: {_some(done['skipped'])}. For a new phone, give "
            "--participant with --again, or with --revoke if the old one must stop."
        )
    if done["forgotten"]:
        lines.append(f"Left out, since they have withdrawn: {_some(done['forgotten'])}.")
    return lines


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(map(repr, names[:_NAMED])) + more
