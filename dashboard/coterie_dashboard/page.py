"""The web page: a study's groups and the account of its records."""

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from coterie.analysis.queries import Results
from coterie_dashboard.backend import Backend, method_of

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


def page_route(backend: Backend) -> Route:
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    template = templates.get_template("page.html")

    def page(request: Request) -> Response:
        study = backend.study(request)
        method = method_of(request, study)
        html = template.render(
            studies=backend.studies.all(fresh=False),
            study=study,
            method=method,
            status=backend.statuses.status(study),
            grouping=Results(backend.store, study).grouping(method),
        )
        return HTMLResponse(html, headers={"Content-Security-Policy": _POLICY})

    return Route("/", page)
