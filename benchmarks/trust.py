"""Thinned traces and measures of confidence and steadiness, for the benchmark and the tests."""

import numpy as np
import polars as pl

import measures as m
from coterie.durations import HOUR
from coterie.evaluation.labels import read_labels
from coterie.formats.reading import Reading
from coterie.groups.methods import find_groups
from coterie.groups.verdict import SURE

THINNINGS = {
    "Half enrolled": {"enrolled": 0.5},
    "Quarter": {"enrolled": 0.25},
    "5 min": {"one_in": 15},
    "5 min, half": {"one_in": 15, "enrolled": 0.5},
    "One day": {"hours": 12},
}


def records_of(path):
    return pl.concat(events.records for events in Reading([path]))


def labelled_records(data, name):
    trace, labels = (data / "sociopatterns" / file for file in m.LABELLED[name])
    return records_of(trace), list(read_labels(labels, ["Teachers"]).values())


def thinned(records, seed, enrolled=1, one_in=1, hours=None, step=20):
    """Keep each user with probability `enrolled`, one `step` in so many, and the first hours."""
    random, users = np.random.default_rng(seed), records["user"].unique().sort()
    kept = users.filter(random.random(len(users)) < enrolled).implode()
    return records.filter(
        pl.col("user").is_in(kept),
        pl.col("peer").is_in(kept) | pl.col("peer").is_null(),
        ~pl.col("scan") | (pl.col("time") // step % one_in == int(random.integers(one_in))),
        hours is None or pl.col("time") < pl.col("time").min() + hours * HOUR,
    )


def present(true, dataset):
    return [own for group in true if (own := set(group).intersection(dataset.window.names))]


def auto(dataset):
    return find_groups(dataset.window, "auto", None)


def sure_share(groups):
    confidence = [own for group in groups for own in group.confidence]
    return float(np.mean(np.array(confidence) >= SURE)) if confidence else 0.0


def sure_pairs(groups, others):
    """How many pairs in one group are both sure, and how many of those `others` has together."""
    label = {name: at for at, members in enumerate(others) for name in members}
    pairs = together = 0
    for group in groups:
        sure = [n for n, own in zip(group.members, group.confidence, strict=True) if own >= SURE]
        counts = np.bincount([label[name] for name in sure if name in label] or [0])
        pairs += len(sure) * (len(sure) - 1) // 2
        together += int((counts * (counts - 1)).sum()) // 2
    return np.array([pairs, together])


def undone_changes(history, within=3):
    """How many pairs are joined or parted on some day, and how many are soon back as they were.

    `history` has each day's groups. Only users who are in a group throughout those days count.
    """
    names = sorted({name for groups in history for members in groups for name in members})
    days = [{name: at for at, own in enumerate(groups) for name in own} for groups in history]
    labels = np.array([[day.get(name, -1) for name in names] for day in days])
    changes = undone = 0
    for day in range(1, len(labels) - within):
        own = labels[day - 1 : day + within + 1]
        own = own[:, (own >= 0).all(axis=0)]
        before, now, *later = own[:, :, None] == own[:, None]
        changes += int((before != now).sum()) // 2
        undone += int(((before != now) & (later == before).any(axis=0)).sum()) // 2
    return changes, undone
