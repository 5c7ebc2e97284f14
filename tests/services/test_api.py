import gzip
import json
import signal
from datetime import datetime
from uuid import uuid4

import httpx
import pytest

from coterie import limits
from deployments import Embedded, metric, run
from samples import MONDAY, association, json_lines, scan, two_teams


@pytest.fixture
def study(embedded):
    name = uuid4().hex
    httpx.post(f"{embedded.url}/api/studies/{name}", json={}).raise_for_status()
    return name


def post(service, body, study="default", **headers):
    return httpx.post(f"{service.url}/api/events?study={study}", content=body, headers=headers)


def test_lines_an_array_one_object_and_gzip_are_all_taken(embedded, study):
    event = scan("a", "2026-03-02T09:05:00Z", "b")
    for body in (json_lines([event]), json.dumps([event]), json.dumps(event, indent=2)):
        assert post(embedded, body, study).json() == {"accepted": 1, "rejected": 0, "errors": []}
    post(embedded, gzip.compress(json.dumps(event).encode()), study, **{"Content-Encoding": "gzip"})
    records = embedded.get("status", study=study)["records"]
    assert (records["received"], records["duplicate"]) == (4, 3)


def test_each_bad_event_is_named_and_the_rest_are_kept(embedded, study):
    events = [
        scan("a", MONDAY, "b"),
        scan("a", 4_102_444_800, "b"),
        {"type": "scan"},
        association("a", MONDAY, 5188.40),
        association("a", MONDAY, "p", end=MONDAY - 1),
        scan("a", MONDAY, "b", study="nowhere"),
        scan("a", MONDAY, "c", "x" * 300),
        scan("a", "01/02/2026 10:00"),
    ]
    answer = post(embedded, json_lines(events) + "{broken", study).json()
    assert answer["accepted"] == 1
    assert [(error["index"], error["reason"]) for error in answer["errors"]] == list(
        enumerate(
            [
                "future_time",
                "bad_event",
                "bad_event",
                "bad_end",
                "unknown_study",
                "bad_peer",
                "bad_time",
                "bad_json",
            ],
            1,
        )
    )
    assert metric(embedded.url, "coterie_records", study=study, outcome="rejected") == 9
    assert metric(embedded.url, "coterie_records_received", study=study) == 10


def test_requests_that_cannot_be_taken_say_why(embedded):
    too_much = b" " * (limits.REQUEST_BYTES + 1)
    assert post(embedded, "nonsense").status_code == 400
    assert "not valid JSON" in post(embedded, "[{").json()["error"]
    assert post(embedded, "{}", "nowhere").status_code == 404
    assert post(embedded, iter([too_much])).status_code == 413
    assert (
        post(embedded, gzip.compress(too_much), **{"Content-Encoding": "gzip"}).status_code == 413
    )
    assert httpx.get(f"{embedded.url}/api/groups?method=magic").status_code == 400


def test_another_site_in_the_browser_can_neither_read_nor_write(embedded):
    assert post(embedded, json.dumps(scan("a", 5)), Origin="https://example.org").status_code == 403
    assert (
        httpx.get(f"{embedded.url}/api/status", headers={"Host": "example.org"}).status_code == 403
    )


def test_off_loopback_needs_a_token_and_a_token_is_then_checked(tmp_path):
    assert (
        "needs a token" in run("up", "--host", "0.0.0.0", "--data-dir", tmp_path, status=1).stderr
    )
    token = uuid4().hex
    with Embedded(tmp_path, "--token", token) as service:
        assert httpx.get(f"{service.url}/metrics").status_code == 401
        assert httpx.get(service.url, auth=("", "wrong")).status_code == 401
        assert httpx.get(service.url, auth=("", token)).status_code == 200
        assert (
            "digest"
            in run("status", "--url", service.url, variables={"COTERIE_TOKEN": token}).stdout
        )


def test_what_was_acknowledged_survives_a_kill_and_holds_no_address(tmp_path):
    address = "0a:1b:2c:3d:4e:5f"
    with Embedded(tmp_path) as service:
        post(service, json_lines([scan(address, 5, address[::-1]), association("a", 5, address)]))
        before = service.get("status")
        service.stop(signal.SIGKILL)
        assert service.start().wait_until_ready().get("status")["digest"] == before["digest"]
        assert before["users"] == 2
        assert service.settled("default", 2)
        assert address not in json.dumps([service.get("groups"), service.get("predictions")])
        assert service.stop() == 0


def test_groups_and_predictions_follow(embedded, study):
    post(embedded, json_lines(two_teams(*"ade")), study)
    embedded.settled(study, 3000)
    groups = embedded.get("groups", study=study)["groups"]
    assert [group["members"] for group in groups] == [list("abcde"), list("vwxyz")]
    prediction = embedded.get("users/v/prediction", study=study)
    assert (prediction["places"][0]["place"], prediction["mates"]) == ("room-w", list("wxyz"))
    [listed] = embedded.get("predictions", study=study, offset=5, limit=1)["predictions"]
    assert listed == {name: prediction[name] for name in listed}
    assert listed["areas"][0]["area"] == "room-w"
    assert datetime.fromisoformat(listed["last_heard"]).timestamp() == MONDAY + 59 * 3600
