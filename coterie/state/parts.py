"""Divides any amount of facts by user, into parts that are small enough to work on whole."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import numpy as np
import polars as pl

from coterie.state.facts import Facts, in_shards
from coterie.state.layers import ASSOCIATIONS, SIGHTINGS
from coterie.state.spill import Kept, Spill, fetched

PART_ROWS = 150_000
"""So many fit the processor's cache, and are still worth each step's fixed cost."""
_SHARDS, _PARTS_A_RUN = 64, 3


def by_user(facts: Iterable[Facts]) -> tuple[pl.DataFrame, Iterator[Facts]]:
    """The table of users, and parts that each hold all the facts of some of them."""
    spill, users, sizes = Spill(), Facts().users, np.zeros(_SHARDS, int)
    shards: list[tuple[list[Kept], list[Kept]]] = [([], []) for _ in range(_SHARDS)]
    waiting: list[Facts] = []
    for some in chain(facts, [None]):
        waiting += [some] if some else []
        held = sum(one.sightings.height + one.associations.height for one in waiting)
        if some and held < _PARTS_A_RUN * PART_ROWS:
            continue
        run, waiting = Facts.joined([Facts(users=users), *waiting]), []
        users = run.users
        if not some and not sizes.any() and held <= PART_ROWS:
            return users, iter([run])
        for kind, table in enumerate((run.sightings, run.associations)):
            rows, edges = in_shards(table, _SHARDS)
            sizes += np.diff(edges)
            for shard, (start, stop) in zip(shards, pairwise(edges), strict=True):
                if start < stop:
                    shard[kind].append(spill.keep(rows.slice(start, stop - start)))
        del run, table, rows

    def part(first: int, stop: int) -> Facts:
        sightings, associations = (
            pl.concat(
                [layer.empty(), *(fetched(one) for own in shards[first:stop] for one in own[at])]
            )
            for at, layer in enumerate((SIGHTINGS, ASSOCIATIONS))
        )
        return Facts(sightings, associations)

    firsts = np.unique((sizes.cumsum() - sizes) // PART_ROWS, return_index=True)[1].tolist()
    return users, (part(*edges) for edges in pairwise([*firsts, _SHARDS]))
