"""A whole trace, loaded for analysis or evaluation."""

from coterie.analysis.analyst import Analyst
from coterie.analysis.period import Periods
from coterie.analysis.window import Window
from coterie.errors import InputError
from coterie.registry.study import Study
from coterie.settings import Method
from coterie.state.view import StateView

SCHEMES: tuple[Method, ...] = ("etcs-spectral", "ers-spectral", "ers-som", "eigenbehavior-spectral")
"""The paper's four."""


class Subject:
    def __init__(self, state: StateView, study: Study) -> None:
        self.state, self.settings, self.analyst = state, study.settings, Analyst(study)
        self.periods = Periods(state, study.settings)
        self.window = self.analyst.window(state, self.periods.current())
        if not self.window.names:
            rules = "".join(f" {rule}." for rule in self.window.selection)
            raise InputError(f"No events are left within the chosen days, hours and users.{rules}")

    def window_ending_on(self, day: int) -> Window:
        return self.analyst.window(self.state, self.periods.ending_on(day))

    def notes(self) -> list[str]:
        size = f"{len(self.window.names)} users on {len(self.window.days)} days."
        return [*(f"{rule}." for rule in self.window.selection), size]
