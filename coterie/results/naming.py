"""Ties the owner's names to groups, whose ids a late event or a withdrawal can change."""

from collections import Counter
from functools import cache

from coterie.errors import InputError
from coterie.groups.records import Grouping
from coterie.registry.group_names import GroupName, GroupNames, tidied
from coterie.results.queries import Results
from coterie.settings import Method


def group_names(results: Results, names: GroupNames, method: Method) -> dict[str, str]:
    """The owner's names, by the id that each group has now."""
    return {now: one.name for _, now, one in _placed(results, names, method)}


def name_group(
    results: Results, names: GroupNames, grouping: Grouping, group: str, name: str
) -> str:
    """Name one of these groups, or unname it if `name` is empty. Raises InputError."""
    name, placed = tidied(name), _placed(results, names, grouping.method)
    if any(one.name.casefold() == name.casefold() and now != group for _, now, one in placed):
        raise InputError(f"Another group is called {name!r}. Rename that one first.")
    [members] = [one.members for one in grouping.groups if one.id == group]
    assert grouping.last_day
    named = GroupName(name, grouping.method, grouping.last_day, names.hashes(members))
    former = {then: None for then, now, _ in placed if now == group}
    names.put(results.study.name, {**former, _key(grouping.method, group): named if name else None})
    return name


def _placed(
    results: Results, names: GroupNames, method: Method
) -> list[tuple[str, str, GroupName]]:
    """Each name's key, its group's id now, and its record. A name with no group is left out."""
    grouping_on = cache(lambda day: results.grouping(method, day))
    hashes = cache(lambda user: names.hashes([user]))
    found = []
    for key, one in names.of(results.study.name).items():
        if one.method != method or not (grouping := grouping_on(one.day)):
            continue
        if same := [group.id for group in grouping.groups if _key(method, group.id) == key]:
            found.append((key, same[0], one))
            continue
        shares = Counter[str]()
        for group in grouping.groups:
            shared = sum(hashes(user) <= one.members for user in group.members)
            shares[group.id] = 100 * shared // (len(group.members) + len(one.members) - shared)
        found += [(key, group, one) for group, share in shares.most_common(1) if share > 50]
    return found


def _key(method: Method, group: str) -> str:
    """Two methods that find the same members on one day give them the same id."""
    return f"{method}/{group}"
