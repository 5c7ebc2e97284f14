"""Spectral clustering and `auto`, on simulated networks of 100 groups."""

from functools import partial

from sklearn.metrics import adjusted_mutual_info_score

from costs import cost_of, print_row
from coterie.groups.clustering.spectral import spectral_clustering
from coterie.groups.estimators import BlockModel
from method_peers import leiden, louvain, sklearn_spectral
from method_rows.planted import lfr, planted
from method_rows.repeating import check, side_by_side

GROUPS, MIXING = 100, 0.5
REPEATS = {5000: 5, 50_000: 2}
_EQUAL_AMI = 0.002


def spectral():
    for users, repeats in REPEATS.items():
        weights, true = planted(users, GROUPS)
        ours = partial(spectral_clustering, weights, GROUPS, 0)
        goal = adjusted_mutual_info_score(true, ours()) - _EQUAL_AMI
        for tolerance in sklearn_spectral.TOLERANCES:
            theirs = partial(sklearn_spectral.labels, weights, GROUPS, tolerance)
            if adjusted_mutual_info_score(true, theirs()) >= goal:
                break
        peer = f"scikit-learn, LOBPCG to {tolerance}"
        _row("Spectral", true, side_by_side(ours, theirs, repeats), peer, 3)


def auto():
    """Each side is given its own form of the network, ready made."""
    BlockModel().fit(planted(200, 4)[0])
    for users, repeats in REPEATS.items():
        networks = {"planted": planted(users, GROUPS), "LFR": lfr(users, MIXING)}
        for kind, (weights, true) in networks.items():
            peers = {
                "igraph's Leiden": (partial(leiden.quick_labels, leiden.graph(weights)), 2),
                "NetworKit's PLM": (partial(louvain.labels, louvain.graph(weights)), 1),
            }
            for peer, (theirs, target) in peers.items():
                sides = side_by_side(partial(BlockModel().fit_predict, weights), theirs, repeats)
                _row(f"`BlockModel.fit`, {kind}", true, sides, peer, target)
            _, cost = cost_of(partial(getattr, BlockModel().fit(weights), "confidence_"))
            print(f"Its confidence takes a further {cost}.", flush=True)


def _row(path, true, sides, peer, target):
    (our_labels, ours), (their_labels, theirs) = sides
    ami, their_ami = (adjusted_mutual_info_score(true, own) for own in (our_labels, their_labels))
    check(ami >= their_ami - _EQUAL_AMI, f"{path} has AMI {ami:.3f} against {their_ami:.3f}")
    given = f"{len(true):,} simulated users"
    print_row(f"{path}, AMI {ami:.3f}", given, ours, f"{peer}, AMI {their_ami:.3f}", theirs, target)
