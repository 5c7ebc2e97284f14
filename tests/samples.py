"""Small inputs for tests."""

import json

import polars as pl

from coterie.events.checks import check
from coterie.events.json_events import rows_by_study
from coterie.events.model import RECORDS, Events
from coterie.events.times import TimeReader
from coterie.ids import Secret
from coterie.state.facts import Facts
from coterie_replay.campus import Campus
from coterie_replay.simulator import Simulator

SECRET = Secret("a secret for the tests only")
HOSTILE = ("<img src=x onerror=alert(1)>", "=1+1", "</script>/..?#%ANSWERS")
MONDAY = 1_772_409_600
"""2026-03-02 00:00 UTC."""


def scan(user, time, *seen, **extra):
    return {"type": "scan", "user": user, "time": time, "seen": list(seen), **extra}


def association(user, time, place, **extra):
    return {"type": "association", "user": user, "time": time, "place": place, **extra}


def json_lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


def checked(events):
    rows = rows_by_study(enumerate(map(json.dumps, events)))
    return check(rows[None], TimeReader(), 2**32) if rows else Events(RECORDS.to_frame())


def facts(events):
    return Facts.of(checked(events), SECRET)


def simulated(users, days, **options):
    return pl.concat(Simulator(Campus(users, days, **options)).hours())


def facts_of(records):
    return Facts.of(Events(records), SECRET)


def member_sets(groups):
    return sorted(
        group["members"] if isinstance(group, dict) else group.members for group in groups
    )


def two_teams(first, second, third):
    teams = [[first, "b", "c", second, third], ["v", "w", "x", "y", "z"]]
    return [
        event
        for hour in range(60)
        for team in teams
        for user in team
        for event in (
            scan(user, MONDAY + 3600 * hour, *(mate for mate in team if mate != user)),
            association(user, MONDAY + 3600 * hour, f"room-{team[1]}"),
        )
    ]
