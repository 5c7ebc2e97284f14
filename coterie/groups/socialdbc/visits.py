"""One day's visits as bits, which every window that holds the day can use.

A user stays 25 minutes from 01:00, and 5 minutes from 02:00. Only the first is a visit:

>>> time, amount = np.array([(3600, 900), (4500, 600), (7200, 300)]).T
>>> stays = Stays(0, np.zeros(3, int), np.zeros(3, int), time, amount, np.ones(3, bool))
>>> bin(DayVisits(stays).slots(Slotting(np.array([1800]), np.array([600])))[0, 0])
'0b100'
"""

from dataclasses import dataclass

import numpy as np

from coterie.coding import starts_of_runs
from coterie.numerics.arrays import Bools, Ints, run_starts
from coterie.numerics.compiled import compiled
from coterie.places.stays import Stays

_QUARTER = 900


@dataclass(frozen=True, eq=False)
class Slotting:
    """For each place: its slots' length, and the stay in one that a visit must exceed."""

    slot: Ints
    """A multiple of a quarter of an hour."""
    min_stay: Ints


class DayVisits:
    """A row for each `user` and `place`. A day's slots are two numbers of 48 bits each."""

    def __init__(self, stays: Stays) -> None:
        stays = stays.in_slots(_QUARTER) if (stays.time % _QUARTER).any() else stays
        first, quarter = run_starts(stays.user, stays.place), stays.time // _QUARTER
        self.user, self.place = stays.user[first], stays.place[first]
        # Most of a stay is whole quarters of an hour, which are kept as one run.
        starts = starts_of_runs(stays.amount, quarter - np.arange(len(stays), dtype=np.int32))
        starts[first] = True
        runs = np.flatnonzero(starts)
        self._runs = (
            np.append(np.searchsorted(runs, first), len(runs)).astype(np.int32),
            quarter[runs].astype(np.int8),
            np.diff(runs, append=len(stays)).astype(np.int8),
            stays.amount[runs].astype(np.int16),
        )
        self._slots = np.zeros((len(first), 2), np.int64)
        self._slotting: Slotting | None = None
        self.observed = np.zeros((stays.user.max(initial=0) + 1, 96), bool)
        """By user and quarter of an hour, whether anything is known of where they were."""
        self.observed.reshape(-1)[stays.user * np.int64(96) + quarter] = True

    def slots(self, slotting: Slotting) -> Ints:
        """Each row's slots with a visit. Only places that are slotted anew are gone through."""
        former, stale = self._slotting, np.ones(len(slotting.slot), bool)
        if former:
            stale = (slotting.slot != former.slot) | (slotting.min_stay != former.min_stay)
        if stale.any():
            _mark(*self._runs, self.place, stale, slotting.slot, slotting.min_stay, self._slots)
        self._slotting = slotting
        return self._slots


@compiled
def _mark(
    bounds: Ints,
    first_quarter: Ints,
    quarters: Ints,
    amount: Ints,
    place: Ints,
    stale: Bools,
    lengths: Ints,
    min_stay: Ints,
    slots: Ints,
) -> None:
    for row in range(len(place)):
        if stale[place[row]]:
            length, least = lengths[place[row]] // _QUARTER, min_stay[place[row]]
            slots[row, 0] = slots[row, 1] = slot = stayed = 0
            for run in range(bounds[row], bounds[row + 1]):
                for quarter in range(first_quarter[run], first_quarter[run] + quarters[run]):
                    if quarter >= (slot + 1) * length:
                        slot, stayed = quarter // length, 0
                    stayed += amount[run]
                    if stayed > least:
                        slots[row, slot // 48] |= 1 << slot % 48
