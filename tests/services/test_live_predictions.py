"""Predictions in the live lane, as time passes and people move."""

import polars as pl

from coterie.durations import DAY, HOUR
from coterie.live import predictions
from coterie_replay.network import Network
from samples import MONDAY, association, simulated
from services.test_live_lane import TEAMS, Lanes, meetings


def test_doubt_grows_by_the_wall_clock_while_every_phone_is_silent(store):
    lanes = Lanes(store, keep_up=[])
    lanes.post(meetings(TEAMS, range(MONDAY, MONDAY + 3 * DAY, HOUR // 2)))
    sureness, last = [], MONDAY + 3 * DAY - HOUR // 2
    # The third is in a day's first slot, when the last slot on record is days old.
    for lanes.wall in (last + 60, last + 3.5 * DAY, MONDAY + 9 * DAY):
        for _ in range(2):
            lanes.follow()
        some, lane = lanes.present.predictions(user="a")
        [own] = (made := some.decoded()).predictions
        assert (lane, made.slot_start.timestamp()) == ("live", lanes.wall // 1800 * 1800)
        assert last <= own.last_placed.timestamp() <= last + 1800
        sureness.append(own.places[0].probability)
    assert sureness[0] > 0.95 > 0.75 > sureness[1] > 0.45 > sureness[2]


def test_one_who_moves_comes_first_and_their_followers_a_few_at_a_step(store, monkeypatch):
    monkeypatch.setattr(predictions, "_FOLLOWERS_A_STEP", 3)
    lanes = Lanes(store, keep_up=[])
    lanes.post(meetings(TEAMS, range(MONDAY, MONDAY + 30 * HOUR, HOUR)))
    lanes.settle()
    lanes.follow()
    lanes.post([association("e", MONDAY + 29 * HOUR + 1, "cafe")])
    lanes.follow()
    own = lanes.lane._follower.basis.predictions
    assert "e" in [one.user for one in lanes.told[-1].predictions]
    assert own.pending
    assert lanes.lane.needs_turns
    lanes.follow()
    assert not own.pending


def test_by_place_and_by_area_it_says_what_the_settled_lane_then_does(store):
    records = simulated(24, 3, stable=True, network=Network(antennas=3)).filter(scan=False)
    lanes, start = Lanes(store, keep_up=[]), records["time"].min() // DAY * DAY + 57 * HOUR
    lanes.post(records.filter(pl.col("time") < start))
    lanes.settle()
    lanes.follow()
    lanes.post(records.filter(pl.col("time").is_between(start, start + 4000)))
    lanes.follow()
    live, lane = lanes.present.predictions()
    lanes.settle()
    assert (lane, live.texts) == ("live", lanes.results.predictions().texts)
    assert any(one.areas[0].area != one.places[0].place for one in live.decoded().predictions)
