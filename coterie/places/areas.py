"""Areas: the sets of places among which a person who sits still is handed back and forth.

>>> Areas({"ap-1": "library", "ap-2": "library"}).of(["ap-2", "gym"])
['library', 'gym']
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Areas:
    """Each place's area, by id. A place that is not listed is an area by itself, of the same id.

    The id of an area on the owner's map is the name that it has there.
    """

    area: Mapping[str, str] = field(default_factory=dict)

    def of(self, places: Iterable[str]) -> list[str]:
        """The id of each place's area."""
        return [self.area.get(place, place) for place in places]
