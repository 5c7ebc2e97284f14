"""Every route, asked with every role; what an aggregate token can learn; and the audit log."""

import json
import re
import threading
from contextlib import closing
from copy import deepcopy
from types import SimpleNamespace

import pytest
from litestar import Litestar

from coterie.backup.restoring import restore_backup
from coterie.backup.writing import write_backup
from coterie.durations import DAY, HOUR
from coterie.ingest.sink import StoreSink
from coterie.metrics import new_registry
from coterie.registry.records import StoredRecords
from coterie.registry.studies import Studies
from coterie.store.sqlite_store import SqliteStore
from coterie_dashboard.app import routes
from coterie_dashboard.parameters import dependencies
from in_process import OWNER, InProcess
from leaks import holds
from samples import MONDAY, SECRET, association, scan
from workbench import Workbench

ROLES = ("reader", "aggregate", "device", "gateway")
# A route is added here only once it is known to say nothing of any one person.
FOR_AGGREGATES = {
    "/",
    "/static/{file_path}",
    "/metrics",
    "/api/openapi.json",
    "/api/events/schema",
    "/api/me",
    "/api/studies",
    "/api/status",
    "/api/stream",
    "/api/pulse",
    "/api/health",
    "/api/refusals",
    "/api/groups/sizes",
    "/api/predictions/scores",
    "/api/occupancy",
    "/api/export/{file}",
}
FOR_SENDERS = re.compile(r"/api/events|/api/inputs/|/index\.php/")
ENDLESS = "/api/stream"
TABLES = ["groups", "memberships", "changes", "similarities", "predictions", "coverage"]
TABLES += ["areas", "occupancy", "flows", "occupancy-forecast"]
FILES = ["events.jsonl", "graph.graphml", *(f"{table}.json" for table in TABLES)]
TEAMS = [[f"canary-{team}{n}" for n in range(size)] for team, size in (("a", 6), ("b", 3))]
PEOPLE = [*TEAMS[0], *TEAMS[1], "canary-alone", "canary-stray"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """It names a `canary` wherever a study can name a person."""
    with closing(SqliteStore(tmp_path_factory.mktemp("roles") / "store.sqlite")) as store:
        roster = [{"device": f"{name}-phone", "participant": name} for name in PEOPLE]
        settings = {"users": PEOPLE, "places": {"canary-home": "home"}, "keep_up": "none"}
        bench = Workbench(store, "ours", roster=roster, **settings)
        with InProcess(store, bench.studies) as service:
            service.post("studies/theirs", {})
            service.post("events?study=theirs", scan("someone", MONDAY))
            bench.work()
            service.post("events?study=ours", events())
            early = service.ask("GET", "/api/report?study=ours")
            bench.work()
            tokens = {role: made(service, "ours", role)["token"] for role in ROLES}
            for body in (b"{", b'{"type": "scan", "user": "canary-b0", "time": 5, "seen": []}'):
                service.ask("POST", "/api/events", tokens["device"], content=body)
            yield SimpleNamespace(service=service, tokens=tokens, early_report=early)
        bench.worker.close()


def events():
    hours = [MONDAY + HOUR * hour for hour in range(0, 50, 2)]
    met = [
        event
        for time in hours
        for team in TEAMS
        for user in team
        for event in (
            scan(user, time, *team),
            association(user, time, "hall" if team is TEAMS[0] else "canary-flat"),
        )
    ]
    alone = [association("canary-alone", time, "canary-home") for time in hours]
    return [*met, *alone, scan("canary-stray", 9 * DAY), scan("canary-unlisted", MONDAY)]


def made(service, study, role):
    holder = {"user": "canary-a0"} if role == "device" else {"label": f"canary-{role}"}
    # A caller is told their own label.
    return service.token(study, role=role, **({} if role == "aggregate" else holder))


def every_route(backend):
    app = Litestar(
        deepcopy(routes(backend, new_registry())),
        dependencies=dependencies(backend),
        openapi_config=None,
        logging_config=None,
    )
    return [
        (verb, route.path_format, handler.opt.get("allow"))
        for route in app.routes
        for handler in route.route_handlers
        for verb in handler.http_methods
        if verb not in ("OPTIONS", "HEAD")
    ]


def ask(service, verb, path, token, study="ours", **parts):
    usual = {"name": study, "token": token or "none", "file": "occupancy.csv", "validator": "a"}
    url = re.sub(r"{(\w+)}", lambda part: (usual | parts).get(part[1], "1"), path)
    in_header = None if "{token}" in path else token
    return service.ask(verb, url, in_header, params={"study": study, "day": "2026-03-03"})


def test_every_route_has_a_rule_that_fits_the_roles(study):
    found = every_route(study.service.backend)
    assert [(verb, path) for verb, path, rule in found if not rule] == []
    assert len(found) > 30
    for verb, path, rule in found:
        assert "nobody" not in rule.roles or path == "/healthz"
        assert "aggregate" not in rule.roles or path in FOR_AGGREGATES, path
        assert not rule.roles & {"device", "gateway"} or FOR_SENDERS.match(path), path
        if rule.roles & {"reader", "aggregate"}:
            assert verb == "GET", path
            assert not re.search("tokens|audit|bookmarks", path)


def test_every_route_admits_the_roles_of_its_rule_and_no_others(study):
    service, wrong = study.service, []
    revoked = made(service, "ours", "reader")
    service.ask("DELETE", f"/api/studies/ours/tokens/{revoked['id']}").raise_for_status()
    strangers = [None, "wrong", "coterie-reader-made-up", revoked["token"]]
    outsiders = [made(service, "theirs", role)["token"] for role in ("reader", "aggregate")]
    for verb, path, rule in every_route(service.backend):
        if path == "/healthz":
            continue
        admitted = rule.roles if rule else {"owner"}
        for role, token in {**study.tokens, "owner": OWNER}.items():
            if path == ENDLESS and role in admitted:
                continue
            # The owner's requests change things, so they go to a study of their own.
            if role == "owner":
                service.ask("PUT", "/api/studies/scratch").raise_for_status()
            answer = ask(service, verb, path, token, "scratch" if role == "owner" else "ours")
            if (answer.status_code in (401, 403)) == (
                role in admitted
            ) or answer.status_code == 500:
                wrong.append((verb, path, role, answer.status_code))
        for status, tokens in ((401, strangers), (403, outsiders)):
            answers = [ask(service, verb, path, token).status_code for token in tokens]
            # A route that hears revoked tokens still refuses them for their role.
            if set(answers) - {status, 403 if rule and rule.takes_revoked else status}:
                wrong.append((verb, path, answers))
    assert wrong == []


def everything_told(study, role):
    service, told = study.service, {}
    for verb, path, _ in every_route(service.backend):
        for file in FILES if "{file}" in path else [""]:
            if verb == "GET" and path != ENDLESS:
                answer = ask(service, verb, path, study.tokens[role], file=file, id="canary-a0")
                told[path, file] = answer.text + str(answer.headers)
    own = made(service, "ours", role)
    studies = service.backend.studies
    # The stream is read to its end, which comes only because its token is revoked.
    threading.Timer(0.5, studies.tokens.revoke, (studies.get("ours"), own["id"])).start()
    told[ENDLESS, ""] = ask(service, "GET", ENDLESS, own["token"]).raise_for_status().text
    assert "event: status" in told[ENDLESS, ""]
    return told


def test_an_aggregate_token_learns_of_nobody_where_a_reader_does(study):
    groups = study.service.get("groups", study="ours")
    days = study.service.get("history", study="ours")["days"]
    # Ids and digests are plain hashes, against which a guess at the members can be checked.
    secrets = ["canary", groups["digest"], *days.values(), *(one["id"] for one in groups["groups"])]

    def naming(role):
        told = everything_told(study, role).items()
        return {path for (path, _), text in told if any(secret in text for secret in secrets)}

    assert naming("aggregate") == set()
    assert naming("reader") >= {
        *("/api/status", "/api/stream", "/api/studies", "/api/health", "/api/refusals"),
        *("/api/groups", "/api/coverage", "/api/export/{file}", "/api/report"),
    }


def test_an_aggregate_token_is_given_no_small_count_of_people(study):
    whole, coarse = (
        study.service.get("groups/sizes", study.tokens[role]) for role in ("reader", "aggregate")
    )
    areas = study.service.get("occupancy", study.tokens["aggregate"], day="2026-03-03")["areas"]
    assert [one["area"] for one in areas] == ["hall"]
    assert (whole["sizes"], whole["smaller_groups"]) == ([6, 3], 0)
    assert (coarse["sizes"], coarse["smaller_groups"], coarse["ungrouped"]) == ([6], 1, None)


@pytest.mark.parametrize("role", ["reader", "aggregate"])
def test_a_token_sees_its_own_study_without_naming_it_and_no_other(study, role):
    service, token = study.service, study.tokens[role]
    assert service.get("me", token)["role"] == role
    assert service.get("status", token)["study"] == "ours"
    assert [one["name"] for one in service.get("studies", token)["studies"]] == ["ours"]
    lines = service.ask("GET", "/metrics", token).text.splitlines()
    samples = [line for line in lines if not line.startswith("#")]
    assert samples
    assert all('study="ours"' in line for line in samples)
    assert 'study="theirs"' in service.ask("GET", "/metrics").text
    assert service.ask("GET", "/api/status?study=theirs&study=ours", token).status_code == 403
    assert service.ask("GET", "/api/me", None, auth=("anyone", token)).is_success


def test_the_audit_log_says_who_did_what_and_never_names_a_participant(study):
    service, backend = study.service, study.service.backend
    row = {"device": "leaver-phone", "participant": "leaver"}
    service.post("studies/kept", {"window": 7, "users": ["leaver", "b"], "roster": [row]})
    service.post("events?study=kept", scan("leaver", MONDAY))
    reader = service.token("kept", role="reader", label="Dana")
    old = service.token("kept", user="leaver")
    service.ask("DELETE", f"/api/studies/kept/tokens/{old['id']}").raise_for_status()
    for _ in range(2):
        service.ask("GET", "/api/export/events.jsonl", reader["token"]).raise_for_status()
        service.ask("PATCH", "/api/studies/kept", json={"window": 9}).raise_for_status()
    service.post("studies/kept/forget", {"user": "leaver"})
    assert holds(backend.store.read("registry", ["records"])[1], [b"leaver"]) == []
    service.ask("DELETE", "/api/studies/kept").raise_for_status()
    entries = service.get("studies/kept/audit")["entries"][::-1]
    dana = f"reader {reader['id']} (Dana)"
    assert [(one["who"], one["act"], one["times"]) for one in entries] == [
        *(("owner", act, 1) for act in ("study", "settings", "roster", "token", "token", "token")),
        (dana, "export", 2),
        *(("owner", act, 1) for act in ("settings", "erasure", "erasure")),
    ]
    assert entries[1]["what"] == "Set window=7, users."
    assert dana in entries[3]["what"]
    assert "leaver" not in str(entries)


def test_a_readers_report_has_the_studys_own_ids_and_coverage(study):
    service, token = study.service, study.tokens["reader"]
    answer = service.ask("GET", "/api/report", token).raise_for_status()
    assert answer.headers["coterie-up-to-date"] == "true"
    held = json.loads(re.search(r'id="answers">(.*?)</script>', answer.text, re.DOTALL)[1])
    assert held["groups"]["groups"] == service.get("groups", token)["groups"]
    assert held["changes"]["days"] == service.get("changes", token)["days"] != {}
    assert held["coverage"] == service.get("coverage", token)
    entries = service.get("studies/ours/audit")["entries"]
    assert any(one["who"].startswith("reader") and "report" in one["what"] for one in entries)
    assert service.ask("GET", "/api/report?study=default").status_code == 400


def test_a_report_waits_for_the_groups_of_a_studys_first_events(study):
    assert study.early_report.status_code == 503
    assert "coterie-not-ready" in study.early_report.headers


def test_a_backup_keeps_each_tokens_role_and_the_audit_log(study, store, tmp_path):
    here, there = study.service.backend, Studies(StoredRecords(store), SECRET)
    with (tmp_path / "backup").open("wb") as file:
        write_backup(here.store, here.studies, "ours", file)
    restore_backup(store, there, StoreSink(store), tmp_path / "backup", "moved")
    grants = there.tokens.grants([study.tokens[role] for role in ROLES])
    assert [(one.role, one.study) for one in grants] == [(role, "moved") for role in ROLES]
    assert set(there.audit.entries("moved")) >= set(here.studies.audit.entries("ours")) != set()
