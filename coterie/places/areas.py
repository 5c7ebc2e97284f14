"""Areas: the sets of places among which a person who sits still is handed back and forth.

>>> Areas({"ap-1": "library", "ap-2": "library"}).of(["ap-2", "gym"])
['library', 'gym']
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, Self

import numpy as np
import polars as pl

from coterie.coding import coded
from coterie.numerics.arrays import Floats, Ints, groups_of
from coterie.places.handoffs import HandOffs
from coterie.places.inference import UNMAPPED, infer_areas
from coterie.places.traffic import traffic_of

_MINOR = 0.1


class Stated(Protocol):
    """What the owner's map says of a place. A bare text in its stead is the activity."""

    @property
    def area(self) -> str | None: ...
    @property
    def activity(self) -> str | None: ...


@dataclass(frozen=True)
class Areas:
    """Each place's area, by id. A place that is not listed is an area by itself, of the same id.

    The id of an area on the owner's map is the name that it has there. An inferred one has that of
    its first place with a plus sign, so it needs no memory to stay the same from day to day.
    """

    area: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of_map(cls, places: Mapping[str, str | Stated] | None) -> Self:
        """Those that the setting `places` gives."""
        stated = ((place, one) for place, one in (places or {}).items() if not isinstance(one, str))
        return cls({place: one.area for place, one in stated if one.area})

    def completed(self, days: Sequence[tuple[pl.Series, HandOffs]]) -> Self:
        """With those inferred from some days' hand-offs, each beside the ids of its places."""
        if not (any(len(own.count) for _, own in days) and (found := traffic_of(days))):
            return self
        places, traffic = found
        on_map = {name: at for at, name in enumerate(sorted({*self.area.values()}))}
        mapped = np.array([on_map.get(name, UNMAPPED) for name in self.of(places)])
        labels = infer_areas(traffic, mapped)

        area, taken = dict(self.area), {*places, *on_map}
        for members in groups_of(labels):
            if len(stated := members[mapped[members] != UNMAPPED]):
                [name] = self.of([places[stated[0]]])
            else:
                name = places[_first_used(members, traffic.hours)]
                while name in taken:
                    name += "+"
                taken.add(name)
            area.update(dict.fromkeys((places[at] for at in members.tolist()), name))
        return type(self)(area)

    def of(self, places: Iterable[str]) -> list[str]:
        """The id of each place's area."""
        return [self.area.get(place, place) for place in places]

    def of_column(self, places: pl.Series) -> pl.Series:
        """The same, for a column in which places recur."""
        if not self.area or places.is_empty():
            return places
        distinct, codes = coded(places)
        return pl.Series(places.name, self.of(distinct.to_list()), pl.String).gather(codes)

    def activities(self, places: Mapping[str, str | Stated] | None) -> dict[str, str]:
        """By area, what the setting `places` says of it, or else of most of its places."""
        said = {
            name: activity
            for name, one in (places or {}).items()
            if (activity := one if isinstance(one, str) else one.activity)
        }
        votes = defaultdict[str, Counter[str]](Counter)
        for name, area in zip(said, self.of(said), strict=True):
            votes[area][said[name]] += 1
        return {
            area: said.get(area) or max(sorted(own), key=own.__getitem__)
            for area, own in votes.items()
        }


NO_AREAS = Areas()


def _first_used(members: Ints, hours: Floats) -> int:
    """A place that is seldom heard may be in the area on one day and not on the next."""
    return int(members[hours[members] >= _MINOR * hours[members].mean()][0])
