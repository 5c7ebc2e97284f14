"""Each refusal is found in the study that it was meant for, with a sentence and its sender."""

from contextlib import closing
from itertools import count

import pytest

from coterie.errors import UnavailableError
from coterie.registry.records import StoredRecords
from coterie.registry.studies import Studies
from coterie.store.sqlite_store import SqliteStore
from coterie.upkeep import refusal_log
from coterie.upkeep.refusal_log import RefusalLog
from in_process import OWNER, InProcess
from leaks import holds
from samples import MONDAY, SECRET, json_lines, scan

NUMBERS = count()


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    store = SqliteStore(tmp_path_factory.mktemp("refusals") / "store.sqlite")
    with closing(store), InProcess(store, Studies(StoredRecords(store), SECRET, 2)) as service:
        yield service


@pytest.fixture
def name(service):
    return service.post(f"studies/s{next(NUMBERS)}", {})["name"]


def found(service, name):
    rows = service.get("refusals", study=name)["refusals"]
    assert all(row["sentence"].endswith(".") for row in rows)
    return {
        (row["reason"], row["sender"]["user"] or row["sender"]["kind"]): row["count"]
        for row in rows
    }


def test_a_phones_refused_requests_are_found_under_its_user(service, name):
    made, elsewhere = service.token(name, user="ann"), found(service, "default")

    def post(path="/api/events", content=b"[]", **headers):
        return service.ask("POST", path, made["token"], headers, content=content).status_code

    assert post(content=b'[{"type": ') == 400
    assert post(content=b"not gzip", **{"Content-Encoding": "gzip"}) == 400
    assert post(**{"Content-Encoding": "br"}) == 415
    assert post("/api/event") == 404
    assert post(f"/api/studies/{name}/forget") == 403
    assert service.ask("POST", f"/wrong/{made['token']}", None).status_code == 404
    service.ask("DELETE", f"/api/studies/{name}/tokens/{made['id']}")
    assert post() == 401
    assert found(service, name) == {
        ("bad_body", "ann"): 2,
        ("bad_encoding", "ann"): 1,
        ("wrong_address", "ann"): 2,
        ("not_allowed", "ann"): 1,
        ("revoked_token", "ann"): 1,
    }
    assert found(service, "default") == elsewhere
    line = f'coterie_requests_refused{{reason="revoked_token",study="{name}"}} 1.0'
    assert line in service.ask("GET", "/metrics").text
    assert holds(service.backend.store.read("refusals", [name])[1], [made["token"].encode()]) == []


def test_refused_events_are_found_in_the_study_that_they_name(service, name):
    token, elsewhere = service.token(name, user="ann")["token"], found(service, "default")
    events = [scan("ann", MONDAY), scan("bob", MONDAY), scan("ann", "soon"), scan("ann", "later")]
    service.post("events", events, token)
    malformed = {"study": name, "type": "scan", "user": "ann", "time": MONDAY, "seen": 5}
    service.ask("POST", "/api/events", content=json_lines([malformed]))
    assert found(service, name) == {
        ("not_own_event", "ann"): 1,
        ("bad_time", "ann"): 2,
        ("bad_event", "owner"): 1,
    }
    assert found(service, "default") == elsewhere


def test_what_has_no_known_sender_or_study_goes_where_it_was_addressed(service, name):
    for study, token in ((name, "coterie-device-typo"), (name, None), ("no-such", OWNER)):
        service.ask("POST", "/api/events", token, params={"study": study}, json=scan("a", MONDAY))
    service.ask("GET", "/api/groups", None, params={"study": name})
    assert found(service, name) == {("unknown_token", "unknown"): 1, ("no_token", "unknown"): 1}
    assert found(service, "default")["no_such_study", "owner"] == 1


def test_rows_that_a_sender_refused_itself_are_counted(service, name):
    headers = {"Coterie-Rejected": '{"bad_row": 3}'}
    service.ask("POST", f"/api/events?study={name}", headers=headers, json=[]).raise_for_status()
    [reason] = service.get("refusals", study=name)["reasons"]
    assert (reason["reason"], reason["count"], reason["unit"]) == ("bad_row", 3, "records")


def test_a_forgotten_persons_phone_is_seen_to_send_but_is_not_named(service, name):
    token = service.token(name, user="ann")["token"]
    service.ask("POST", "/api/events", token, content=b"[")
    service.post(f"studies/{name}/forget", {"user": "ann"})
    service.ask("POST", "/api/events", token, json=[])
    assert found(service, name) == {("bad_body", "device"): 1, ("revoked_token", "device"): 1}
    service.ask("DELETE", f"/api/studies/{name}")
    assert service.backend.store.read("refusals", [name])[1] == [None]


def test_notes_outlast_a_store_that_is_down_and_the_log_is_bounded(service, name, monkeypatch):
    store, studies = service.backend.store, service.backend.studies
    monkeypatch.setattr(refusal_log, "MOST_ROWS", 5)
    one, other = RefusalLog(store, studies), RefusalLog(store, studies)

    def down(*arguments):
        raise UnavailableError("The store is down.")

    for sender in range(8):
        (one if sender % 2 else other).note(name, str(sender), "bad_time", 2)
    with monkeypatch.context() as outage:
        outage.setattr(store, "commit", down)
        one.flush()
    one.flush()
    log = other.of(studies.get(name))
    assert (len(log.rows), log.totals) == (5, {"bad_time": 16})
