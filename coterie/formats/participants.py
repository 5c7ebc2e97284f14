"""A list of participants: one a line, or a column under a heading."""

import re
from pathlib import Path

from coterie.errors import InputError
from coterie.formats.lists import all_rows
from coterie.formats.parsing.separators import SEPARATORS
from coterie.formats.parsing.table import word

# An id is preferred to a name.
_HEADINGS = "participant participantid participants user userid subject person id code name names"
_LONGEST_TITLE = 20
# It has a letter or a digit, and no control character or stray quote.
_NAME = re.compile(r'(?=.*[^\W_])[^\x00-\x1f"]+')


def read_participants(path: Path) -> list[str]:
    """In the file's order. A name may have spaces. Raises InputError."""
    rows, content = all_rows(path), path.read_bytes()
    if not any(separator.encode() in content for separator in (",", *SEPARATORS)):
        rows = [[" ".join(row)] for row in rows]
    for at, row in enumerate(rows[:_LONGEST_TITLE]):
        words = [word(cell) for cell in row]
        if heading := next((one for one in _HEADINGS.split() if one in words), None):
            column = words.index(heading)
            rows = [own[column : column + 1] for own in rows[at + 1 :]]
            break
    if any(len(row) > 1 for row in rows):
        raise InputError(f"{path} has several columns. Head the one to enrol `participant`.")
    if not (names := [" ".join(row[0].split()) for row in rows if row and row[0]]):
        raise InputError(f"{path} lists no participant.")
    if odd := [name for name in names if not _NAME.fullmatch(name)]:
        raise InputError(f"{path}: {odd[0]!r} does not look like a participant's id.")
    return names
