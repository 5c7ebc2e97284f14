"""Small tables that go with a trace: users, labels, a roster, and a map of places."""

import re
import unicodedata
from pathlib import Path

import polars as pl

from coterie.errors import InputError
from coterie.events.times import TimeReader
from coterie.formats.findings import quoted
from coterie.formats.parsing.separators import BLANKS, SEPARATORS, fields
from coterie.formats.parsing.table import Row, trimmed, word
from coterie.formats.parsing.text import decoded

_HEADINGS = {"user", "userid", "id", "participant", "place", "placeid", "location"}


_ROSTER = {
    "device": "device deviceid mac macaddress macaddr address btaddress badge phone",
    "participant": "participant participantid user userid person subject",
    "first_day": "from firstday start startdate since",
    "last_day": "to lastday end enddate until",
    "carried": "carried primary",
}
_PLACES = {
    "place": "place placeid location id user userid participant ap accesspoint bssid tower cell",
    "area": "area building",
    "activity": "activity",
}
_YES, _NO = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0", "")
_LONGEST_TITLE = 20


def list_rows(path: Path) -> list[list[str]]:
    """The rows that have something, below any title and header."""
    rows = all_rows(path)
    headers = (at for at, row in enumerate(rows[:_LONGEST_TITLE]) if word(row[0]) in _HEADINGS)
    return rows[next(headers, -1) + 1 :]


def all_rows(path: Path) -> list[list[str]]:
    try:
        text = unicodedata.normalize("NFC", decoded(path.read_bytes()).removeprefix("\ufeff"))
    except InputError as error:
        raise InputError(f"{path}: {error}.") from None
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
    # An exported table says in one cell what made it, which may be too long to be read as a cell.
    lines[1:2] = [re.sub(r',"\{"".*\}"$', "", line) for line in lines[1:2]]
    # Spaces part the columns only where nothing else does, since names may have them.
    counts = {one: sum(one in line for line in lines) for one in (",", *SEPARATORS)}
    separator = (
        max(counts, key=counts.__getitem__) if 2 * max(counts.values()) >= len(lines) else BLANKS
    )
    return [row for line in lines if (row := trimmed(fields(line, separator)))]


def read_users(path: Path) -> list[str]:
    return sorted({row[0] for row in list_rows(path)})


def read_places(path: Path) -> dict[str, str | dict[str, str]]:
    """The setting `places`, from rows of place,activity or a table with an area or building too."""
    rows, places = all_rows(path), dict[str, str | dict[str, str]]()
    for at, row in enumerate(rows[:_LONGEST_TITLE]):
        if columns := _columns_of_places([word(cell) for cell in row], is_first=at == 0):
            rows = rows[at + 1 :]
            break
    else:
        rows, columns = list_rows(path), {"place": 0, "activity": 1}
    for row in rows:
        cells = {name: Row.of(0, row).cell(at) for name, at in columns.items()}
        # An export guards what a spreadsheet would take for a formula.
        said = {name: re.sub(r"^'(?=[-+=@])", "", cell) for name, cell in cells.items() if cell}
        place, activity = said.pop("place", ""), said.get("activity", "").lower()
        if place and not said and "area" not in columns:
            raise InputError(f"{path}: {quoted([place])} has no activity; rows are place,activity.")
        if said and not place:
            raise InputError(f"{path}: the row {quoted(row)} names no place.")
        own = said | ({"activity": activity} if activity else {}) if "area" in said else activity
        former = places.get(place)
        if isinstance(former, dict) and former["area"] != said.get("area", former["area"]):
            areas = quoted([former["area"], said["area"]])
            raise InputError(f"{path}: {quoted([place])} is in two areas, {areas}. Give it one.")
        if own:
            places[place] = own
    return places


def _columns_of_places(words: list[str], is_first: bool) -> dict[str, int]:
    """Where a header has the place, and the area or the activity. Empty for any other row."""
    found = {
        field: words.index(name)
        for field, names in _PLACES.items()
        for name in reversed(names.split())
        if name in words
    }
    if "place" not in found and is_first and len(words) > 1 and found.get("area", 0) > 0:
        found["place"] = 0
    return found if "place" in found and len({*found.values()}) > 1 else {}


def read_roster(path: Path) -> list[dict[str, str | bool]]:
    """Rows of device,participant[,from,to]; under a header, in any order and with `carried`."""
    rows, columns = all_rows(path), list(_ROSTER)[:4]
    for at, row in enumerate(rows[:_LONGEST_TITLE]):
        named = [
            next((f for f, names in _ROSTER.items() if word(cell) in names.split()), "")
            for cell in row
        ]
        if "device" in named and "participant" in named:
            rows, columns = rows[at + 1 :], named
            break
    else:
        if rows and word(rows[0][0]) in " ".join(_ROSTER.values()).split():
            raise InputError(f"{path}: a roster's header names a device and a participant.")
    cells = pl.DataFrame(
        [{f: cell for f, cell in zip(columns, row, strict=False) if f} for row in rows],
        dict.fromkeys(_ROSTER, pl.String),
    )
    days = {field: _days(cells[field], path) for field in ("first_day", "last_day")}
    # Someone who has no device yet is enrolled under their own id.
    device = pl.when(pl.col("device") != "").then("device").otherwise("participant")
    carried = cells["carried"].fill_null("").str.to_lowercase()
    if len(bad := cells["carried"].filter(~carried.is_in([*_YES, *_NO]))):
        raise InputError(f"{path}: write yes or no for carried, not {quoted(bad[:1])}.")
    cells = cells.with_columns(device, carried.is_in(_YES), **days)
    return [{f: v for f, v in row.items() if v} for row in cells.to_dicts()]


def _days(texts: pl.Series, path: Path) -> pl.Series:
    given = texts.replace("", None)
    timed = pl.select(
        pl.when(given.str.contains(":")).then(given).otherwise(given + " 00:00")
    ).to_series()
    try:
        seconds = TimeReader().seconds(timed)
    except InputError:
        seconds = given.clear(len(given))
    if len(bad := given.filter(seconds.is_null()).drop_nulls()):
        raise InputError(
            f"{path}: write the day {quoted(bad[:1])} with its year first, as 2026-03-02."
        )
    return pl.select(pl.from_epoch(pl.lit(seconds.cast(pl.Int64))).dt.to_string("%F")).to_series()
