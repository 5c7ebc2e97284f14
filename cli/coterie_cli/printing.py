"""Results for the terminal."""

from collections.abc import Mapping
from typing import Any

import click
import msgspec

from coterie.groups.records import Group, Grouping
from coterie.groups.verdict import STABLE, SURE


def print_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value), indent=2))


def print_fields(fields: Mapping[str, Any]) -> None:
    width = max(map(len, fields), default=0)
    for name, value in fields.items():
        text = f"{value:,}" if isinstance(value, int) else _cell(value)
        click.echo(f"{name:<{width}}  {text}")


def print_table(title: str, rows: list[dict[str, Any]]) -> None:
    cells = [{name: _cell(value) for name, value in row.items()} for row in rows]
    widths = {name: max(len(name), *(len(row[name]) for row in cells)) for name in rows[0]}
    click.echo(f"\n{title}")
    for row in [{name: name for name in widths}, *cells]:
        click.echo("  ".join(row[name].ljust(width) for name, width in widths.items()).rstrip())


def print_groups(grouping: Grouping) -> None:
    period = f"{grouping.first_day} to {grouping.last_day}"
    stability = "" if grouping.stability is None else f", stability {grouping.stability:.2f}"
    click.echo(f"{len(grouping.groups)} groups by {grouping.method}, {period}{stability}")
    if grouping.notice:
        click.echo(grouping.notice)
    for group in grouping.groups:
        click.echo(f"{group.id} ({len(group.members)}): {_plain(group.members)}")
        _print_doubt(group)
        for part in group.subgroups:
            click.echo(f"  subgroup ({len(part)}): {_plain(part)}")
        if meetings := group.meetings:
            where = f"{_plain([meetings.activity])} at {_plain(meetings.places)}"
            click.echo(f"  {where}: {', '.join(meetings.times)}")
    for together in grouping.wider_groups:
        click.echo(f"wider group: {', '.join(group.id for group in together)}")
    if grouping.noise:
        click.echo(f"noise ({len(grouping.noise)}): {_plain(grouping.noise)}")


def _print_doubt(group: Group) -> None:
    if group.stability is None or group.confidence is None:
        return
    members = zip(group.members, group.confidence, strict=True)
    unsure = [name for name, own in members if own < SURE]
    if unsure or group.stability < STABLE:
        who = "all" if len(unsure) == len(group.members) else _plain(unsure) or "none"
        click.echo(f"  stability {group.stability:.2f}; under {SURE:.0%} sure: {who}")


def _cell(value: object) -> str:
    if isinstance(value, float):
        return format(value, ".1e" if 1e-9 < value < 0.001 else ",.1f" if value > 10 else "z.3f")
    return "-" if value is None else _plain([str(value)])


def _plain(ids: list[str]) -> str:
    """An id must not be able to send the terminal a control sequence."""
    return ", ".join(text if text.isprintable() else repr(text) for text in ids)
