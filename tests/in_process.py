"""The HTTP app behind its guard, with no socket."""

import asyncio
import threading

import httpx

from coterie.ingest.sink import StoreSink
from coterie.metrics import new_registry
from coterie_dashboard.app import create_app
from coterie_dashboard.backend import Backend
from coterie_dashboard.guard import Guard

OWNER = "the owner's token"


class InProcess:
    def __init__(self, store, studies):
        self.backend = Backend(store, studies, StoreSink(store), threading.Event())
        app = Guard(create_app(self.backend, new_registry()), OWNER)
        self.client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://host")
        self.loop = asyncio.new_event_loop()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.backend.refusals.flush()
        self.loop.run_until_complete(self.client.aclose())
        self.loop.close()

    def ask(self, verb, path, token=OWNER, headers=(), **request):
        signed = {"Authorization": f"Bearer {token}"} if token else {}
        asking = self.client.request(verb, path, headers=signed | dict(headers), **request)
        return self.loop.run_until_complete(asking)

    def get(self, path, token=OWNER, **params):
        return self.ask("GET", f"/api/{path}", token, params=params).raise_for_status().json()

    def post(self, path, body, token=OWNER):
        return self.ask("POST", f"/api/{path}", token, json=body).raise_for_status().json()

    def token(self, study, **body):
        return self.post(f"studies/{study}/tokens", body)
