"""Writes records as JSON events, one a line.

Each distinct id, time and strength is spelled once, and the lines are those texts strung together.
"""

from collections.abc import Callable

import numpy as np
import polars as pl

from coterie import limits
from coterie.coding import Codes, coded, starts_of_runs
from coterie.events.model import NO_END, NO_RSSI

Naming = Callable[[pl.Series], pl.Series]
"""From the distinct values of a column of users or peers to their ids, or null for no one."""
_Part = tuple[pl.Series, Codes]
"""Some texts, and which of them each row has."""
_STRENGTHS = np.arange(NO_RSSI, 128)


def to_json_lines(records: pl.DataFrame) -> bytes:
    """Events that read back to the same records: the scans, and then the associations."""
    scans = records["scan"]
    return scan_lines(records.filter(scans)) + association_lines(records.filter(~scans))


def scan_lines(rows: pl.DataFrame, named: Naming = pl.Series.clone) -> bytes:
    """From `time`, `user`, `peer` and `rssi`. Adjacent rows of one user and time are one scan."""
    (users, user), (peers, peer), (times, time) = (coded(rows[c]) for c in ("user", "peer", "time"))
    peers = named(peers)
    is_empty = peers.is_null().to_numpy()[peer]
    # An empty scan stays an event of its own beside a full one of the same second.
    opens = starts_of_runs(user, time, is_empty) | is_empty
    row = np.arange(len(opens))
    opens |= (row - np.maximum.accumulate(row * opens)) % limits.DEVICES_IN_A_SCAN == 0
    strengths = [f',"rssi":{"null" if own == NO_RSSI else own}}}' for own in _STRENGTHS]
    endings = [text + "," for text in strengths]
    endings += [text + '],"type":"scan"}\n' for text in (*strengths, "")]
    strength = np.where(is_empty, len(strengths), rows["rssi"].to_numpy().astype(int) - NO_RSSI)
    parts = [
        ('{"user":' + _json(named(users)), user),
        (',"time":' + _json(times) + ',"seen":[', time),
        ('{"id":' + _json(peers), peer),
        (pl.Series(endings), strength + len(strengths) * np.roll(opens, -1)),
    ]
    return _strung(parts, np.column_stack([opens, opens, ~is_empty, np.ones_like(opens)]))


def association_lines(rows: pl.DataFrame, named: Naming = pl.Series.clone) -> bytes:
    """From `time`, `user`, `place` and `end`."""
    (users, user), (times, time), (places, place), (ends, end) = (
        coded(rows[name]) for name in ("user", "time", "place", "end")
    )
    parts = [
        ('{"user":' + _json(named(users)), user),
        (',"time":' + _json(times), time),
        (',"place":' + _json(places), place),
        (',"end":' + _json(ends.replace(NO_END, None)) + ',"type":"association"}\n', end),
    ]
    return _strung(parts)


def _json(values: pl.Series) -> pl.Series:
    objects = values.alias("v").to_frame().to_struct().struct.json_encode()
    return objects.str.strip_prefix('{"v":').str.strip_suffix("}")


def _strung(parts: list[_Part], wanted: np.typing.NDArray[np.bool_] | None = None) -> bytes:
    """Each row's texts in turn. `wanted` has a column for each part."""
    picks, first = np.empty((len(parts[0][1]), len(parts)), np.uint32), 0
    for column, (texts, codes) in enumerate(parts):
        picks[:, column] = codes + first
        first += len(texts)
    every = pl.concat([texts for texts, _ in parts], rechunk=True)
    chosen = every.gather(pl.Series(picks.ravel() if wanted is None else picks[wanted]))
    lines: bytes = chosen.str.join("").cast(pl.Binary).item()
    return lines
