"""Groups on the public traces and the simulator, beside Leiden and Infomap."""

import os
from statistics import mean, median

import infomap
import numpy as np
import polars as pl
from scipy import sparse

import measures as m
import trust
from accuracy_rows.printing import table
from coterie.api import load
from coterie.groups.block_model.communities import communities
from coterie.groups.similarity.ers import sighting_counts, symmetric
from coterie.groups.verdict import verdict
from coterie.numerics.arrays import groups_of
from coterie_replay.campus import Campus
from coterie_replay.simulator import Simulator
from method_peers import leiden as leiden_peer
from method_peers import louvain
from method_rows.planted import lfr

# Those below 100 were in view while `auto` was designed.
SEEDS = range(100, 100 + int(os.environ.get("COTERIE_SEEDS", "5")))


def edges(weights):
    upper = sparse.triu(weights).tocoo()
    return list(zip(upper.row.tolist(), upper.col.tolist(), upper.data.tolist(), strict=True))


def leiden(weights):
    return leiden_peer.best_labels(leiden_peer.graph(weights))


def map_equation(weights):
    model = infomap.Infomap("--two-level --silent --num-trials 10 --seed 1")
    model.add_links(edges(weights))
    modules = model.run().modules()
    return [modules.get(user, -1) for user in range(weights.shape[0])]


def by_labels(cluster, persistent):
    def run(dataset, _):
        window = dataset.window
        weights = window.persistence() if persistent else symmetric(window.pairs(sighting_counts))
        return [
            [window.names[user] for user in group]
            for group in groups_of(np.array(cluster(weights)))
        ]

    return run


def labelled(data):
    traces = [m.labelled_trace(data, name) for name in m.LABELLED]
    methods = {
        "`auto`": lambda dataset, _: m.found_in(dataset),
        **{
            f"`{name}`, told k": lambda dataset, k, name=name: m.found_in(dataset, name, k)
            for name in ("etcs-spectral", "ers-spectral", "ers-som", "eigenbehavior-spectral")
        },
        "Leiden, sightings": by_labels(leiden, False),
        "Leiden, persistence": by_labels(leiden, True),
        "Infomap, sightings": by_labels(map_equation, False),
        "Infomap, persistence": by_labels(map_equation, True),
    }
    amis = {
        name: [m.ami(run(s, len(true)), true) for s, true in traces]
        for name, run in methods.items()
    }
    amis["`auto`, worst of other seeds"] = [
        min(m.ami(m.found_in(m.labelled_trace(data, name, seed=seed)[0]), true) for seed in SEEDS)
        for name, (_, true) in zip(m.LABELLED, traces, strict=True)
    ]
    table(
        "AMI",
        ["Method", *m.LABELLED, "Mean"],
        ([name, *own, mean(own)] for name, own in amis.items()),
    )


def oracle(dataset, true):
    """Told everyone else's label, it puts each user where modularity gains most."""
    window = dataset.window
    weights, known = window.persistence().toarray(), np.zeros((len(window.names), len(true)))
    for label, members in enumerate(window.numbers(true)):
        known[members, label] = 1
    strength = weights.sum(axis=1)
    gains = weights - np.outer(strength, strength) / strength.sum()
    np.fill_diagonal(gains, 0)
    return [[window.names[user] for user in own] for own in groups_of((gains @ known).argmax(1))]


def thin(data):
    methods = {
        "`auto`": lambda dataset, _: m.found_in(dataset),
        "`auto` on the counts alone": by_labels(lambda own: communities(own, 0).labels, True),
        "Leiden, persistence": by_labels(leiden, True),
        "Leiden, log(1 + persistence)": by_labels(lambda own: leiden(own.log1p()), True),
        "Oracle": oracle,
    }
    amis = {name: {column: [] for column in trust.THINNINGS} for name in methods}
    for records, labels in (trust.labelled_records(data, name) for name in m.LABELLED):
        for column, how in trust.THINNINGS.items():
            for seed in SEEDS[:1] if "hours" in how else SEEDS:
                dataset = m.dataset_of(trust.thinned(records, seed, **how))
                true = trust.present(labels, dataset)
                for name, run in methods.items():
                    amis[name][column].append(m.ami(run(dataset, true), true))
    means = {name: [mean(one) for one in own.values()] for name, own in amis.items()}
    rows = ([name, *own, mean(own)] for name, own in means.items())
    table("AMI on thin data", ["Method", *trust.THINNINGS, "Mean"], rows)


