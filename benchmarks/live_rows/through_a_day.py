"""One Monday hour by hour, with no settled run after its first hour."""

import shutil
import statistics
import threading
import time
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import igraph
import numpy as np
import polars as pl
from sklearn.metrics import adjusted_mutual_info_score

from coterie.durations import DAY, HOUR
from coterie.groups.methods import find_groups
from coterie.live.memberships import LiveMemberships
from coterie.live.queries import Present
from coterie.live.settled import groups_before
from coterie.localtime import day_number
from coterie.metrics import LiveMetrics, new_registry
from coterie.pipeline.analyst import Analyst
from coterie.state.stored import StoredState
from coterie.state.versions import StudyVersions
from coterie_workers.live_study import LiveStudy
from live_rows.printing import print_figure
from method_peers.leiden import graph
from simulated_study import SimulatedStudy, analysed, simulated_hours, until_monday_morning

_EVENTS, _EVENTS_AT, _COMPARED_AT = 30, 10, (9, 11, 13, 15, 17, 23)


class Following(SimulatedStudy):
    """With a live lane, whose wall clock is at the last event."""

    def __init__(self, path):
        super().__init__(path)
        self.wall, self.present = 0, Present(self.results)
        metrics = LiveMetrics(new_registry())
        self.versions = StudyVersions(self.store, self.study.shards)
        self._lane = LiveStudy(self.store, self.study, metrics, wall=lambda: self.wall)

    def state(self):
        return StoredState.read(self.store, self.study)

    def start(self):
        """Settle the present, leave the past, and wait for the lane to read the window."""
        self.wall, digest = self.state().users["time"].max(), self.state().digest
        while not (found := self.results.gatherings()) or found.digest != digest:
            self._worker.round(threading.Event())
        self.restart_worker()
        began = time.process_time()
        while not self._lane.following:
            self._lane.turn(self.versions.read([self.study.name])[self.study.name])
            time.sleep(0.05)
        return time.process_time() - began

    def follow(self, records):
        """The CPU seconds of folding these, and of the lane's taking them in."""
        self.wall, began = max(self.wall, records["time"].max()), time.process_time()
        self.ingest([records])
        folded = time.process_time()
        self._lane.turn(self.versions.read([self.study.name])[self.study.name])
        costs = folded - began, time.process_time() - folded
        assert self.present.gatherings()[0].digest == self.state().digest
        return costs


def rows(folder, users, weeks):
    given = f"{users:,} users, {7 * weeks} days"
    hours, movers = with_moves(simulated_hours(users), users, weeks)
    with closing(Following(folder / "day.sqlite")) as study:
        study.ingest(islice(hours, weeks * 7 * 24 + 1))
        print_figure("Reading the window, once a day", given, f"{study.start():.1f} s")
        at_first, analyst = study.results.grouping("auto"), Analyst(study.study)
        costs, agreements, gathered, ours, theirs, events = [], [], [], [], [], {}
        last = labels_of(at_first)
        before = groups_before(study.store, study.study, day_number(at_first.last_day))
        for hour, records in enumerate(islice(hours, 23), 1):
            if hour == _EVENTS_AT:
                events, records = one_at_a_time(study, records)
            with timing(LiveMemberships, "meet") as spent:
                costs.append(study.follow(records))
            if hour not in _COMPARED_AT:
                continue
            state = study.state()
            window = analyst.window(state, analyst.periods(state).current())
            groups = find_groups(window, "auto", None, before)
            settled = analyst.grouping_of(window, "auto", groups, None)
            live = study.present.grouping("auto", None)[0]
            agreements.append(agreement(labels_of(live), labels_of(settled)))
            found = study.present.gatherings()[0], analyst.gatherings(state, window, [])
            gathered.append(agreement(*(by_gathering(one, window.names) for one in found)))
            if hour < _COMPARED_AT[-1]:
                seconds, last = warm_leiden(window, last)
                ours.append(sum(spent))
                theirs.append(seconds)

    for kind, (fold, lane) in events.items():
        figure = f"{1000 * lane:.0f} ms, after {1000 * fold:.0f} ms to fold"
        print_figure(f"One more {kind}", given, figure, "under 50 ms", fold + lane < 0.05)
    lane, fold = sorted(own for _, own in costs), max(own for own, _ in costs)
    figure = (
        f"median {statistics.median(lane):.2f} s, most {lane[-1]:.2f} s; folding up to {fold:.2f} s"
    )
    print_figure("One more hour", given, figure, "under 1.2 s", lane[-1] < 1.2)
    unmoved = agreement(labels_of(at_first), labels_of(settled))
    figure = f"least {min(agreements):.4f}; with no moves {unmoved:.4f} by the day's end"
    print_figure("AMI with settled groups", given, figure, "0.98", min(agreements) >= 0.98)
    moved = [one for one in movers if left(one, at_first, settled)]
    followed = sum(not left(one, settled, live) for one in moved)
    early = sum(left(one, at_first, live) for one in set(movers) - set(moved))
    figure = f"{followed} of the {len(moved)} settled that day, and {early} more"
    print_figure("Planted moves followed", given, figure, "all", followed == len(moved) > 0)
    ratio = sum(theirs) / sum(ours)
    figure = f"{1000 * np.mean(ours):.0f} ms, beside {1000 * np.mean(theirs):.0f} ms: {ratio:.1f}x"
    print_figure("An hour's memberships, and igraph's Leiden", given, figure, "2x", ratio >= 2)
    figure = f"mean {np.mean(gathered):.3f}, least {min(gathered):.3f}"
    print_figure("AMI with settled gatherings", given, figure)
    return {kind: sum(own) for kind, own in events.items()}


