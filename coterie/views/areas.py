"""A window's areas as a list and as a map, and what else it has learned, in sentences."""

from collections import defaultdict
from typing import Literal

import msgspec
import polars as pl

from coterie.durations import HOUR
from coterie.places.devices import LEFT_BEHIND
from coterie.window.learning import stated_areas
from coterie.window.records import Result
from coterie.window.window import Window

_MAP = pl.Schema(
    {"place": pl.String(), "area": pl.String(), "source": pl.String(), "hours": pl.Float64()}
)
_LOGS = {"changes": "only changes", "use": "only now and then", "sessions": "sessions"}


class Area(msgspec.Struct, frozen=True):
    """A building, or a few towers. Its places come with the most used first."""

    id: str
    source: Literal["map", "inferred", "place"]
    """The owner's `map` names it, it is `inferred` from hand-offs, or it is one `place` alone."""
    hours: float
    """That people spent there in the window."""
    places: list[str]
    place_hours: list[float]
    inferred: list[str] = []
    """Those of the places that the map does not list."""


class AreaList(Result, frozen=True, kw_only=True):
    """A window's areas, the most used first."""

    areas: list[Area]
    notes: list[str]
    """What was learned from the data rather than stated: areas, silences and devices."""


def list_areas(window: Window) -> list[Area]:
    """Those that have a place in the window."""
    stated = stated_areas(window.settings).area
    names, hours, places = set(stated.values()), window.hours_by_place(), window.places
    members = defaultdict[str, list[tuple[float, str]]](list)
    for place, area, own in zip(places, window.areas.of(places), hours.tolist(), strict=True):
        members[area].append((own, place))
    found = []
    for area, rows in members.items():
        rows.sort(key=lambda row: -row[0])
        listed = [place for _, place in rows]
        found.append(
            Area(
                area,
                "map" if area in names else "place" if listed == [area] else "inferred",
                round(sum(own for own, _ in rows), 2),
                listed,
                [round(own, 2) for own, _ in rows],
                [place for place in listed if place != area and place not in stated],
            )
        )
    return sorted(found, key=lambda area: (-area.hours, area.id))


def area_map(areas: list[Area]) -> pl.DataFrame:
    """A row for each place, as `--places` reads them."""
    rows = []
    for area in areas:
        inferred = set(area.inferred)
        for place, hours in zip(area.places, area.place_hours, strict=True):
            is_inferred = place in inferred or area.source == "inferred"
            rows.append((place, area.id, "inferred" if is_inferred else area.source, hours))
    return pl.DataFrame(rows, _MAP, orient="row")


def learned_notes(window: Window) -> list[str]:
    """What the window's stays rest on that no setting states. They name no one."""
    learned, notes, stated = window.learned, [], stated_areas(window.settings).area
    if inferred := [area for place, area in learned.areas.area.items() if place not in stated]:
        notes.append(
            f"Hand-offs put {_count(len(inferred), 'place')} into "
            f"{_count(len(set(inferred)), 'area')}. To correct that, give --places a map."
        )
    if stated and window.places and stated.keys().isdisjoint(window.places):
        notes.append("None of the places on the map of areas is in the data. Check their spelling.")
    kinds = learned.silences.group_by("kind", "silence").len().sort("kind")
    for kind, silence, devices in kinds.iter_rows():
        notes.append(
            f"The log has {_LOGS[kind]} for {_count(devices, 'device')}, so a stay with no end is "
            f"taken to last up to {_count(silence // HOUR, 'hour')}. --max-silence sets that."
        )
    if left := int((learned.ranks["rank"] == LEFT_BEHIND).sum()):
        notes.append(
            f"Not followed: {_count(left, 'device')} that moved far less than another of the same "
            "person's. The roster's column `carried` says which to follow."
        )
    return notes


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
