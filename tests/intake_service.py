"""The API on loopback in this process, with no workers, and a study on any service."""

import json
import threading
from contextlib import contextmanager
from types import SimpleNamespace
from uuid import uuid4

import httpx

from coterie.errors import UnavailableError
from coterie.ingest.sink import StoreSink
from coterie.metrics import new_registry
from coterie.registry.records import StoredRecords
from coterie.registry.studies import Studies
from coterie.state.stored import StoredState
from coterie.store.sqlite_store import SqliteStore
from coterie_dashboard.app import create_app
from coterie_dashboard.backend import Backend
from coterie_dashboard.server import Address, serving
from samples import SECRET

HTTP = httpx.Client(timeout=120)


@contextmanager
def intake_service(folder, token=None):
    """While its `is_down` is set, writes fail as they do without a store, and count in `failed`."""
    store, service = SqliteStore(folder / "store.sqlite"), SimpleNamespace(is_down=False, failed=0)

    def write(facts):
        if service.is_down:
            service.failed += 1
            raise UnavailableError("The store is down.")
        StoreSink(store).write(facts)

    service.store, service.studies = store, Studies(StoredRecords(store), SECRET)
    backend = Backend(store, service.studies, SimpleNamespace(write=write), threading.Event())
    with serving(
        create_app(backend, new_registry()), Address("127.0.0.1", 0, token)
    ) as service.url:
        yield service
    backend.refusals.flush()
    store.close()


class Study:
    """A new study, and what its owner asks about it."""

    def __init__(self, url, **settings):
        self.url, self.name = url, uuid4().hex
        self.path = f"{url}/api/studies/{self.name}"
        HTTP.post(self.path, json=settings).raise_for_status()

    def token(self, user=None):
        """A gateway's, without a user."""
        asked = {"user": user} if user else {"role": "gateway"}
        return HTTP.post(f"{self.path}/tokens", json=asked).json()["token"]

    def get(self, path):
        return HTTP.get(f"{self.url}/api/{path}", params={"study": self.name}).raise_for_status()

    def post(self, path, token, body):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        content = body if isinstance(body, str | bytes) else json.dumps(body)
        return HTTP.post(f"{self.url}{path}", content=content, headers=headers)

    def rows(self, service, layer):
        """The stored facts of a layer, in order of time."""
        state = StoredState.read(service.store, service.studies.get(self.name))
        return state.kept_rows(layer, 0, 2**33).sort(layer.key)

    def status(self):
        return self.get("status").json()

    def refusals(self):
        """By user and reason, less those for a store that was down."""
        rows = self.get("refusals").json()["refusals"]
        rows = [row for row in rows if row["reason"] != "unavailable"]
        return {(row["sender"]["user"], row["reason"]): row["count"] for row in rows}
