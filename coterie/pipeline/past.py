"""A past day's picture and profiles, made on demand. The workers keep only the present's."""

from dataclasses import dataclass

from coterie.errors import InputError
from coterie.groups.methods import similarity
from coterie.groups.records import Grouping
from coterie.localtime import day_number
from coterie.pipeline.analyst import Analyst
from coterie.results.archive import Archive
from coterie.results.queries import NotReadyError, Results
from coterie.state.stored import StoredState
from coterie.store import transact
from coterie.views.pictures import Picture, picture
from coterie.views.profiles import Profile, Profiler
from coterie.window.rolling import StaleStateError


@dataclass(frozen=True)
class DayViews:
    picture: Picture | None
    profiles: dict[str, Profile]


def views_of(results: Results, grouping: Grouping) -> DayViews:
    """Read the window that a closed day's groups were made from, and describe them.

    Raises InputError if its events have expired, and NotReadyError if they have changed since.
    """
    if not (grouping.groups and grouping.last_day):
        return DayViews(None, {})
    day = day_number(grouping.last_day)
    store, study = results.store, results.study
    if day <= transact(store, Archive.space(study), lambda own: Archive(own, study).index.final):
        raise InputError("The events of that day's window have expired. Only its groups are kept.")
    analyst, state = Analyst(study), StoredState.read(store, study)
    periods = analyst.periods(state)
    try:
        window = analyst.window(state, periods.ending_on(day) if periods.days_with_data else None)
    except StaleStateError:
        raise NotReadyError from None
    if window.period.digest != grouping.digest or set(window.names) != grouping.users:
        raise NotReadyError
    return DayViews(
        picture(window, grouping.groups, *similarity(window, grouping.method)),
        Profiler(window).profiles(grouping.groups),
    )
