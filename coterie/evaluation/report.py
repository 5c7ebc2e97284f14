"""What an evaluation gives."""

from typing import Any

import msgspec


class Table(msgspec.Struct, frozen=True):
    title: str
    rows: list[dict[str, Any]]
    plot: tuple[str, str | None, list[str]] | None = None
    """The column along the axis, the one that tells lines apart, and those to draw.

    A table without a plot is detail, for JSON and files only.
    """


class Report(msgspec.Struct, frozen=True):
    tables: dict[str, Table]
    notes: list[str]

    def as_json(self) -> dict[str, Any]:
        return {name: table.rows for name, table in self.tables.items()} | {"notes": self.notes}
