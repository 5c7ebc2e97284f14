"""Feeds the simulator to the embedded service, and prints the first groups."""

import threading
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
    hours = Simulator(Campus(_USERS, _DAYS)).hours()

    def feed(records: pl.DataFrame) -> None:
        backend.sink.write({study: Facts.of(Events(records), backend.studies.secret)})

    head_start = pl.concat(islice(hours, _HEAD_START_HOURS))
    # A demo that has run in this folder before goes on from the last hour that it has whole.
    state = StoredState.read(backend.store, study)
    reached = state.clock or 0
    if reached < head_start["time"][-1] - HOUR or state.users.height + len(study.erasures) < _USERS:
        feed(head_start)
    while not stop.wait(0.2):
        grouping = Results(backend.store, study).grouping(study.settings.method)
        if grouping and grouping.groups:
            print_groups(grouping)
            break
    for records in dropwhile(lambda records: records["time"][-1] < reached, hours):
        if stop.wait(_SECONDS_AN_HOUR):
            return
        feed(records)
    click.echo(f"The simulated campus has ended, after {_DAYS} days.", err=True)
