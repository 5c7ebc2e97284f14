"""How many users go from each group to each other, from one chosen day to the next."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Self

import polars as pl

from coterie.errors import InputError
from coterie.groups.records import NOISE

# A flow of this share of a group makes the other group part of its story.
_RELATED = 0.25


@dataclass(frozen=True)
class Flows:
    days: list[date]
    provisional: bool
    """Whether the last of the days is."""
    sizes: dict[tuple[int, str], int]
    """By column and group."""
    links: list[tuple[int, str, str, float]]
    """A column, a group in it, a group in the next column, and how many go between them."""
    order: list[str]
    """The groups that are shown, from top to bottom."""
    hidden: int
    overlapping: bool

    @classmethod
    def of(cls, memberships: pl.DataFrame, days: list[date], largest: int | None) -> Self:
        check_largest(largest)
        column = pl.col("day").replace_strict(days, range(len(days)), return_dtype=pl.Int64)
        rows = memberships.select(pl.col("group").fill_null(NOISE), "user", column=column)
        counts = rows.group_by("column", "group").len().sort("column", "group")
        sizes = {(at, group): size for at, group, size in counts.iter_rows()}
        links = _links(rows, len(days)).rows()
        chosen = _chosen(sizes, links, largest)
        groups = {group for _, group in sizes}
        # Beside a few of many groups, all those in none would fill the figure.
        shown = set(chosen) | (groups & {NOISE} if groups <= {*chosen, NOISE} else set())
        links = [link for link in links if shown.issuperset(link[1:3])]
        return cls(
            days,
            memberships["provisional"].any(),
            {key: size for key, size in sizes.items() if key[1] in shown},
            links,
            _ordered(chosen, links) + [NOISE] * (NOISE in shown),
            len(groups - shown - {NOISE}),
            rows.select("column", "user").is_duplicated().any(),
        )


def check_largest(largest: int | None) -> None:
    if largest is not None and largest < 1:
        raise InputError("largest is a number of groups from 1 up, or None for all.")


def _links(rows: pl.DataFrame, columns: int) -> pl.DataFrame:
    """One who leaves or joins several groups at once is shared among the routes between them."""
    keys = ["column", "user"]
    before = rows.filter(pl.col("column") < columns - 1)
    after = rows.with_columns(pl.col("column") - 1)
    stay = before.join(after, on=[*keys, "group"], how="semi")
    left, joined = (
        side.join(stay, on=[*keys, "group"], how="anti").with_columns(many=pl.len().over(keys))
        for side in (before, after)
    )
    moves = left.join(joined, on=keys).select(
        "column", "group", target="group_right", users=1 / pl.max_horizontal("many", "many_right")
    )
    routes = pl.concat([stay.select("column", "group", target="group", users=1.0), moves])
    return routes.group_by("column", "group", "target").agg(pl.sum("users")).sort(pl.all())


def _chosen(
    sizes: dict[tuple[int, str], int], links: list[tuple[int, str, str, float]], most: int | None
) -> list[str]:
    """The largest groups, each with those it came from or went to, while no column is full."""
    peak, columns, related = Counter[str](), defaultdict(list), defaultdict(list)
    for (column, group), size in sizes.items():
        if group != NOISE:
            peak[group] = max(peak[group], size)
            columns[group].append(column)
    for _, source, target, users in links:
        for one, other in ((source, target), (target, source)):
            if other not in (one, NOISE) and users >= _RELATED * peak[one]:
                related[one].append(other)
    chosen, filled = dict[str, None](), Counter[int]()
    for large, _ in peak.most_common():
        for group in (large, *related[large]):
            if group not in chosen and (
                not most or all(filled[at] < most for at in columns[group])
            ):
                chosen[group] = None
                filled.update(columns[group])
            if large not in chosen:
                break
    return list(chosen)


def _ordered(groups: list[str], links: list[tuple[int, str, str, float]]) -> list[str]:
    """Chains groups that exchange most users, so that the wide ribbons are short."""
    exchanged: dict[tuple[str, str], float] = defaultdict(float)
    for _, source, target, users in links:
        if source != target and NOISE not in (source, target):
            exchanged[min(source, target), max(source, target)] += users
    chains = {group: [group] for group in groups}
    for one, other in sorted(exchanged, key=lambda pair: -exchanged[pair]):
        upper, lower = chains[one], chains[other]
        if upper is not lower:
            upper = upper if 2 * upper.index(one) >= len(upper) - 1 else upper[::-1]
            lower = lower if 2 * lower.index(other) <= len(lower) - 1 else lower[::-1]
            chains |= dict.fromkeys(joined := upper + lower, joined)
    return list(dict.fromkeys(member for group in groups for member in chains[group]))
