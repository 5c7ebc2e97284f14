"""Rows among the visits that tell how a device logs, from which a window learns its silences.

They exist only where the study sets no maximum silence. Each depends on one association and the
next alone, so the fold keeps them as it does visits. No place's id starts with a space.
"""

import polars as pl

MARKER = " "
LAPSED = MARKER + ">"
"""Before a place's id: a stay there ran out in silence, `amount` seconds into the slot."""
NOWHERE = MARKER + "-"
"""The device said that it had no place, `amount` seconds before the slot's end."""
SESSION = MARKER + "="
"""A session began that outlasts the usual silence, and is `amount` seconds long."""


def without_markers(visits: pl.DataFrame) -> pl.DataFrame:
    return visits.filter(~visits["place"].str.starts_with(MARKER))
