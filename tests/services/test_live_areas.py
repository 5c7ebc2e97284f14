"""Both lanes and the API, on a log of flapping antennas that records only changes."""

import httpx
import polars as pl

from coterie.durations import DAY, HOUR
from coterie.export.study_files import result_file
from coterie_replay.campus import Campus
from coterie_replay.network import Network
from coterie_replay.simulator import Simulator
from deployments import eventually
from services.test_live_lane import Lanes
from town import Town


def test_the_live_lane_places_people_as_the_settled_lane_does(store):
    campus = Campus(24, 3, stable=True, network=Network(3, "changes", laptops=0.5))
    records = pl.concat(Simulator(campus).hours()).filter(~pl.col("scan"))
    lanes = Lanes(store, keep_up=[], roster=campus.roster())
    start = records["time"].min() // DAY * DAY + 2 * DAY + 10 * HOUR
    lanes.post(records.filter(pl.col("time") < start))
    lanes.settle()
    lanes.follow()
    for minute in (0, 40, 20, 60):
        first = start + 60 * minute
        lanes.post(records.filter(pl.col("time").is_between(first, first + 1199)))
        lanes.follow()
    lanes.wall += 1
    (gatherings, lane), (live, _) = lanes.present.gatherings(), lanes.present.predictions()
    lanes.settle()
    assert lane == "live"
    assert gatherings.gatherings == lanes.results.gatherings().gatherings
    settled, _ = lanes.present.predictions()
    assert live.texts == settled.texts

    listed = lanes.results.areas()
    assert len(listed.notes) == 3
    area = {one.id: one for one in listed.areas}[gatherings.gatherings[0].place]
    assert area.source == "inferred"
    assert len(area.places) >= 3
    _, chunks = result_file(lanes.results, "areas.csv", "auto", False)
    rows = pl.read_csv(b"".join(chunks)).filter(area=area.id)
    assert rows["place"].to_list() == area.places


def test_the_service_lists_areas_and_follows_a_new_map(embedded):
    url, log = f"{embedded.url}/api", Town(2, days=1).log(every=10)
    httpx.post(f"{url}/studies/town", json={"keep_up": []}).raise_for_status()
    events = log.with_columns(type=pl.lit("association")).to_dicts()
    httpx.post(f"{url}/events?study=town", json=events).raise_for_status()

    def area():
        found = embedded.get("areas", study="town", place="work1:1")["areas"]
        return found and (found[0]["id"], found[0]["source"], sorted(found[0]["places"]))

    eventually(lambda: area() == ("work1:0+", "inferred", ["work1:0", "work1:1"]))
    named = {"places": {"work1:1": {"area": "Library"}}}
    httpx.patch(f"{url}/studies/town", json=named).raise_for_status()
    eventually(lambda: area() == ("Library", "map", ["work1:0", "work1:1"]))
