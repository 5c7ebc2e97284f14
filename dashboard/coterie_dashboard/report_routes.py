"""A running study's one-file report."""

from litestar import MediaType, Response

from coterie.errors import InputError
from coterie.results.naming import group_names
from coterie.results.queries import NotReadyError
from coterie_dashboard.parameters import KeptMethod, StudyResults, TheBackend, TheCaller
from coterie_dashboard.routing import get
from coterie_dashboard.rules import READERS


@get("/api/report", media_type=MediaType.HTML, allow=READERS)
def get_report(
    backend: TheBackend, caller: TheCaller, results: StudyResults, method: KeptMethod
) -> Response[str]:
    """The groups, their changes and each user's coverage, as one HTML file that needs no server.

    As with an export, results that are not ready give 503, and the header Coterie-Up-To-Date is
    false for those that are older than the study's events.
    """
    from coterie.export.report import study_report

    study = results.study
    if not backend.health.findings(study).health.streams:
        raise InputError(f"No participant of study {study.name!r} has been heard yet.")
    history = results.history(method)
    if not (digest := history.digest):
        raise NotReadyError
    health = backend.health.findings(study, fresh=True).health
    # Groups that were made before the first events came would give an empty report.
    if digest != health.digest and not history.days:
        raise NotReadyError
    names = group_names(results, backend.studies.group_names, method)
    page = study_report(results, method, names, health)
    backend.record(caller, study.name, "export", f"Exported the report by {method}.")
    headers = {
        "Content-Disposition": f'attachment; filename="{study.name}-report.html"',
        "Coterie-Up-To-Date": str(digest == health.digest).lower(),
    }
    return Response(page, headers=headers)


ROUTES = [get_report]
