"""A study's state worked out in one go from a whole trace, with no store.

As in a store, users are dealt with a part at a time. The rows of a large trace wait in a temporary
file, so memory holds only what windows make of the counts and visits.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import IO, NamedTuple, Self

import polars as pl

from coterie.lookahead import mapped_ahead
from coterie.registry.study import Study
from coterie.state import derive
from coterie.state.digest import DayHashes, combined, day_hashes
from coterie.state.facts import Facts
from coterie.state.layers import ASSOCIATIONS, COUNTS, LAYERS, SIGHTINGS, VISITS, Layer
from coterie.state.merging import merge
from coterie.state.parts import by_user
from coterie.state.roster import Roster
from coterie.state.spill import Kept, Spill, fetched
from coterie.state.view import StateView, between

BLOCK_ROWS = 32_768


class _Block(NamedTuple):
    """Some rows in order of time, from `first` to `last`."""

    first: int
    last: int
    rows: Kept


class _Table(NamedTuple):
    """One part's rows of one layer."""

    hashes: DayHashes
    blocks: list[_Block]

    @classmethod
    def of(cls, rows: pl.DataFrame, spill: Spill) -> Self:
        slices = rows.iter_slices(BLOCK_ROWS)
        blocks = [_Block(own["time"][0], own["time"][-1], spill.keep(own)) for own in slices]
        return cls(day_hashes(rows), blocks)

    def whole(self, layer: Layer) -> pl.DataFrame:
        rows = (fetched(block.rows) for block in self.blocks)
        return pl.concat([layer.empty(), *rows], rechunk=True)


_Part = Mapping[Layer, _Table]


@dataclass(frozen=True)
class MemoryState(StateView):
    """The state that folding these facts would give."""

    parts: list[_Part]
    reporters: pl.DataFrame

    @classmethod
    def of(cls, facts: Iterable[Facts], study: Study) -> Self:
        (users, parts), spill = by_user(facts), Spill()

        def work_out(part: Facts) -> _Part:
            sightings = merge(SIGHTINGS, SIGHTINGS.empty(), part.sightings).rows
            associations = merge(ASSOCIATIONS, ASSOCIATIONS.empty(), part.associations).rows
            return {
                SIGHTINGS: _Table.of(sightings, spill),
                ASSOCIATIONS: _Table.of(associations, spill),
                **_derived(sightings, associations, study, spill),
            }

        return cls._made_of(list(mapped_ahead(work_out, parts)), users, study)

    def under(self, study: Study) -> Self:
        """The same facts, with the counts and visits of other settings or another roster."""
        spill = Spill()

        def work_out(part: _Part) -> _Part:
            sightings, associations = (part[one].whole(one) for one in (SIGHTINGS, ASSOCIATIONS))
            return {**part, **_derived(sightings, associations, study, spill)}

        return self._made_of(list(mapped_ahead(work_out, self.parts)), self.reporters, study)

    def shared_through(self, file: IO[bytes]) -> Self:
        """A small copy to pickle, whose rows are in this named file. It has no sightings."""
        spill = Spill(file)

        def moved(layer: Layer, table: _Table) -> _Table:
            blocks = [] if layer is SIGHTINGS else table.blocks
            return _Table({}, [one._replace(rows=spill.keep(fetched(one.rows))) for one in blocks])

        parts: list[_Part] = [
            {layer: moved(layer, table) for layer, table in part.items()} for part in self.parts
        ]
        shared = replace(self, parts=parts)
        vars(shared).update(clock=self.clock, digest=self.digest)
        return shared

    def kept_rows(self, layer: Layer, start: int, stop: int) -> pl.DataFrame:
        found = [
            between(fetched(block.rows), start, stop)
            for part in self.parts
            for block in part[layer].blocks
            if block.first < stop and start <= block.last
        ]
        rows = pl.concat(found or [layer.empty()], rechunk=len(self.parts) == 1)
        return rows if len(self.parts) == 1 else rows.sort("time", maintain_order=True)

    @classmethod
    def _made_of(cls, parts: list[_Part], reporters: pl.DataFrame, study: Study) -> Self:
        hashes = {one.name: combined(part[one].hashes for part in parts) for one in LAYERS}
        roster = Roster.of(study)
        return cls(roster.participants(reporters), hashes, roster, parts, reporters)


def _derived(
    sightings: pl.DataFrame, associations: pl.DataFrame, study: Study, spill: Spill
) -> _Part:
    rules, roster = derive.Rules.of(study.settings), Roster.of(study)
    counts = derive.summed(COUNTS, derive.counts(sightings, rules, roster))
    visits = derive.summed(VISITS, derive.visits(associations, rules, roster))
    return {COUNTS: _Table.of(counts, spill), VISITS: _Table.of(visits, spill)}
