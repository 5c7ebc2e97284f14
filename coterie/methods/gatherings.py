"""Who is together, from the last few minutes of sightings and places."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from coterie.methods.arrays import Ints, Matrix, groups_of, matrix
from coterie.methods.stays import UNDEFINED


def gatherings(sightings: Matrix, scanners: Ints, place: Ints) -> list[Ints]:
    """Users linked by sightings. Those who do not scan are with whoever else is at their place.

    A lone sighting links no one, unless both saw a third person or neither saw anyone else: one
    passer-by would otherwise join two rooms.
    """
    seen = sparse.csr_array(sightings + sightings.T)
    met = (seen > 0).astype(np.int32)
    alone = sparse.diags_array((np.diff(met.indptr) == 1).astype(np.int32), dtype=np.int32)
    links = (seen > 1).astype(np.int32) + met.multiply(met @ met) + alone @ met @ alone
    placed = np.flatnonzero(place != UNDEFINED)
    _, first, crowd = np.unique(place[placed], return_index=True, return_inverse=True)
    silent = ~np.isin(placed, scanners)
    links = links + matrix(placed[silent], placed[first][crowd[silent]], 1, seen.shape)
    return groups_of(connected_components(links, directed=False)[1])
