"""Exports."""

from starlette.responses import Response, StreamingResponse

from coterie.export.events import event_lines
from coterie.export.files import graphml, table_file
from coterie.export.provenance import Provenance
from coterie.export.tables import StoredFindings, parts
from coterie.state.stored import StoredState
from coterie.version import __version__
from coterie_dashboard.backend import Backend
from coterie_dashboard.openapi import ApiRoute
from coterie_dashboard.questions import Question, asking

_BYTES = "application/octet-stream"


def export_routes(backend: Backend) -> list[ApiRoute]:
    return [asking(backend, "export/{file}", _export, _BYTES, "method")]


def _export(asked: Question) -> Response:
    """events.jsonl, graph.graphml, or a table such as groups.csv, .json or .parquet."""
    file, study, method = asked.request.path_params["file"], asked.study, asked.method
    state = StoredState.read(asked.backend.store, study)
    if file == "events.jsonl":
        return StreamingResponse(event_lines(state), media_type=_BYTES)
    made = Provenance(
        __version__, study.name, state.digest, study.settings.changed({"method": method})
    )
    if file == "graph.graphml":
        return Response(graphml(StoredFindings(state), method, made), media_type=_BYTES)
    name, _, suffix = file.partition(".")
    return StreamingResponse(
        table_file(parts(StoredFindings(state), name, method), suffix, made), media_type=_BYTES
    )
