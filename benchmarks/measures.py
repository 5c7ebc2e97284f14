"""The measures of accuracy, which the benchmark prints and the tests hold to their targets."""

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_mutual_info_score

from coterie.api import load
from coterie.dataset import Dataset
from coterie.durations import DAY
from coterie.evaluation.agreement import best_match, labels_of
from coterie.evaluation.labels import read_labels
from coterie.events.model import NO_END, NO_RSSI, RECORDS, Events
from coterie.formats.reading import Reading
from coterie.groups.methods import find_groups
from coterie.groups.records import Group
from coterie.ids import Secret
from coterie.localtime import day_number
from coterie.prediction.scoring import scores, tallies
from coterie.registry.studies import changed
from coterie.registry.study import Study
from coterie.settings import Settings
from coterie.state.facts import Facts
from coterie.state.memory import MemoryState
from coterie_replay.simulator import FIRST_DAY, Simulator

LABELLED = {
    "Primary school": ("primaryschool.csv.gz", "primaryschool_metadata.txt"),
    "High school 2012": ("highschool_2012.csv.gz", "highschool_2012_metadata.txt"),
    "Workplace": ("workplace_InVS_tij.dat.zip", "workplace_InVS_metadata.txt"),
}
NEW_YORK = {"timezone": "America/New_York"}
OFFICE_HOURS = {"hours": "9-18", "days_of_week": "mon-fri"}
_SECRET = Secret("a secret for simulated bystanders")


def dataset_of(records, **options):
    study = changed(Study("measured", Settings(window="all")), options, _SECRET)
    chunks = records.iter_slices(500_000) if isinstance(records, pl.DataFrame) else records
    state = MemoryState.of((Facts.of(Events(chunk), _SECRET) for chunk in chunks), study)
    return Dataset(state, study)


def found_in(dataset, method="auto", k=None):
    return [group.members for group in find_groups(dataset.window, method, k)]


def labelled_trace(data, name, **options):
    trace, labels = (data / "sociopatterns" / file for file in LABELLED[name])
    dataset = load([trace], options)
    classes = read_labels(labels, ["Teachers"]).values()
    return dataset, [users.intersection(dataset.window.names) for users in classes]


def ami(found, true):
    """Each user left as noise counts as a group of their own."""
    users = sorted(set().union(*true))
    return adjusted_mutual_info_score(labels_of(true, users), labels_of(found, users))


def true_groups(campus, kind=None, day=0):
    names = campus.names
    return [[names[user] for user in group.members] for group in campus.on(day, kind)]


def stream_of(campus, scans):
    return (hour.filter(scan=scans) for hour in Simulator(campus).hours())


def random_contacts(users, contacts, seed):
    random = np.random.default_rng(seed)
    user, peer = (pl.Series(ids).cast(str) for ids in random.integers(0, users, (2, contacts)))
    table = pl.DataFrame(
        {"time": random.integers(0, 7 * DAY, contacts), "user": user, "peer": peer}
    )
    table = table.with_columns(scan=True, rssi=NO_RSSI, place=None, end=NO_END)
    return table.select(RECORDS.names()).cast(RECORDS)


def studentlife(data):
    return pl.concat(events.records for events in Reading(sorted(data.glob("studentlife/wifi*"))))


def courses(data, users):
    """Those that at least three of the users take."""
    enrolled = read_labels(data / "studentlife/class.csv")
    return {
        name: own for name, all_ in enrolled.items() if len(own := all_.intersection(users)) >= 3
    }


def time_shifted(records, seed):
    """Each user's trace moved by random whole days, around its whole weeks."""
    users, start = records["user"].unique().sort(), records["time"].min()
    days = (records["time"].max() - start + DAY) // (7 * DAY) * 7
    shifts = pl.Series(np.random.default_rng(seed).integers(0, days, len(users)) * DAY)
    moved = pl.col("time") - start + pl.col("user").replace_strict(users, shifts)
    return records.with_columns(time=start + moved % (days * DAY))


def daily_history(dataset):
    return ((day, run.groups, run.changes) for day, run in dataset.runs("auto"))


def reported_changes(campus, window):
    """For each planted merge and split, whether one of the same people was reported in time."""
    first, reported, before = day_number(FIRST_DAY), [], {}
    for day, groups, changes in daily_history(dataset_of(stream_of(campus, True), window=window)):
        after = {group.id: group.members for group in groups}
        for change in changes:
            parts = (
                [before[at] for at in change.before]
                if change.kind == "merge"
                else [after[at] for at in change.after]
            )
            reported.append((day - first, change.kind, parts))
        before = after
    names, outcomes = campus.names, []
    for planted in campus.changes:
        if planted.kind != "form" and planted.day + window < campus.days:
            ids, on = (
                (planted.before, planted.day - 1)
                if planted.kind == "merge"
                else (planted.after, planted.day)
            )
            parts = [
                [names[user] for user in team.members] for team in campus.on(on) if team.id in ids
            ]
            outcomes.append(
                any(
                    kind == planted.kind
                    and 0 <= day - planted.day < window
                    and best_match(seen, parts)[1] >= 0.8
                    for day, kind, seen in reported
                )
            )
    return outcomes


def daily_churn(dataset, settling_days):
    """For each day, the share of users whose group's id is not the day before's."""
    shares, before = [], {}
    for _, groups, _ in daily_history(dataset):
        after = {name: group.id for group in groups for name in group.members}
        users = before.keys() | after.keys()
        shares.append(
            sum(before.get(name) != after.get(name) for name in users) / max(len(users), 1)
        )
        before = after
    return shares[settling_days:]


def scores_given(dataset, groups, days):
    """Scores by (model, lead), with these groups as everyone's mates."""
    known = [Group("", members) for members in groups]
    scored = pl.concat(
        dataset.analyst.scored_day(dataset.window_ending_on(day), known).table() for day in days
    )
    return {(score.model, score.lead): score for score in scores(tallies(scored))}


def strangers(teams, seed):
    """Random groups with no two of one team, who would be true mates after all."""
    random = np.random.default_rng(seed)
    groups = [[] for _ in range(max(map(len, teams)))]
    for team in teams:
        for name, at in zip(team, random.permutation(len(groups)), strict=False):
            groups[at].append(name)
    return groups