def confidence(data):
    def row(name, records, true=None):
        groups, *others = (trust.auto(m.dataset_of(records, seed=seed)) for seed in (0, *SEEDS[:3]))
        again = sum(trust.sure_pairs(groups, [g.members for g in own]) for own in others)
        truly = true and trust.sure_pairs(groups, true)
        shares = (own[1] / own[0] if own is not None and own[0] else "" for own in (again, truly))
        stability = verdict("auto", groups, 1)["stability"] or ""
        return name, len(groups), stability, trust.sure_share(groups), *shares

    def rows():
        for name in m.LABELLED:
            records, true = trust.labelled_records(data, name)
            yield row(name, records, true)
            yield row("The same, 5 min, half", trust.thinned(records, SEEDS[0], 0.5, 15), true)
        yield row("Conference", trust.records_of(next(data.glob("sociopatterns/ht2009*"))))
        for days, enrolled, one_in in ((1, 0.5, 1), (1, 0.5, 12), (1, 1, 36), (5, 0.25, 12)):
            campus = Campus(400, days, SEEDS[0], stable=True)
            scans = pl.concat(m.stream_of(campus, True))
            yield row(
                f"Simulated: {days} d, {enrolled:.0%} enrolled, a scan in {5 * one_in} min",
                trust.thinned(scans, SEEDS[0], enrolled, one_in, step=300),
                m.true_groups(campus, "team"),
            )

    columns = ["Trace", "Groups", "Stability", "Sure", "Together again", "Truly together"]
    table("Members who are 90% sure, and pairs of them in one group", columns, rows())


def both_streams(_):
    campus = Campus(400, 1, SEEDS[0], stable=True)
    records = trust.thinned(pl.concat(Simulator(campus).hours()), SEEDS[0], 0.5, 36, step=300)
    streams = {
        "Scans": records.filter("scan"),
        "Scans and rooms": records,
        "Scans and one tower for all": records.with_columns(
            place=pl.when(~pl.col("scan")).then(pl.lit("tower"))
        ),
    }
    datasets = {name: m.dataset_of(own) for name, own in streams.items()}
    true = trust.present(m.true_groups(campus, "team"), datasets["Scans"])
    rows = ((name, m.ami(m.found_in(own), true)) for name, own in datasets.items())
    table("A simulated day, half enrolled, with a scan every three hours", ["Given", "AMI"], rows)


def campuses(_):
    def rows():
        for users, largest in ((50, 20), (200, 80), (1000, 200), (5000, 200)):
            campus = Campus(users, 7, 11, (4, largest), stable=True)
            true = m.true_groups(campus, "team")
            scans, towers = (m.dataset_of(m.stream_of(campus, kind)) for kind in (True, False))
            found = [m.found_in(scans), m.found_in(towers), by_labels(leiden, True)(scans, None)]
            sizes = f"{len(true)}, of {min(map(len, true))} to {max(map(len, true))}"
            yield users, sizes, *(m.ami(groups, true) for groups in found)

    columns = ["Users", "Teams", "`auto`, scans", "`auto`, towers", "Leiden, persistence"]
    table("AMI on a simulated week", columns, rows())
    cases = [(users, users * each) for users in (20, 200, 2000) for each in (1, 3, 10, 100, 1000)]
    groups = sum(len(m.found_in(m.dataset_of(m.random_contacts(*case, 0)))) for case in cases)
    print(f"\nGroups in {len(cases)} traces of uniformly random contacts: {groups}")


def faint_groups(_):
    def rows():
        for mixing in (0.3, 0.4, 0.5, 0.6, 0.7):
            weights, true = lfr(5000, mixing)
            peers = leiden(weights), louvain.labels(louvain.graph(weights)), map_equation(weights)
            found = communities(weights, 0).labels, *peers
            named = ([own.tolist() for own in groups_of(np.array(one))] for one in (true, *found))
            planted, ours, *theirs = named
            yield mixing, len(planted), len(ours), *(m.ami(one, planted) for one in (ours, *theirs))

    columns = ["Ties that leave a group", "Groups", "`auto` finds", "`auto`", "Leiden", "PLM"]
    columns += ["Infomap"]
    table("AMI on LFR networks", columns, rows())


def identity(data):
    outcomes = m.reported_changes(Campus(600, 80, 13), 28)
    print(
        f"\nPlanted merges and splits reported within 28 days: {sum(outcomes)} of {len(outcomes)}"
    )
    stable = m.dataset_of(m.stream_of(Campus(600, 60, 14, stable=True), True), window=28)
    churn = m.daily_churn(stable, 1)
    print(f"Stable campus, users who change group a day: {mean(churn):.2%}")
    reality = load(list(data.glob("reality-mining/*.bz2")), {"window": 28})
    churn = m.daily_churn(reality, 28)
    print(f"Reality Mining, from the 29th day: mean {mean(churn):.1%}, median {median(churn):.1%}")
    history = [[group.members for group in groups] for _, groups, _ in m.daily_history(reality)]
    changes, undone = trust.undone_changes(history[27:])
    print(f"Pairs joined or parted: {changes:,}. Undone within three days: {undone / changes:.1%}")


TABLES = [labelled, thin, confidence, both_streams, campuses, faint_groups, identity]
