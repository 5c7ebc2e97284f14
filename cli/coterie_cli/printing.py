"""Results for the terminal."""

from collections.abc import Mapping
from typing import Any

import click
import msgspec

from coterie.analysis.results import Grouping


def print_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value), indent=2))


def print_fields(fields: Mapping[str, Any]) -> None:
    width = max(map(len, fields))
    for name, value in fields.items():
        text = f"{value:,}" if isinstance(value, int) else "-" if value is None else value
        click.echo(f"{name:<{width}}  {text}")


def print_groups(grouping: Grouping) -> None:
    period = f"{grouping.first_day} to {grouping.last_day}"
    click.echo(f"{len(grouping.groups)} groups by {grouping.method}, {period}")
    for group in grouping.groups:
        click.echo(f"{group.id} ({len(group.members)}): {_plain(group.members)}")
        if meetings := group.meetings:
            click.echo(f"  at {_plain(meetings.places)}: {', '.join(meetings.times)}")
    if grouping.noise:
        click.echo(f"noise ({len(grouping.noise)}): {_plain(grouping.noise)}")


def _plain(ids: list[str]) -> str:
    """An id must not be able to send the terminal a control sequence."""
    return ", ".join(text if text.isprintable() else repr(text) for text in ids)
