"""Small tables that go with a trace: users, labels, and places with their activities."""

import unicodedata
from pathlib import Path

from coterie.errors import InputError
from coterie.formats.delimited import BLANKS, SEPARATORS, fields, trimmed, word

_HEADINGS = {"user", "userid", "id", "participant", "place", "placeid", "location"}


def list_rows(path: Path) -> list[list[str]]:
    """The rows that have something, below any title and header."""
    try:
        text = unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path}: it is not UTF-8 text; save it as CSV UTF-8.") from None
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
    # Spaces part the columns only where nothing else does, since names may have them.
    counts = {one: sum(one in line for line in lines) for one in SEPARATORS if one != BLANKS}
    separator = (
        max(counts, key=counts.__getitem__) if 2 * max(counts.values()) >= len(lines) else BLANKS
    )
    rows = [row for line in lines if (row := trimmed(fields(line, separator)))]
    header = next((at for at, row in enumerate(rows[:20]) if word(row[0]) in _HEADINGS), -1)
    return rows[header + 1 :]


def read_places(path: Path) -> dict[str, str]:
    rows = list_rows(path)
    if short := [row for row in rows if len(row) < 2]:
        raise InputError(f"{path}: {short[0][0]!r} has no activity; rows are place,activity.")
    return {place: activity.lower() for place, activity, *_ in rows}
