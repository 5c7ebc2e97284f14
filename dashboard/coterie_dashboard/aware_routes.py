"""The server that AWARE expects. A phone's join URL has its token where AWARE has a study's key."""

import ipaddress
from functools import partial
from typing import Any

from litestar import MediaType
from litestar.handlers import HTTPRouteHandler
from litestar.params import FromPath

from coterie.ingest.inputs import aware
from coterie_dashboard.bodies import BoundedRequest
from coterie_dashboard.input_routes import numbered, upload
from coterie_dashboard.parameters import TheCaller
from coterie_dashboard.posting import Documents, Poster
from coterie_dashboard.receipts import Receipt, receipt
from coterie_dashboard.refusals import StatusError
from coterie_dashboard.routing import get
from coterie_dashboard.rules import DEVICES, caller_of

_JOIN = "/index.php/1/{token:str}"
_ABOUT = (
    "This study records which Bluetooth devices are near this phone, and which Wi-Fi access point "
    "it has joined."
)
_FORM_BYTES = 4096
Token = FromPath[str]


def aware_routes(poster: Poster) -> list[HTTPRouteHandler]:
    @upload(_JOIN + "/{table:str}/insert", allow=DEVICES.in_path)
    async def insert_aware_rows(
        request: BoundedRequest, token: Token, table: FromPath[str]
    ) -> Receipt:
        """Store rows of `bluetooth`, `sensor_wifi`, `gsm` or `cdma`, and drop those of others."""
        # Anything but 200 has the phone send these rows for ever, and none after them.
        return receipt(*await poster.take(request, numbered(partial(aware.events, table))))

    @upload(_JOIN + "/{table:str}/{verb:str}", allow=DEVICES.in_path)
    async def pass_over_aware_request(
        request: BoundedRequest, token: Token, table: FromPath[str], verb: FromPath[str]
    ) -> list[str]:
        """Acknowledge `create_table`, `latest` or `clear_table`, which change nothing."""
        await poster.take(request, _nothing)
        return []

    return [
        get_aware_study,
        explain_aware_code,
        join_aware_study,
        insert_aware_rows,
        pass_over_aware_request,
    ]


@get("/index.php/webservice/client_get_study_info/{token:str}", allow=DEVICES.in_path)
def get_aware_study(caller: TheCaller, token: Token) -> dict[str, str]:
    """What AWARE shows before its user joins."""
    return {
        "study_name": caller.study or "",
        "study_description": _ABOUT,
        "researcher_first": "The study's",
        "researcher_last": "team",
        "researcher_contact": "whoever gave you the code",
    }


@get(_JOIN, allow=DEVICES.in_path, media_type=MediaType.TEXT)
def explain_aware_code(token: Token) -> str:
    """For someone who has scanned their card with the camera, and so opened it in a browser."""
    return "This code is for the app AWARE. Open the app, tap its QR code icon, and scan it there."


@upload(_JOIN, allow=DEVICES.in_path.or_revoked)
async def join_aware_study(request: BoundedRequest, token: Token) -> list[dict[str, Any]]:
    """AWARE's settings. With `study_check`, whether to stay: a revoked token's phone leaves."""
    revoked = caller_of(request).revoked
    if aware.field(await request.received(limit=_FORM_BYTES), b"study_check"):
        return [{"status": not revoked, "config": "[]"}]
    if revoked:
        raise StatusError(401, "This token has been revoked.", reason="revoked_token")
    return aware.configuration(f"{_public_address(request)}/index.php/1/{token}")


def _public_address(request: BoundedRequest) -> str:
    """As the phone reached it. Only a proxy's word, or a bare IP address, makes it plain HTTP."""
    host = request.headers.get("x-forwarded-host") or request.headers.get("host", "")
    host = host.partition(",")[0].strip()
    scheme = request.headers.get("x-forwarded-proto", "http" if _is_direct(host) else "https")
    return f"{'http' if scheme == 'http' else 'https'}://{host}"


def _is_direct(host: str) -> bool:
    name = host if host.endswith("]") else host.rsplit(":", 1)[0]
    try:
        return bool(ipaddress.ip_address(name.strip("[]")))
    except ValueError:
        return name == "localhost"


def _nothing(body: bytes) -> Documents:
    return []
