"""The web page as one self-contained report, of a trace or of a running study."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date

from msgspec.structs import asdict, replace

from coterie.dataset import Dataset
from coterie.export.one_file import one_file
from coterie.formats.findings import Finding
from coterie.groups.methods import similarity
from coterie.groups.records import Grouping
from coterie.results.archive import Archive
from coterie.results.index import Entry
from coterie.results.queries import NotReadyError, Results
from coterie.settings import Method
from coterie.store import transact
from coterie.upkeep.health import Health
from coterie.views.alluvium import alluvium, spread
from coterie.views.areas import learned_notes
from coterie.views.pictures import Picture, picture
from coterie.views.profiles import Profile, Profiler
from coterie.window.strays import REMEDY, StrayClock

_DAYS_OF_COVERAGE = 60


def report_page(dataset: Dataset, grouping: Grouping, findings: Sequence[Finding] = ()) -> str:
    """A trace's report. With a window of `all` it has no changes, which would take a run a day."""
    window, method = dataset.window, grouping.method
    answers = _present(
        grouping,
        picture(window, grouping.groups, *similarity(window, method)),
        Profiler(window).profiles(grouping.groups),
        Health.of_recording(dataset.state, dataset.study),
    )
    if dataset.settings.window != "all":
        answers |= _past(dataset.history(method))
    strays = _as_findings(dataset.periods.stray_clocks)
    findings = list(dict.fromkeys([*findings, *strays]))
    return one_file(answers | {"findings": findings, "notes": learned_notes(window)})


def study_report(results: Results, method: Method, names: Mapping[str, str], health: Health) -> str:
    """A study's report, with the owner's `names` for its groups. Raises NotReadyError."""
    present, runs = results.every_grouping(method)
    drawn, store, study = results.picture(method), results.store, results.study
    profiles = transact(
        store,
        Archive.space(study),
        lambda own: Archive(own, study).view(f"profiles/{method}", dict[str, Profile]),
    )
    # Each of these is a read of its own, between which the workers may have written.
    if results.grouping(method) != present:
        raise NotReadyError
    answers = _present(present, drawn, profiles or {}, health) | _past(runs)
    findings, areas = _as_findings(results.stray_clocks()), results.areas()
    answers |= {"findings": findings, "notes": areas.notes if areas else []}
    return one_file(answers | {"groups/names": {"names": names}})


def _present(
    grouping: Grouping, drawn: Picture | None, profiles: Mapping[str, Profile], health: Health
) -> dict[str, object]:
    everyone, analysed = slice(None), grouping.digest == health.digest
    return {
        "status": {
            "users": health.people.height,
            "analysed": analysed,
            "methods": [grouping.method],
        }
        | {"settings": replace(grouping.settings, method=grouping.method)},
        "groups": asdict(replace(grouping, changes=[])) | {"total": len(grouping.groups)},
        "groups/picture": drawn,
        **{f"groups/{group}/profile": profile for group, profile in profiles.items()},
        "health": health.summary(health.people, everyone),
        "coverage": health.coverage(health.people, everyone, _DAYS_OF_COVERAGE),
    }


def _past(runs: Iterable[Grouping]) -> dict[str, object]:
    days: dict[date, Grouping] = {run.last_day: run for run in runs if run.last_day}
    return {
        "history": {"counts": {day: Entry.of(run).counts for day, run in days.items()}},
        "history/flows": alluvium([days[day] for day in spread(list(days))]),
        "changes": {"days": {day: run.changes for day, run in days.items() if run.changes}},
    }


def _as_findings(strays: Iterable[StrayClock]) -> list[Finding]:
    return [Finding("stray_clock", str(one), REMEDY) for one in strays]
