"""Feeds the simulator to the embedded service, and prints the first groups."""

import threading
from collections.abc import Iterator
from itertools import dropwhile, islice

import click
import polars as pl

from coterie.durations import HOUR
from coterie.events.model import Events
from coterie.results.queries import Results
from coterie.state.facts import Facts
from coterie.state.stored import StoredState
from coterie_cli.printing import print_groups
from coterie_dashboard.backend import Backend
from coterie_replay.campus import Campus
from coterie_replay.simulator import Simulator

_USERS, _DAYS = 60, 180
# Long enough for weekly sessions to recur and a team to split, and on to a Friday morning.
_HEAD_START_HOURS = 25 * 24 + 9
_SECONDS_AN_HOUR = 2


def demonstrate(backend: Backend, stop: threading.Event) -> None:
    study = backend.studies.get(backend.usual_study)

    def feed(records: pl.DataFrame) -> None:
        backend.sink.write({study: Facts.of(Events(records), backend.studies.secret)})

    parts = parts_to_feed(StoredState.read(backend.store, study))
    for records in islice(parts, 1):
        feed(records)
    while not stop.wait(0.2):
        grouping = Results(backend.store, study).grouping(study.settings.method)
        if grouping and grouping.groups:
            print_groups(grouping)
            break
    for records in parts:
        if stop.wait(_SECONDS_AN_HOUR):
            return
        feed(records)
    click.echo(f"The simulated campus has ended, after {_DAYS} days.", err=True)


def parts_to_feed(state: StoredState) -> Iterator[pl.DataFrame]:
    """The head start and then each hour, without what an earlier run in this folder has fed."""
    hours = Simulator(Campus(_USERS, _DAYS)).hours()
    head_start, reached = pl.concat(islice(hours, _HEAD_START_HOURS)), state.clock or 0
    everyone_is_in = state.users.height + len(state.study.erasures) >= _USERS
    if reached < head_start["time"][-1] - HOUR or not everyone_is_in:
        yield head_start
    # The clock may be a little behind the last event, and an hour that is fed twice counts once.
    yield from dropwhile(lambda records: records["time"][-1] < reached, hours)
