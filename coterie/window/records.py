"""What every result says of the window that it was made from."""

from datetime import date

import msgspec

from coterie.settings import Settings


class Rule(msgspec.Struct, frozen=True, omit_defaults=True):
    """What one rule for selecting users or hours did."""

    setting: str
    dropped: int | None
    """None if it was skipped, because the trace lacks what it counts."""
    times: list[str] = []
    """Of `context`, which drops no one: its hours, such as "mon-fri 09:00-17:00"."""
    learned: bool = False
    """Whether the data showed those hours. If not, they are the usual ones."""

    def __str__(self) -> str:
        if self.setting == "context":
            how = (
                "learned from the data"
                if self.learned
                else "assumed since the data does not show it"
            )
            return f"--context is {'; '.join(self.times) or 'no hour'}, {how}"
        did = (
            "skipped: the trace has none"
            if self.dropped is None
            else f"dropped {self.dropped} users"
        )
        return f"--{self.setting.replace('_', '-')} {did}"


class Result(msgspec.Struct, frozen=True, kw_only=True):
    """Says which days, settings, release and state a result was made from."""

    study: str
    first_day: date | None
    last_day: date | None
    settings: Settings
    seed: int
    version: str
    digest: str
    """Of the study's whole state; for a past day, of the counts and visits in its window."""
