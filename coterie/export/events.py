"""A study's stored events as JSON Lines, which read back to the same digest."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from operator import call
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

from coterie import limits
from coterie.durations import DAY
from coterie.events.json_lines import association_lines, scan_lines
from coterie.export.provenance import Heading, Provenance
from coterie.formats.unpacking import DAMAGE, streams_in
from coterie.ids import NOBODY, key_text
from coterie.lookahead import mapped_ahead
from coterie.state.layers import ASSOCIATIONS, SIGHTINGS
from coterie.state.stored import StoredState
from coterie.version import __version__

_USER_DAYS_AT_ONCE, _ROWS_AT_ONCE = 6_000, 100_000


def event_lines(state: StoredState) -> Iterator[bytes]:
    """A device that never reported has no name in the store, so it is written as its key."""
    study = state.study
    made = Provenance(__version__, study.name, state.digest, study.settings, study.roster)
    yield msgspec.json.encode(Heading(made)) + b"\n"
    names: dict[int, str | None] = {NOBODY: None}

    def named(keys: pl.Series) -> pl.Series:
        texts = [names[key] if key in names else key_text(key) for key in keys.to_list()]
        return pl.Series(texts, dtype=pl.String)

    def pieces() -> Iterator[Callable[[], bytes]]:
        span = -(-DAY // (1 + state.users.height // _USER_DAYS_AT_ONCE))
        for day in sorted({*state.hashes[SIGHTINGS.name], *state.hashes[ASSOCIATIONS.name]}):
            for layer, lines in ((SIGHTINGS, scan_lines), (ASSOCIATIONS, association_lines)):
                for start in range(day * DAY, (day + 1) * DAY, span):
                    rows = state.kept_rows(layer, start, min(start + span, (day + 1) * DAY))
                    # After the rows, so that whoever has just sent their first is named.
                    names.update(state.reporters().select("user", "name").iter_rows())
                    yield from (partial(lines, own, named) for own in _whole_seconds(rows))

    yield from mapped_ahead(call, pieces(), threads=2)


def _whole_seconds(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """In slices that part no scan."""
    times = rows["time"].to_numpy()
    edges = np.unique([*np.searchsorted(times, times[::_ROWS_AT_ONCE]), len(times)]).tolist()
    return (rows[start:stop] for start, stop in pairwise(edges))


def provenance_of(trace: object) -> Provenance | None:
    """Of a file that `event_lines` wrote."""
    if (
        not isinstance(trace, str | Path)
        or ".jsonl" not in Path(trace).suffixes
        or not Path(trace).is_file()
    ):
        return None
    try:
        for _, stream in streams_in(Path(trace)):
            return msgspec.json.decode(stream.readline(limits.REQUEST_BYTES), type=Heading).coterie
    # Reading it as events will say what is wrong with it.
    except (ValueError, RecursionError, *DAMAGE):
        pass
    return None
