"""What the others' movements say of where one user is."""

import numpy as np
from scipy import sparse

from coterie.methods.arrays import Floats, Ints, matrix, strongest
from coterie.methods.stays import UNDEFINED
from coterie.methods.timeline import Timeline

_FOLLOWED, _LARGEST_TELLING_CROWD = 6, 50


def followed(timeline: Timeline) -> list[Ints]:
    """For each user, those with whom they most often arrived somewhere."""
    places = timeline.places
    arrived = (np.diff(places, axis=1, prepend=UNDEFINED) != 0) & (places != UNDEFINED)
    user, column = np.nonzero(arrived & timeline.counted)
    codes = places[user, column] * np.int64(places.shape[1]) + column
    _, arrival, crowd = np.unique(codes, return_inverse=True, return_counts=True)
    telling = (crowd[arrival] > 1) & (crowd[arrival] <= _LARGEST_TELLING_CROWD)
    arrivals = matrix(user[telling], arrival[telling], 1, (len(places), len(crowd)))
    return strongest(sparse.csr_array(arrivals @ arrivals.T), _FOLLOWED)


class Crowds:
    """Everyone's comings and goings in some of a timeline's slots."""

    def __init__(self, timeline: Timeline, columns: Ints) -> None:
        self._places, self._kinds = timeline.places, np.int64(timeline.places.max(initial=0)) + 1
        now, before = self._places[:, columns], self._before(slice(None), columns)
        both = (now != UNDEFINED) & (before != UNDEFINED)
        self._present, self._earlier = _Tally(now, columns), _Tally(before, columns)
        self._left = _Tally(np.where(both, before, UNDEFINED), columns)
        self._moved = _Tally(np.where(both, before * self._kinds + now, UNDEFINED), columns)

    def clues(self, user: int, columns: Ints, here: Ints, places: Ints) -> Floats:
        """For each slot and candidate place, given where the user last was. They are left out."""
        columns, here = columns[:, None], here[:, None]
        own, before = self._places[user, columns], self._before(user, columns)
        went = (own != UNDEFINED) & (before == here)
        counts = (
            self._present.at(places, columns) - (own == places),
            self._earlier.at(places, columns) - (before == places),
            self._moved.at(here * self._kinds + places, columns) - (went & (own == places)),
            self._left.at(here, columns) - went,
        )
        valid = (places != UNDEFINED) & (here != UNDEFINED)
        present, earlier, came, company = (np.where(valid, count, 0) for count in counts)
        gone = (places == here) * (company - came) / (company + 1)
        return np.stack([*np.log1p([present, earlier, came]), came / (company + 1), gone], axis=-1)

    def _before(self, users: int | slice, columns: Ints) -> Ints:
        return np.where(columns > 0, self._places[users, columns - 1], UNDEFINED)


class _Tally:
    """How many people had each value in each column."""

    def __init__(self, values: Ints, columns: Ints) -> None:
        self._width = np.int64(columns.max(initial=0)) + 1
        codes, counts = np.unique(
            (values * self._width + columns)[values != UNDEFINED], return_counts=True
        )
        self._codes, self._counts = np.append(codes, 2**62), np.append(counts, 0)

    def at(self, values: Ints, columns: Ints) -> Ints:
        codes = values * self._width + columns
        found = np.searchsorted(self._codes, codes)
        return np.where(self._codes[found] == codes, self._counts[found], 0)
