"""Areas."""

from typing import Annotated

from litestar.params import QueryParameter
from msgspec.structs import asdict, replace

from coterie.views.areas import Area, AreaList
from coterie_dashboard.parameters import EVERYTHING, Limit, NotYet, Offset, StudyResults
from coterie_dashboard.routing import get
from coterie_dashboard.rules import READERS


class AreaPage(AreaList, frozen=True, kw_only=True):
    total: int


class NoAreasYet(NotYet, frozen=True, kw_only=True):
    areas: list[Area]


@get("/api/areas", allow=READERS)
def get_areas(
    results: StudyResults,
    place: Annotated[str, QueryParameter(description="Only the area that has this place.")] = "",
    offset: Offset = 0,
    limit: Limit = EVERYTHING,
) -> AreaPage | NoAreasYet:
    """The window's areas with their places, the most used first."""
    if not (made := results.areas()):
        return NoAreasYet(study=results.study.name, digest=None, total=0, areas=[])
    areas = [area for area in made.areas if not place or place in area.places]
    shown = replace(made, areas=areas[offset : offset + limit])
    return AreaPage(**asdict(shown), total=len(areas))


ROUTES = [get_areas]
