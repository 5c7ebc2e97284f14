"""Coterie's HTTP server, with a handler that reads the body and does nothing with it."""

import signal
import sys

from starlette.applications import Starlette
from starlette.routing import Route

from coterie_dashboard.bodies import json_response
from coterie_dashboard.server import Address, serving


async def take(request):
    await request.body()
    return json_response({"accepted": 1, "rejected": 0, "errors": []})


app = Starlette(routes=[Route("/api/events", take, methods=["POST"])])
with serving(app, Address("127.0.0.1", int(sys.argv[1]))):
    signal.pause()
