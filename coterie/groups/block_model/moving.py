"""The two compiled steps of Louvain's method: moving nodes between groups, and contracting groups.

Both take a symmetric sparse matrix with an empty diagonal, as its three CSR arrays.
"""

from typing import Any

from numpy.typing import NDArray

from coterie.numerics.arrays import Bools, Floats
from coterie.numerics.compiled import compiled

Indices = NDArray[Any]


@compiled
def move_nodes(
    bounds: Indices,
    others: Indices,
    weights: Floats,
    strength: Floats,
    cost: float,
    sweeps: int,
    order: Indices,
    labels: Indices,
    scratch: tuple[Floats, Floats, Indices, Bools],
) -> int:
    """Move each node to the group that pulls it most, until none moves. Returns the moves made.

    A group's pull is the node's weight to it, less `cost` times the product of their strengths.
    After the first sweep, only the neighbours of nodes that moved are looked at.
    `scratch` is zeros, with room for one more than the nodes.
    """
    totals, links, linked, settled = scratch
    for node in range(len(labels)):
        totals[labels[node]] += strength[node]
    moves = 0
    for _ in range(sweeps):
        before = moves
        for node in order:
            if settled[node]:
                continue
            own, count, price = labels[node], 0, cost * strength[node]
            for cell in range(bounds[node], bounds[node + 1]):
                group = labels[others[cell]]
                linked[count] = group
                count += links[group] == 0
                links[group] += weights[cell]
            totals[own] -= strength[node]
            best, top = own, links[own] - price * totals[own] + 1e-7 * strength[node]
            for at in range(count):
                group = linked[at]
                pull = links[group] - price * totals[group]
                links[group] = 0
                if pull > top:
                    best, top = group, pull
            totals[best] += strength[node]
            settled[node] = True
            if best != own:
                labels[node], moves = best, moves + 1
                for cell in range(bounds[node], bounds[node + 1]):
                    settled[others[cell]] &= labels[others[cell]] == best
        if moves == before:
            break
    return moves


@compiled
def contract(
    bounds: Indices,
    others: Indices,
    weights: Floats,
    labels: Indices,
    order: Indices,
    scratch: tuple[Floats, Indices],
    result: tuple[Indices, Indices, Floats, Floats],
) -> None:
    """Fill `result` with the CSR arrays of the weights between groups, and the weight within each.

    Labels count from 0 without gaps, and `order` sorts the nodes by them.
    """
    links, linked = scratch
    new_bounds, new_others, new_weights, inside = result
    count = filled = 0
    for at in range(len(order)):
        node = order[at]
        own = labels[node]
        for cell in range(bounds[node], bounds[node + 1]):
            group = labels[others[cell]]
            linked[count] = group
            count += links[group] == 0
            links[group] += weights[cell]
        if at + 1 < len(order) and labels[order[at + 1]] == own:
            continue
        inside[own] = links[own]
        for each in range(count):
            group = linked[each]
            if group != own:
                new_others[filled], new_weights[filled] = group, links[group]
                filled += 1
            links[group] = 0
        new_bounds[own + 1], count = filled, 0
