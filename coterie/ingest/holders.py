"""Who had each device when, by a study's roster."""

from collections import defaultdict
from functools import lru_cache

from coterie import limits
from coterie.ids import key_of
from coterie.registry.study import Study
from coterie.state.roster import Roster


class Holders:
    """Ids are in the spelling that stored events have."""

    def __init__(self, study: Study) -> None:
        rows = Roster.of(study).table.select("device", "name", "start", "stop").rows()
        self._participants = study.participants
        self._spans: dict[int, list[tuple[str, int, int]]] = defaultdict(list)
        for device, *span in rows:
            self._spans[device].append(tuple(span))

    def allow(self, sender: str, device: str, time: int, end: int) -> bool:
        """Whether the sender had the device at `time`, and nobody else until `end`.

        An empty `sender` is a gateway, which speaks for whoever had the device.
        """
        # A token that was made for a badge, and not for a person, goes with the badge.
        if sender == device and sender not in self._participants:
            return True
        held, last = sender == device, max(time, end - 1)
        for holder, start, stop in self._spans.get(key_of(device), ()):
            if holder == sender or not sender:
                held = held or start <= time < stop
            elif start <= last and time < stop:
                return False
        return held

    def enrolled_part(self, device: str, time: int, end: int) -> tuple[int, int] | None:
        """The last part of this stretch of time in which the device was one participant's."""
        for _, start, stop in reversed(self._spans.get(key_of(device), ())):
            if start <= end and time < stop:
                return max(time, start), min(end, stop)
        return None


holders_of = lru_cache(maxsize=limits.STUDIES)(Holders)
