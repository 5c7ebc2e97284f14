"""Who is together, from the last few minutes of sightings and places.

Users 0 and 1 do not scan, and are at place 5. User 2 is elsewhere:

>>> nothing = sparse.csr_array((3, 3))
>>> gatherings(nothing, scanners=np.array([], int), place=np.array([5, 5, 6]), seed=0)
[array([0, 1])]
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from coterie.groups.block_model.communities import communities
from coterie.numerics.arrays import Bools, Ints, Matrix, groups_of, matrix, rows_of
from coterie.places.stays import UNDEFINED


def gatherings(sightings: Matrix, scanners: Ints, place: Ints, seed: int) -> list[Ints]:
    """Users linked by sightings. Those who do not scan are with whoever else is at their place.

    One passer-by would chain two rooms together, so links between communities are cut.
    """
    seen = sparse.csr_array(sightings + sightings.T)
    silent = ~np.isin(np.arange(len(place)), scanners) & (np.diff(seen.indptr) == 0)
    return linked_within(seen, communities(seen, seed).labels, silent, place)


def linked_within(seen: Matrix, labels: Ints, silent: Bools, place: Ints) -> list[Ints]:
    """Users linked by sightings within a label. The `silent` go with the first at their place."""
    user, other = rows_of(seen), seen.indices
    within = labels[user] == labels[other]
    placed = np.flatnonzero(place != UNDEFINED)
    _, first, crowd = np.unique(place[placed], return_index=True, return_inverse=True)
    joining = silent[placed]
    links = matrix(
        np.append(user[within], placed[joining]),
        np.append(other[within], placed[first][crowd[joining]]),
        1,
        seen.shape,
    )
    return groups_of(connected_components(links, directed=False)[1])
