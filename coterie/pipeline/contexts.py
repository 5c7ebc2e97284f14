"""The present's groups in each context, made on demand. The workers keep only the study's own."""

from typing import get_args

import msgspec
from msgspec.structs import replace

from coterie.groups.records import Group
from coterie.pipeline.analyst import Analyst
from coterie.results.queries import NotReadyError
from coterie.settings import Context, Method
from coterie.state.view import StateView
from coterie.window.rolling import StaleStateError, Windows


class ContextGroups(msgspec.Struct, frozen=True):
    """Groups by what people did in some hours of the week alone. Their ids do not last."""

    context: Context
    times: list[str]
    """Such as "mon-fri 09:00-17:00", in the study's time zone."""
    learned: bool
    """False if the data did not show these hours, and the usual ones are assumed."""
    groups: list[Group]
    noise: list[str]
    stability: float | None
    notice: str | None


def groups_by_context(analyst: Analyst, state: StateView, method: Method) -> list[ContextGroups]:
    """For working hours, nights and free time. Raises NotReadyError if the state has moved on."""
    if not (period := analyst.periods(state).current()):
        return []
    windows, selection = Windows(analyst.study.settings), analyst.selector.select(state)
    found = []
    for context in get_args(Context)[1:]:
        try:
            window = windows.window(state, period, selection, context)
        except StaleStateError:
            raise NotReadyError from None
        made, rule = analyst.grouping(window, method), window.selection[-1]
        groups = [replace(one, id=f"{context}-{at}") for at, one in enumerate(made.groups, 1)]
        found.append(
            ContextGroups(
                context, rule.times, rule.learned, groups, made.noise, made.stability, made.notice
            )
        )
    return found
