"""Groups on the public traces and the simulator, beside Leiden and Infomap."""

from statistics import mean, median

import infomap
import numpy as np
from scipy import sparse

import measures as m
from accuracy_rows.printing import table
from coterie.api import load
from coterie.groups.block_model.search import communities
from coterie.groups.similarity.ers import sighting_counts, symmetric
from coterie.numerics.arrays import groups_of
from coterie_replay.campus import Campus
from method_peers import leiden as leiden_peer
from method_rows.planted import lfr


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
    seeded = [
        by_labels(lambda w, seed=seed: communities(w, seed).labels, True) for seed in range(20)
    ]
    amis["`auto`, worst of 20 seeds"] = [
        min(m.ami(run(s, None), true) for run in seeded) for s, true in traces
    ]
    table(
        "AMI",
        ["Method", *m.LABELLED, "Mean"],
        ([name, *own, mean(own)] for name, own in amis.items()),
    )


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
        for mixing in (0.5, 0.6, 0.7):
            weights, true = lfr(5000, mixing)
            found = communities(weights, 0).labels, leiden(weights), map_equation(weights)
            named = ([own.tolist() for own in groups_of(np.array(one))] for one in (true, *found))
            planted, ours, *theirs = named
            yield mixing, len(planted), len(ours), *(m.ami(one, planted) for one in (ours, *theirs))

    columns = ["Ties that leave a group", "Groups", "`auto` finds", "`auto`", "Leiden", "Infomap"]
    table("AMI on LFR networks", columns, rows())


def identity(data):
    outcomes = m.reported_changes(Campus(600, 80, 13), 28)
    print(
        f"\nPlanted merges and splits reported within 28 days: {sum(outcomes)} of {len(outcomes)}"
    )
    stable = m.dataset_of(m.stream_of(Campus(600, 60, 14, stable=True), True), window=28)
    churn = m.daily_churn(stable, 1)
    print(f"Stable campus, users who change group a day: {mean(churn):.2%}")
    churn = m.daily_churn(load(list(data.glob("reality-mining/*.bz2")), {"window": 28}), 28)
    print(f"Reality Mining, from the 29th day: mean {mean(churn):.1%}, median {median(churn):.1%}")


TABLES = [labelled, campuses, faint_groups, identity]
