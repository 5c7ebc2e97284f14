"""Areas, on a town that is built quite unlike the simulator's campus."""

from functools import cache

import polars as pl
import pytest

import coterie
from coterie.api import load
from coterie.durations import DAY
from coterie.errors import InputError
from coterie.formats.lists import read_places
from coterie.places.areas import Areas
from coterie.settings import Place
from samples import MONDAY, member_sets, simulated
from town import Town

pytestmark = pytest.mark.filterwarnings("ignore::coterie.TraceWarning")


@cache
def town(masts, days=4):
    made = Town(masts, days)
    return made, made.log(every=10)


def area_of(trace, **settings):
    return dict(trace.areas(**settings).to_polars().select("place", "area").iter_rows())


def parts(areas):
    return sorted(sorted(p for p in areas if areas[p] == area) for area in set(areas.values()))


def sites(made):
    return parts({mast: mast.split(":")[0] for mast in made.masts.tolist()})


@pytest.mark.parametrize("masts", [2, 6])
def test_each_site_is_one_area_though_a_team_walks_between_two_all_day(masts):
    made, log = town(masts)
    trace = coterie.read(log)
    assert parts(area_of(trace)) == sites(made)
    groups = trace.groups()
    assert member_sets(groups.grouping.groups) == made.teams
    assert f"{len(made.masts)} places into {len(made.sites)} areas" in " ".join(groups.notes)


@pytest.mark.parametrize("days", [1, 4])
def test_places_that_are_buildings_stay_as_they_are(days):
    log = simulated(40, days).filter(~pl.col("scan")).select("time", "user", "place")
    window = load([log], {}).window
    assert window.by_area is window
    assert len(window.places) > 10


def test_a_street_of_single_masts_that_overlap_is_not_one_area():
    made, log = town(1)
    assert len(set(area_of(coterie.read(log)).values())) >= len(made.sites) - 2


def test_ids_stay_as_the_window_rolls_and_a_day_knows_nothing_later():
    _, log = town(6)
    dataset, first = load([log], {"window": 2}), MONDAY // DAY
    windows = [dataset.window_ending_on(first + day) for day in range(4)]
    assert len({tuple(window.by_area.places) for window in windows[1:]}) == 1
    cut = load([log.filter(pl.col("time") < MONDAY + DAY)], {"window": 2})
    assert cut.window_ending_on(first).areas == windows[0].areas == windows[1].at_dawn.areas
    assert windows[0].at_dawn.areas == Areas()


def test_a_map_names_an_area_by_one_place_and_overrules_the_hand_offs():
    trace = coterie.read(town(6)[1])
    stated = {"work0:3": "Library", "work1:0": "East", "work1:1": "West", "depot:0": "Library"}
    places = {place: {"area": area} for place, area in stated.items()}
    areas = area_of(trace, places=places)
    assert stated.items() <= areas.items()
    assert {areas[f"work0:{n}"] for n in range(6)} == {"Library"}
    assert {areas[f"work1:{n}"] for n in range(6)} == {"East", "West"}
    assert {areas[f"work2:{n}"] for n in range(6)} == {"work2:0+"}
    assert area_of(trace, places=places, areas="map") == {p: stated.get(p, p) for p in areas}
    assert area_of(trace, places=places, areas="places") == {p: p for p in areas}
    assert "None of the places" in " ".join(trace.areas(places={"typo": {"area": "A"}}).notes)
    assert trace.settings.changed({"preset": "paper"}).areas == "places"


def test_an_exported_map_reads_back(tmp_path):
    trace = coterie.read(town(2)[1].with_columns(place="=" + pl.col("place")))
    unheard = {f"place {number}": {"area": "x" * 200} for number in range(700)}
    trace.areas(places=unheard).save(file := tmp_path / "map.csv")
    assert area_of(trace, places=file, areas="map") == area_of(trace)
    assert set(trace.areas(places=file).to_polars()["source"]) == {"map"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,Lecture\n", {"a": "lecture"}),
        ("AP name;Building\na;Old Hall\nb;\n", {"a": {"area": "Old Hall"}}),
        (
            "activity,area,place\nWork,H,a\nbreak,,b\n",
            {"a": {"area": "H", "activity": "work"}, "b": "break"},
        ),
        ("place,area\na,H\na,K\n", "two areas"),
        ("place,area\n,H\n", "names no place"),
    ],
)
def test_tables_of_places(tmp_path, text, expected):
    (file := tmp_path / "places.csv").write_text(text)
    if isinstance(expected, dict):
        assert read_places(file) == expected
    else:
        with pytest.raises(InputError, match=expected):
            read_places(file)


def test_an_area_has_its_own_activity_or_that_of_most_of_its_places():
    areas = Areas(dict.fromkeys("abc", "H") | dict.fromkeys("xy", "K"))
    stated = {"a": "work", "b": Place("H", "break"), "c": "break", "x": "work", "K": "lecture"}
    assert areas.activities(stated) == {"H": "break", "K": "lecture"}