def one_event_only(folder, users):
    hours = simulated_hours(users, until_monday_morning(1))
    with closing(Following(Path(shutil.copy(analysed(users, 1), folder)))) as study:
        study.start()
        return {kind: sum(own) for kind, own in one_at_a_time(study, next(hours))[0].items()}


def one_at_a_time(study, records):
    """The median costs of the hour's first scans and of moves, and the rest of the hour."""
    records = records.with_row_index()
    first = records.filter(pl.col("time") == pl.col("time").min())
    scans = first.filter("scan").partition_by("user")[:_EVENTS]
    # An association that only repeats the last would change no result, and cost less.
    others = pl.col("place").reverse()
    moves = first.filter(~pl.col("scan")).with_columns(others).partition_by("user")[:_EVENTS]
    costs = {
        kind: np.median([study.follow(one.drop("index")) for one in own], axis=0)
        for kind, own in (("scan", scans), ("association", moves))
    }
    return costs, records.join(pl.concat(scans + moves), on="index", how="anti").drop("index")


def with_moves(hours, users, weeks):
    """Pairs of users swap lives near the window's middle, so some change groups on the last day."""
    random, pairs = np.random.default_rng(0), max(users // 100, 20)
    names = np.array(
        [f"u{n:0{len(str(users - 1))}}" for n in random.permutation(users)[: 2 * pairs]]
    )
    middle = (7 * weeks // 2 + (weeks >= 4)) * DAY // HOUR
    starts = np.repeat(random.integers(middle - 48, middle + 48, pairs), 2)
    partners = names.reshape(-1, 2)[:, ::-1].ravel()

    def swapped():
        for hour, records in enumerate(hours):
            new = dict(zip(names[starts <= hour], partners[starts <= hour], strict=True))
            yield records.with_columns(pl.col("user", "peer").replace(new)) if new else records

    return swapped(), names.tolist()


@contextmanager
def timing(owner, name):
    """Gives a list, which gets the CPU seconds of each call of this method."""
    method, spent = getattr(owner, name), []

    def timed(*arguments):
        began = time.process_time()
        method(*arguments)
        spent.append(time.process_time() - began)

    with patch.object(owner, name, timed):
        yield spent


def warm_leiden(window, last):
    """One iteration from its last partition, on a graph that is already built."""
    network = graph(window.persistence())
    igraph.set_random_number_generator(None)
    start = np.unique([str(last.get(name, name)) for name in window.names], return_inverse=True)[1]
    began = time.process_time()
    found = network.community_leiden(
        "modularity", "weight", initial_membership=start.tolist(), n_iterations=1
    )
    return time.process_time() - began, dict(zip(window.names, found.membership, strict=True))


def labels_of(grouping):
    """Someone in no group is alone."""
    labels = {name: name for name in grouping.noise}
    return labels | {name: at for at, one in enumerate(grouping.groups) for name in one.members}


def by_gathering(found, names):
    labels = {name: at for at, one in enumerate(found.gatherings) for name in one.members}
    return {name: labels.get(name, -1) for name in names}


def agreement(one, other):
    both = sorted(one.keys() & other.keys())
    return adjusted_mutual_info_score(*([str(own[name]) for name in both] for own in (one, other)))


def left(user, before, after):
    """Whether the user is now with few of those they were with."""
    mates = [
        next((set(one.members) for one in own.groups if user in one.members), {user})
        for own in (before, after)
    ]
    return 2 * len(mates[0] & mates[1]) < min(map(len, mates)) + 1
