"""Users and their ties as a NetworkX graph."""

import networkx

from coterie.groups.records import Grouping
from coterie.views.ties import Ties


def tie_graph(grouping: Grouping, ties: Ties) -> "networkx.Graph[str]":
    """Each user has the ids of their groups in `group`, and each tie its similarity as `weight`."""
    groups = grouping.group_ids()
    graph: networkx.Graph[str] = networkx.Graph()
    graph.add_nodes_from((name, {"group": groups.get(name, "")}) for name in ties.names)
    graph.add_weighted_edges_from(ties.table().iter_rows())
    return graph
