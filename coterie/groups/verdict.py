"""Says how far a whole grouping can be trusted."""

from collections.abc import Sequence
from typing import TypedDict

from coterie.groups.records import Group
from coterie.settings import Method

STABLE = 0.75
"""The stability from which a group counts as stable."""
SURE = 0.9
"""The confidence from which a member counts as sure."""


class Verdict(TypedDict):
    """The fields of a `Grouping` that follow from its groups."""

    stability: float | None
    notice: str | None


def verdict(method: Method, groups: Sequence[Group], users: int) -> Verdict:
    """`users` is the number in the window, whether in a group or not."""
    if method == "auto" and users and not groups:
        notice = "No groups stand out from chance: people mix evenly, or there is too little data."
        return Verdict(stability=None, notice=notice)
    rated = [(len(one.members), one.stability) for one in groups if one.stability is not None]
    if not rated:
        return Verdict(stability=None, notice=None)
    stability = round(sum(size * own for size, own in rated) / sum(size for size, _ in rated), 3)
    if stability >= STABLE:
        return Verdict(stability=stability, notice=None)
    stable = sum(own >= STABLE for _, own in rated)
    return Verdict(
        stability=stability,
        notice=f"There is little stable structure: resampling the data changes the groups "
        f"(stability {stability:.2f}). Stable groups: {stable} of {len(rated)}.",
    )
