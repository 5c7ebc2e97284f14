"""When a study whose data has changed is worth another pass."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

from coterie import limits

# How long after its clock has leapt a study is still taken to be filled by a replay.
_LEAP_SECONDS = 60
_REST_IN_A_REPLAY = 4


@dataclass
class Schedule:
    """Decides when one study's next pass is due. Times are the wall clock's, in Unix seconds."""

    every: int
    """Seconds of event time between passes."""
    replaying: Callable[[], bool] = lambda: False
    """Whether a replay into the study is unfinished."""
    _digest: str | None = None
    _clock: int | None = None
    _changed_at: float = -inf
    _leapt_at: float = -inf
    _period: int | None = None
    _ran_at: float = -inf
    _took: float = 0

    def due(self, digest: str, clock: int | None, now: float) -> bool:
        """Ask at each look while results are out of date.

        A pass is due when the clock enters a new period, or is half a period late in that.
        Recorded data also gets one when it stops coming. A lull in a live study is no such end.
        """
        quiet, reach = digest == self._digest, self.every + limits.CLOCK_SKEW_SECONDS
        if not quiet:
            self._digest, self._changed_at = digest, now
        if clock is not None and (self._clock is None or abs(clock - self._clock) > reach):
            self._leapt_at = now
        self._clock, period = clock, None if clock is None else clock // self.every
        live = (
            clock is not None
            and clock > now - reach
            and self._changed_at > self._leapt_at + _LEAP_SECONDS
        )
        # Passes that follow one another would take half the machine from the replay they trail.
        if now < self._ran_at + _REST_IN_A_REPLAY * self._took and self.replaying():
            return False
        ended = quiet and not live and now - self._changed_at >= self._took
        if (
            period != self._period
            or now - self._ran_at >= 1.5 * self.every
            or (ended and not self.replaying())
        ):
            self._period, self._ran_at = period, now
            return True
        return False

    def present_took(self, seconds: float) -> None:
        """A lull is an end only once it has lasted this long."""
        self._took = seconds
