"""Serves the web page and its files."""

from pathlib import Path

from litestar import MediaType
from litestar.static_files import create_static_files_router
from litestar.types import ControllerRouterHandler

from coterie_dashboard.routing import get
from coterie_dashboard.rules import AGGREGATES

_STATIC = Path(__file__).with_name("static")
_POLICY = (
    "default-src 'self'; img-src data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
)


@get(
    "/",
    allow=AGGREGATES,
    media_type=MediaType.HTML,
    response_headers={"Content-Security-Policy": _POLICY},
)
def get_page() -> bytes:
    return (_STATIC / "index.html").read_bytes()


def page_routes() -> list[ControllerRouterHandler]:
    return [get_page, create_static_files_router("/static", [_STATIC], opt={"allow": AGGREGATES})]
