"""`coterie roster`: single rows of a running study's roster."""

import sys
from pathlib import Path
from typing import Any

import click

from coterie import outputs
from coterie_cli import options
from coterie_cli.people import ask_study

_COLUMNS = ("device", "participant", "first_day", "last_day", "carried")
_ROSTER = outputs.Kind("an exported roster", ",".join(_COLUMNS).encode() + rb"\n")
_row = options.together(click.argument("participant"), click.argument("device", required=False))
_fields = options.together(
    click.option("--from", "first_day", metavar="DATE", help="The first day that it is theirs."),
    click.option("--to", "last_day", metavar="DATE", help="The last day that it is theirs."),
    click.option(
        "--carried/--not-carried",
        default=None,
        help="It goes where they go, so their other devices' places are left out.",
    ),
)


@click.group()
def roster() -> None:
    """Add, change, end, remove and export rows of a study's roster."""


@roster.command()
@options.together(_row, _fields, options.service)
def add(participant: str, device: str | None, **rest: Any) -> None:
    """Add a participant, or a device of theirs: a beacon, an address or a login."""
    row = {"participant": participant, "device": device or participant, **_taken(rest)}
    _report("Added", ask_study("POST", "roster", {"rows": [row]}, **rest))


@roster.command()
@click.option("--new-device", metavar="DEVICE", help="Correct the device, for all its days.")
@click.option("--new-participant", metavar="ID", help="Correct whose it is, for all its days.")
@options.together(_row, _fields, options.service)
def change(
    participant: str,
    device: str | None,
    new_device: str | None,
    new_participant: str | None,
    **rest: Any,
) -> None:
    """Correct one row; `none` unsets a day. For a device that is replaced, use `end` and `add`."""
    changes = _taken(rest) | options.given({"device": new_device, "participant": new_participant})
    if not changes:
        raise click.UsageError("Give what to change, such as --to 2026-03-31.")
    body = {"participant": participant, "device": device, "changes": changes}
    _report("Changed", ask_study("PATCH", "roster", body, **rest))


@roster.command()
@click.option("--on", "last_day", metavar="DATE", help="The last day; today if not given.")
@options.together(_row, options.service)
def end(participant: str, device: str | None, last_day: str | None, **service: Any) -> None:
    """End a device's days, or all of a participant's. Their results until then stay."""
    body = {"participant": participant, "device": device, "last_day": last_day}
    answer = ask_study("POST", "roster/end", body, **service)
    _report("Ended", answer)
    if device is None:
        for id, user in ask_study("GET", "tokens", {}, **service)["tokens"].items():
            if user == answer["rows"][0]["participant"]:
                click.echo(f"Their phone can still send. Stop it with `coterie token revoke {id}`.")


@roster.command()
@options.together(_row, options.service)
def remove(participant: str, device: str | None, **service: Any) -> None:
    """Take off a row that was a mistake. Its events stay; `coterie forget` erases them."""
    body = {"participant": participant, "device": device}
    _report("Removed", ask_study("POST", "roster/remove", body, **service))


@roster.command()
@click.option("--out", type=click.Path(path_type=Path), help="A CSV file; else standard output.")
@options.service
def export(out: Path | None, **service: Any) -> None:
    """Write the roster as `--roster` reads it. A hardware address is given as its pseudonym."""
    import polars as pl

    from coterie.formats.writing import write_csv

    options.guard_outputs((out, _ROSTER))
    rows = ask_study("GET", "roster", {}, **service)["rows"]
    cells = [row | {"carried": "yes" if row.get("carried") else None} for row in rows]
    table = pl.DataFrame(cells, dict.fromkeys(_COLUMNS, pl.String))
    if out:
        with outputs.replacing(out, private=True) as file:
            write_csv(table, file)
        click.echo(f"Wrote {len(rows):,} rows to {out}.", err=True)
    else:
        write_csv(table, sys.stdout.buffer)


def _taken(given: dict[str, Any]) -> dict[str, Any]:
    """Takes a row's fields out of a command's options."""
    fields = options.given({name: given.pop(name) for name in _COLUMNS[2:]})
    return {name: None if value == "none" else value for name, value in fields.items()}


def _report(verb: str, answer: dict[str, Any]) -> None:
    for row in answer["rows"]:
        device = "their own id" if row["device"] == row["participant"] else repr(row["device"])
        days = {"from": row.get("first_day"), "to": row.get("last_day")}
        details = [f" {word} {day}" for word, day in days.items() if day]
        carried = ", carried" if row.get("carried") else ""
        click.echo(f"{verb}: {row['participant']!r} with {device}{''.join(details)}{carried}.")
    click.echo(f"Participants on the roster: {answer['effect']['participants'][1]:,}.")
