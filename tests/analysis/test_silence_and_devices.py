"""A person's stays, from logs that are often silent and from several devices."""

from functools import cache

import numpy as np
import polars as pl
import pytest

import coterie
from coterie.api import load
from coterie.durations import DAY, HOUR
from coterie.errors import InputError
from coterie.formats.lists import read_roster
from coterie.pipeline.analyst import Analyst
from coterie.places.stays import UNDEFINED
from coterie.registry.study import Study
from coterie.settings import Settings
from coterie.state.memory import MemoryState
from coterie_replay.campus import Campus
from coterie_replay.network import Network
from coterie_replay.simulator import Simulator
from samples import MONDAY, facts_of, simulated
from town import Town

pytestmark = pytest.mark.filterwarnings("ignore::coterie.TraceWarning")
LAST = MONDAY // DAY + 2


@cache
def town():
    made = Town(2, days=3)
    return made, made.log(every=10)


def slots(log, **settings):
    window = load([log], settings).window.by_area
    return np.array([*window.places, None])[window.timeline(LAST).places]


def by_building():
    """The town's true moves, with a place for each site."""
    made, _ = town()
    minute, person = np.nonzero(np.diff(made.where, axis=0, prepend=-1))
    place = np.array(made.sites)[made.where[minute, person]]
    return pl.DataFrame({"time": MONDAY + 60 * minute, "user": made.names[person], "place": place})


def test_a_change_only_log_gives_the_stays_of_a_silence_set_by_hand():
    gone = pl.DataFrame({"time": [MONDAY + 20 * HOUR + 70], "user": "p07", "place": [None]})
    log = pl.concat([by_building(), gone.cast({"place": pl.String})])
    learned, by_hand = (slots(log, max_silence=one)[:, :128] for one in (None, "24h"))
    assert (learned == by_hand).all()
    assert set(learned[7, 41:60]) == {None}
    assert None not in learned[8]
    assert "only changes for 30 devices" in coterie.read(log).areas().notes[0]


def test_silence_is_not_filled_far_past_the_clock():
    noon = by_building().filter(pl.col("time") < MONDAY + 2 * DAY + 9.5 * HOUR)
    last_day = slots(noon)[:, 96:]
    assert None not in last_day[:, :16]
    assert set(last_day[:, 21:].ravel()) == {None}


def test_one_who_says_nothing_all_day_is_still_where_they_were_yesterday():
    silent = (pl.col("user") == "p20") & (pl.col("time") >= MONDAY + 2 * DAY)
    own = slots(by_building().filter(~silent))[20]
    assert set(own[90:112]) == {"home2"}
    assert set(own[132:]) == {None}


@pytest.mark.parametrize(("hours", "rooms"), [([10], 1), ([10], 3), ([10, 11], 1)])
def test_coming_back_each_day_is_not_having_stayed(hours, rooms):
    rows = [
        (MONDAY + day * DAY + hour * HOUR, f"u{user}", f"room{user // 3}-{day % rooms}")
        for day in range(12)
        for hour in hours
        for user in range(6)
    ]
    log = pl.DataFrame(rows, ["time", "user", "place"], orient="row")
    assert set(load([log], {}).window.silences) == {1800}


def test_a_phone_that_reports_all_the_time_is_not_placed_while_it_is_off():
    log = town()[1].filter(~(pl.col("time") % DAY).is_between(HOUR, 7 * HOUR))
    window = load([log], {}).window
    assert set(window.silences) == {1800}
    assert (window.timeline(LAST).places[:, 4:13] == UNDEFINED).all()


@pytest.mark.parametrize(("logging", "gain"), [("use", 0.3), ("sessions", 0.03)])
def test_sparse_logs_and_lost_ends_place_people_more_often_and_rightly(logging, gain):
    campus = Campus(30, 4, stable=True, network=Network(logging=logging))
    truth = pl.concat(Simulator(campus).positions()).rename({"area": "place"})
    log = pl.concat(Simulator(campus).hours()).filter(~pl.col("scan"))
    log = log.select("time", "user", "place", pl.col("end").replace(0, None))

    def places(rows, **settings):
        window = load([rows], settings).window
        return np.array([*window.places, ""])[window.timeline(min(window.days) + 3).places]

    true = places(truth, max_silence="24h")
    learned, fixed = places(log), places(log, max_silence="30m")
    assert (learned == true).mean() > (fixed == true).mean() + gain
    assert (learned == true)[learned != ""].mean() > 0.85


def test_a_window_that_rolls_is_the_window_from_nothing():
    study = Study("s", Settings(window=3))
    records = simulated(20, 5, network=Network(3, "changes")).filter(~pl.col("scan"))
    rolling = Analyst(study)
    for hours in (30, 60, 61, 110):
        so_far = records.filter(pl.col("time") < records["time"].min() + hours * HOUR)
        state = MemoryState.of([facts_of(so_far)], study)
        ours, fresh = (
            one.window(state, one.periods(state).current()) for one in (rolling, Analyst(study))
        )
        assert ours.learned.silences.height
        assert ours.areas == fresh.areas
        assert (ours.persistence() != fresh.persistence()).nnz == 0
        lines = (one.at_dawn.by_area.timeline(one.period.last).places for one in (ours, fresh))
        assert np.array_equal(*lines)


@cache
def with_laptops():
    made, phones = town()
    desks = np.broadcast_to(np.arange(len(made.names)) // 6, made.where.shape)
    return pl.concat([phones, made.log(every=10, where=desks, suffix="-laptop")])


def roster(carried=None):
    return [
        {"device": name + kind, "participant": name, "carried": kind == carried}
        for name in town()[0].names.tolist()
        for kind in ("", "-laptop")
    ]


def test_the_phone_is_followed_and_not_the_laptop_even_while_the_phone_is_off():
    off = ~pl.col("user").str.ends_with("laptop") & (pl.col("time") % DAY < 5 * HOUR)
    alone = slots(town()[1].filter(~off))
    for rows in (roster(), roster()[1::2], roster("")):
        assert (slots(with_laptops().filter(~off), roster=rows) == alone).all()
    assert "30 devices that moved" in coterie.read(with_laptops(), roster=roster()).areas().notes[1]


def test_the_roster_has_the_last_word():
    areas = slots(with_laptops(), roster=roster("-laptop"))[8]
    assert np.mean(areas == "work1:0+") > 0.95


def test_a_new_phone_is_followed_from_its_first_day():
    log = town()[1]
    is_new = pl.col("time") >= MONDAY + 2 * DAY + 5 * HOUR
    swapped = log.with_columns(
        user=pl.when(is_new).then(pl.col("user") + "-laptop").otherwise("user")
    )
    lines = (
        load([rows], {"roster": roster()}).window.at_dawn.timeline(LAST) for rows in (log, swapped)
    )
    assert np.equal(*(line.places for line in lines)).mean() > 0.99


def test_a_rosters_column_says_which_device_is_carried(tmp_path):
    (file := tmp_path / "roster.csv").write_text("device,participant,Carried\na,ann,Yes\nb,ann,\n")
    assert [row.get("carried") for row in read_roster(file)] == [True, None]
    file.write_text("device,participant,carried\na,ann,pocket\n")
    with pytest.raises(InputError, match="yes or no"):
        read_roster(file)
