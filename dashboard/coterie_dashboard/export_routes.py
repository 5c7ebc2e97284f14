"""Exports."""

from collections.abc import Iterator
from typing import Annotated

from litestar.params import FromPath, QueryParameter
from litestar.response import Stream

from coterie.export.coverage import coverage_file
from coterie.export.events import event_lines
from coterie.export.occupancy import OCCUPANCY_TABLES, occupancy_file, occupancy_tables
from coterie.export.study_files import result_file
from coterie.state.stored import StoredState
from coterie_dashboard.parameters import KeptMethod, StudyResults, TheBackend, TheCaller
from coterie_dashboard.refusals import StatusError
from coterie_dashboard.routing import get
from coterie_dashboard.rules import AGGREGATES
from coterie_dashboard.threads import streamed

_Noise = Annotated[bool, QueryParameter(description="Also list the users who are in no group.")]


@get("/api/export/{file:str}", media_type="application/octet-stream", allow=AGGREGATES)
def get_export(
    results: StudyResults,
    method: KeptMethod,
    backend: TheBackend,
    caller: TheCaller,
    file: FromPath[str],
    noise: _Noise = False,
) -> Stream:
    """events.jsonl, graph.graphml, or a table such as groups.csv, .json or .parquet.

    Results that are not ready give 503. The header Coterie-Up-To-Date is false for those that are
    older than the study's events or settings. An aggregate token gets only occupancy's tables.
    """
    (name, _, suffix), study = file.partition("."), results.study
    if not (caller.sees_individuals or name in OCCUPANCY_TABLES):
        raise StatusError(403, f"An aggregate token can export only {', '.join(OCCUPANCY_TABLES)}.")
    state, current = StoredState.read(results.store, study), True
    chunks: Iterator[bytes]
    if file == "events.jsonl":
        chunks = event_lines(state)
    elif name == "coverage":
        chunks = coverage_file(backend.health.findings(study, fresh=True).health, suffix)
    elif name in OCCUPANCY_TABLES:
        least = max(study.settings.min_count, caller.smallest_crowd)
        digest, parts = occupancy_tables(results, name, least)
        chunks = occupancy_file(results, parts, suffix, backend.shown(caller, digest), least)
        current = digest == state.digest
    else:
        made, chunks = result_file(results, file, method, noise)
        settings = made.settings.changed({"method": study.settings.method})
        current = (made.digest, settings) == (state.digest, study.settings.of_results)
    backend.record(caller, study.name, "export", f"Exported {file}.")
    return Stream(streamed(chunks), headers={"Coterie-Up-To-Date": str(current).lower()})


ROUTES = [get_export]
