"""The names that the owner gives to groups."""

from datetime import date

import msgspec
from litestar.params import FromPath, JSONBody

from coterie.results.naming import group_names, name_group
from coterie.results.queries import Results
from coterie.settings import Method
from coterie_dashboard.parameters import KeptMethod, StudyResults, TheBackend
from coterie_dashboard.refusals import StatusError
from coterie_dashboard.routing import get, put
from coterie_dashboard.rules import OWNER, READERS


class GroupNameList(msgspec.Struct, frozen=True):
    names: dict[str, str]


class Naming(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    method: Method | None = None
    day: date | None = None


@get("/api/groups/names", allow=READERS)
def get_group_names(
    backend: TheBackend, results: StudyResults, method: KeptMethod
) -> GroupNameList:
    """The names that the owner has given, by the id that each group has now."""
    return GroupNameList(group_names(results, backend.studies.group_names, method))


@put("/api/studies/{name:str}/groups/{id:str}/name", allow=OWNER)
def put_group_name(
    backend: TheBackend, name: FromPath[str], id: FromPath[str], data: JSONBody[Naming]
) -> Naming:
    """Name a group of the present, or of a past `day`. An empty `name` takes its name away."""
    results = Results(backend.store, backend.studies.get(name))
    method = data.method or results.study.settings.method
    grouping = results.grouping(method, data.day)
    if not grouping or all(group.id != id for group in grouping.groups):
        raise StatusError(404, "There is no such group on that day.")
    kept = name_group(results, backend.studies.group_names, grouping, id, data.name)
    return Naming(kept, method, grouping.last_day)


ROUTES = [get_group_names, put_group_name]
