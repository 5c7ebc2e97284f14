"""Serves the web page and its files."""

import base64
import hashlib
import mimetypes
import re
from pathlib import Path

from litestar import MediaType
from litestar.datastructures import CacheControlHeader
from litestar.static_files import create_static_files_router
from litestar.types import ControllerRouterHandler

from coterie_dashboard.routing import get
from coterie_dashboard.rules import AGGREGATES

_STATIC = Path(__file__).with_name("static")
_PAGE = (_STATIC / "index.html").read_text(encoding="utf-8")
# The import map is the one script that has to be inline.
[_IMPORT_MAP] = re.findall(r'(?s)<script type="importmap">(.*?)</script>', _PAGE)
_ITS_HASH = base64.b64encode(hashlib.sha256(_IMPORT_MAP.encode()).digest()).decode()
_POLICY = (
    f"default-src 'self'; script-src 'self' 'sha256-{_ITS_HASH}'; img-src data:; "
    "style-src 'self' 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'"
)
# Or a browser could mix the modules of two releases.
_ASK_AGAIN = CacheControlHeader(no_cache=True)


@get(
    "/",
    allow=AGGREGATES,
    media_type=MediaType.HTML,
    cache_control=_ASK_AGAIN,
    response_headers={"Content-Security-Policy": _POLICY},
)
def get_page() -> str:
    return _PAGE


def page_routes() -> list[ControllerRouterHandler]:
    # Windows' registry may call scripts plain text, which a browser refuses to run as modules.
    mimetypes.add_type("text/javascript", ".js")
    files = create_static_files_router(
        "/static", [_STATIC], cache_control=_ASK_AGAIN, opt={"allow": AGGREGATES}
    )
    return [get_page, files]
