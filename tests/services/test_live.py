"""Phones posting events."""

import json
import subprocess
from pathlib import Path

import httpx
import jsonschema
import pytest

import coterie
from coterie_stack.services import COTERIE
from deployments import eventually, run
from samples import MONDAY, association, json_lines, scan

DAY = 86_400


def post(service, events, token):
    return httpx.post(
        f"{service.url}/api/events", json=events, headers={"Authorization": f"Bearer {token}"}
    )


def test_a_devices_token_writes_only_its_own_events_until_it_is_revoked(embedded, tmp_path):
    (tmp_path / "roster.csv").write_text("device,participant\n0a:1b:2c:3d:4e:5f,ann\n,bob\n")
    variables = {"COTERIE_URL": embedded.url, "COTERIE_STUDY": "tokens"}
    run("study", "create", "tokens", "--roster", tmp_path / "roster.csv", variables=variables)
    made = json.loads(run("token", "create", "ann", "--json", variables=variables).stdout)
    events = [
        scan("ann", 5),
        scan("0A1B2C3D4E5F", 5, "bob"),
        scan("bob", 5, "ann"),
        scan("ann", 5, study="default"),
    ]
    answer = post(embedded, events, made["token"]).json()
    assert [(e["index"], e["reason"]) for e in answer["errors"]] == [
        (2, "not_own_event"),
        (3, "unknown_study"),
    ]
    assert embedded.get("status", study="tokens")["records"]["applied"] == 1
    headers = {"Authorization": f"Bearer {made['token']}"}
    assert httpx.get(f"{embedded.url}/api/groups", headers=headers).status_code == 403
    assert run("token", "list", variables=variables).stdout.split() == [made["id"], "ann"]
    run("token", "revoke", made["id"], variables=variables)
    # Chunks override a stated length, so this post is not the small one that it claims to be.
    chunked = headers | {"Content-Length": "9", "Transfer-Encoding": "chunked"}
    large = iter([json.dumps(events * 200).encode()])
    assert (
        httpx.post(f"{embedded.url}/api/events", content=large, headers=chunked).status_code == 401
    )
    assert post(embedded, events, made["token"]).status_code == 401


def test_a_phone_that_uploads_three_days_late_corrects_the_counts(embedded, tmp_path):
    httpx.post(f"{embedded.url}/api/studies/late")
    events = [
        scan(user, MONDAY + day * DAY, "a", "late")
        for user in ("b", "c", "d", "late")
        for day in range(4)
    ]
    for part in (events[:12], events[12:]):
        httpx.post(f"{embedded.url}/api/events?study=late", json=part).raise_for_status()
    (tmp_path / "all.jsonl").write_text(json_lines(events))
    status = embedded.get("status", study="late")
    assert (status["digest"], status["records"]["applied"]) == (
        coterie.analyze(tmp_path / "all.jsonl").digest,
        12,
    )


def test_the_published_schema_is_the_services_and_tells_good_events_from_bad(embedded):
    schema = embedded.get("events/schema")
    assert json.loads((Path(__file__).parents[2] / "docs/event.schema.json").read_text()) == schema
    jsonschema.validate(scan("u1", "2026-03-02T09:05:00Z", "u2", {"id": "u3", "rssi": -70}), schema)
    jsonschema.validate(association("u1", MONDAY, None, study="s"), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"type": "scan", "user": "u1", "time": 5}, schema)


def test_a_replay_that_is_killed_goes_on_from_its_bookmark(embedded, tmp_path):
    trace = tmp_path / "t.jsonl"
    trace.write_text(json_lines(scan("a", MONDAY + second, "b") for second in range(60)))
    command = [*COTERIE, "replay", trace, "--study", "resumed", "--to", embedded.url]
    httpx.post(f"{embedded.url}/api/studies/resumed").raise_for_status()

    def records():
        return embedded.get("status", study="resumed")["records"]

    with subprocess.Popen([*command, "--speed", "1"]) as replay:
        eventually(lambda: records()["pending"] >= 6)
        replay.kill()
    before = records()["pending"]
    assert "Going on from" in embedded.replay(trace, "--study", "resumed").stderr
    assert records()["pending"] == 60
    assert records()["duplicate"] < before
    assert "Going on from" not in embedded.replay(trace, "--study", "resumed").stderr
