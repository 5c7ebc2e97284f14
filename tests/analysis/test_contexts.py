from contextlib import closing

import numpy as np
import polars as pl
import pytest

import coterie
import measures as m
from coterie.durations import DAY, HOUR
from coterie.groups.methods import find_groups
from coterie.window.rhythm import spans
from in_process import InProcess
from samples import MONDAY, association, checked, member_sets, scan
from workbench import Workbench

GRID = np.array([f"u{user:02}" for user in range(25)]).reshape(5, 5)
TRUE = {
    "work": GRID.tolist(),
    "night": GRID.T.tolist(),
    "free": [sorted(GRID[row, (row + step) % 5].item() for row in range(5)) for step in range(5)],
}


def town(days=9, shift=0, scans=False):
    """Teams work from 9 to 17 on five days, and circles meet at 19, all `shift` later."""
    events = []
    for hours in range(24 * days):
        day, hour = divmod(hours, 24)
        context = "work" if day % 7 < 5 and 9 <= hour < 17 else "free" if hour == 19 else "night"
        time = MONDAY + hours * HOUR + shift
        for number, group in enumerate(TRUE[context]):
            # Only some of a household's phones are in range of each other.
            near = 2 if context == "night" else 5
            for at, user in enumerate(group):
                mates = [group[(at + step) % 5] for step in range(1, 5)]
                mates = mates if near == 5 else [mates[hours % 4]]
                place = f"{context}-{number}"
                events.append(
                    scan(user, time, *mates)
                    if scans
                    else association(user, time, place, end=time + HOUR)
                )
    return checked(events).records


def found(records, context, **options):
    window = m.dataset_of(records, context=context, **options).window
    return member_sets(find_groups(window, "auto", None)), window.selection[-1]


@pytest.mark.parametrize("scans", [False, True], ids=["from places", "from scans"])
@pytest.mark.parametrize(
    ("shift", "times"),
    [
        (0, "mon-fri 09:00-17:00"),
        (11 * HOUR, "mon-fri 20:00-04:00"),
        (6 * DAY, "mon-thu,sun 09:00-17:00"),
    ],
)
def test_teams_and_homes_are_told_apart_whenever_people_work(scans, shift, times):
    records = town(shift=shift, scans=scans)
    (teams, rule), (homes, _) = found(records, "work"), found(records, "night")
    assert (teams, rule.times, rule.learned) == (TRUE["work"], [times], True)
    assert homes == TRUE["night"]


@pytest.mark.parametrize("scans", [False, True], ids=["from places", "from scans"])
def test_neither_home_nor_working_late_hides_the_circles_of_free_time(scans):
    """Two teams work for another two hours. Scanning households are apart in the daytime."""
    records = town(scans=scans)
    hour = pl.col("time") % DAY // HOUR
    late = pl.col("user") < "u10"
    overtime = records.filter(late, hour.is_in([15, 16]))
    overtime = overtime.with_columns(
        pl.col("time") + 2 * HOUR, end=pl.col("end") + 2 * HOUR * (not scans)
    )
    records = records.filter(~(late & hour.is_in([17, 18])))
    if scans:
        weekend = (pl.col("time") - MONDAY) // DAY % 7 >= 5
        records = records.filter((hour == 19) | (hour.is_between(9, 16) & ~weekend) | (hour < 7))
        overtime = overtime.filter(~weekend)
    assert found(pl.concat([records, overtime]), "free")[0] == sorted(TRUE["free"])


def test_hours_that_the_data_does_not_show_are_said_to_be_assumed():
    few_hours = town().filter(pl.col("time") < MONDAY + 12 * HOUR)
    rule = found(few_hours, "work")[1]
    assert str(rule) == "--context is mon-fri 09:00-17:00, assumed since the data does not show it"


def test_a_span_may_last_for_days_or_end_at_midnight():
    hours = np.zeros(168, bool)
    hours[[*range(17, 24), *range(150, 168)]] = True
    assert spans(hours) == ["mon 17:00-24:00", "sun 06:00-24:00"]


def test_a_context_changes_no_count_of_people():
    rows = town(3).select("time", "user", "place", "end")
    trace = coterie.read(rows)
    assert trace.occupancy(context="work").to_polars().equals(trace.occupancy().to_polars())
    assert member_sets(trace.groups(context="night").grouping.groups) == TRUE["night"]


def test_a_study_gives_every_contexts_groups_and_keeps_the_history_of_its_own(store):
    bench = Workbench(store, "town", keep_up=[], context="night", window=4).feed(town(6))
    with closing(bench.worker), InProcess(store, bench.studies) as service:
        answer = service.get("contexts", study="town")
    groups = {one["context"]: member_sets(one["groups"]) for one in answer["contexts"]}
    assert groups == {context: sorted(own) for context, own in TRUE.items()}
    assert answer["up_to_date"]
    assert member_sets(bench.groups().groups) == TRUE["night"]
    ours = m.dataset_of(town(6), context="night", window=4)
    assert bench.groups().groups == ours.grouping("auto").groups
