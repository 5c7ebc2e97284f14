"""Modularity by leidenalg, run until an iteration gains nothing."""

import igraph
import leidenalg
from scipy import sparse


def graph(weights):
    upper = sparse.triu(weights).tocoo()
    edges = zip(upper.row.tolist(), upper.col.tolist(), strict=True)
    return igraph.Graph(weights.shape[0], list(edges), edge_attrs={"weight": upper.data.tolist()})


def labels(network):
    kind = leidenalg.ModularityVertexPartition
    return leidenalg.find_partition(
        network, kind, weights="weight", n_iterations=-1, seed=0
    ).membership
