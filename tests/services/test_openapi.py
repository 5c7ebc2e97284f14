"""Real answers, to requests made from the OpenAPI document and to broken ones, match it."""

import json
import re
from urllib.parse import quote

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis_jsonschema import from_schema
from jsonschema import Draft202012Validator

from samples import HOSTILE, MONDAY, json_lines, scan, two_teams

FULL, EMPTY, CHANGED = "described", "described-empty", "described-changed"
SENT_TO = "described-sent-to"
ODD_IDS = ("a/b", "/a//b/", "a%2Fb", "..", "x/profile", "null", "é\nü", *HOSTILE)
TEXT = st.text(max_size=8)
# It never ends, and test_export.py reads it.
ENDLESS = "/api/stream"
GATEWAYS = re.compile("/api/inputs/(radius|meraki)")
DEVICES = re.compile(r"/index\.php|/api/inputs")
# A body that succeeds, by the last fixed part of the path.
BODIES = {
    "tokens": {"user": "a"},
    "forget": {"user": "a", "in_advance": True},
    "events": scan("a", MONDAY),
    "name": {"name": "Team"},
    "files": scan("a", MONDAY, "b"),
    "radius": {"Acct-Status-Type": "Accounting-On"},
    "meraki": {"version": "3.0", "data": {"observations": []}},
    "sensor-logger": {"payload": []},
    "end": {"participant": "a"},
    "remove": {"participant": "a"},
    "enrolments": {"app": "owntracks", "address": "https://example.org", "participants": ["n"]},
    ("post", "roster"): {"rows": [{"device": "d", "participant": "d"}]},
    ("patch", "roster"): {"participant": "a", "changes": {"last_day": "2030-01-01"}},
}


@pytest.fixture(scope="module")
def api(embedded):
    with httpx.Client(base_url=embedded.url, timeout=60) as client:
        for name in (FULL, EMPTY, SENT_TO):
            client.post(f"/api/studies/{name}").raise_for_status()
        events = two_teams(*HOSTILE) + [scan(user, MONDAY + 3600) for user in ODD_IDS]
        client.post("/api/events", params={"study": FULL}, content=json_lines(events))
        embedded.settled(FULL, 3000)
        yield client


@pytest.fixture(scope="module")
def document(api):
    return api.get("/api/openapi.json").json()


def closed(schema):
    """With no room for a field that it does not declare."""
    if isinstance(schema, list):
        return list(map(closed, schema))
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value) for key, value in schema.items()}
    return {"additionalProperties": False} | inner if "properties" in schema else inner


def inlined(schema, document):
    if isinstance(schema, list):
        return [inlined(one, document) for one in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return inlined(document["components"]["schemas"][schema["$ref"].split("/")[-1]], document)
    return {key: inlined(value, document) for key, value in schema.items()}


def check(document, operation, answer):
    assert answer.status_code < 500 or "coterie-not-ready" in answer.headers, answer.text
    declared = operation["responses"][str(answer.status_code)]
    if "content" not in declared:
        assert not answer.content
        return
    kind = answer.headers["content-type"].partition(";")[0]
    schema = declared["content"][kind]["schema"]
    if kind == "application/json":
        checker = Draft202012Validator.FORMAT_CHECKER
        strict = closed(inlined(schema, document))
        Draft202012Validator(strict, format_checker=checker).validate(answer.json())


def segment(text):
    # A client would resolve a bare "..".
    return quote(text, safe="").replace(".", "%2E")


def requests(document, path, operation, known):
    """Each value is one that exists, one that fits its schema, or any text."""

    def values(parameter):
        fitting = from_schema(parameter["schema"]).filter(lambda value: value not in (None, ""))
        # Only studies of its own are changed, since other tests share the service.
        if parameter["name"] in ("name", "study"):
            return st.sampled_from([*known["study"], *known["study"], "no/such study"])
        existing = known.get(parameter["name"])
        others = fitting.map(str) | TEXT.filter(bool)
        return st.booleans().flatmap(
            lambda real: st.sampled_from(existing) if real and existing else others
        )

    def those(place):
        own = [one for one in operation.get("parameters", []) if one["in"] == place]
        needed = {
            one["name"]: values(one) for one in own if one["required"] or one["name"] == "study"
        }
        optional = {one["name"]: values(one) for one in own if one["name"] not in needed}
        return st.fixed_dictionaries(needed, optional=optional)

    def url(parts):
        return path.format(**{name: segment(text) for name, text in parts.items()})

    body = st.just("")
    if taken := operation.get("requestBody"):
        schema = closed(inlined(taken["content"]["application/json"]["schema"], document))
        body = from_schema(schema).map(json.dumps) | TEXT
    return st.fixed_dictionaries(
        {"url": those("path").map(url), "params": those("query"), "content": body}
    )


def test_every_answer_is_as_the_document_says(api, document):
    groups = api.get("/api/groups", params={"study": FULL}).json()["groups"]
    reading = {
        "study": [FULL, EMPTY],
        "id": [groups[0]["id"], HOSTILE[2]],
        "file": ["groups.csv", "events.jsonl"],
        "method": ["auto", "socialdbc"],
        "trace": ["t"],
        "offset": ["0", "1"],
        "limit": ["0", "3"],
        **dict.fromkeys(("day", "from", "to"), ("2026-03-03",)),
    }
    operations = [
        (verb, path, operation)
        for path, verbs in document["paths"].items()
        for verb, operation in verbs.items()
        if path != ENDLESS
    ]
    succeeded = set()
    senders = {
        role: api.post(f"/api/studies/{SENT_TO}/tokens", json=body).json()["token"]
        for role, body in {"device": {"user": "a"}, "gateway": {"role": "gateway"}}.items()
    }

    def walk(verb, path, operation):
        known = reading if verb == "get" else {"study": [CHANGED], "trace": ["t"]}
        known |= {"token": ["TOKEN"], "table": ["bluetooth"]}

        def ask(request):
            if role := "gateway" if GATEWAYS.match(path) else DEVICES.match(path) and "device":
                request["headers"] = {"Authorization": f"Bearer {senders[role]}"}
                request["url"] = request["url"].replace("/TOKEN", f"/{senders[role]}")
            answer = api.request(verb, **request)
            check(document, operation, answer)
            if answer.is_success:
                succeeded.add((verb, path))

        @settings(max_examples=10)
        @given(requests(document, path, operation, known))
        def generated(request):
            if verb != "get":
                api.put(f"/api/studies/{CHANGED}")
            ask(request)

        generated()
        # Chance may not give a request that succeeds, so one plain request is made too.
        token, last = {"id": ""}, re.sub("/{.*?}", "", path).split("/")[-1]
        if path.startswith("/api/studies/") or last == "events":
            api.delete(f"/api/studies/{CHANGED}")
            if (verb, path) != ("post", "/api/studies/{name}"):
                roster = [{"device": user, "participant": user} for user in "ab"]
                api.post(f"/api/studies/{CHANGED}", json={"roster": roster})
                token = api.post(f"/api/studies/{CHANGED}/tokens", json={"user": "a"}).json()
        kind = "groups" if "/groups/" in path else path.split("/")[2]
        plain = {
            "id": {"groups": groups[0]["id"], "users": "b", "studies": token["id"]}.get(kind),
            "name": FULL if kind == "groups" else CHANGED,
            "file": "groups.csv",
            "token": "TOKEN",
        }
        query = {"study": known["study"][0], "day": "2026-03-03", "file": "t.jsonl"}
        ask(
            {
                "url": re.sub("{(.*?)}", lambda part: plain.get(part[1], "t"), path),
                "params": query,
                "json": BODIES.get((verb, last), BODIES.get(last, {})),
            }
        )

    for one in operations:
        walk(*one)
    api.delete(f"/api/studies/{CHANGED}")
    assert succeeded == {(verb, path) for verb, path, _ in operations}


def test_parameters_have_their_own_types(document):
    parameters = document["paths"]["/api/groups"]["get"]["parameters"]
    schemas = {one["name"]: Draft202012Validator(one["schema"]) for one in parameters}
    assert schemas.keys() >= {"study", "method", "day", "offset", "limit"}
    assert [schemas["limit"].is_valid(value) for value in (3, -1, "3")] == [True, False, False]
    assert [schemas["method"].is_valid(value) for value in ("auto", "magic")] == [True, False]


@pytest.mark.parametrize("user", ODD_IDS)
def test_a_user_is_found_whatever_their_id_holds(api, user):
    paths = [segment(user)] + [quote(user)] * (".." not in user)
    for path in paths:
        assert api.get(f"/api/users/{path}/profile?study={FULL}").json()["user"] == user
    found = api.get("/api/users", params={"study": FULL, "search": user}).json()["users"]
    assert user in [one["user"] for one in found]


@pytest.mark.parametrize(
    ("verb", "path", "body", "status", "words"),
    [
        ("GET", "groups?limit=-1", "", 400, "`limit`"),
        ("GET", "groups?method=magic", "", 400, "`method`"),
        ("GET", "changes?from=monday", "", 400, "`from`"),
        ("GET", "predictions/scored", "", 400, "day"),
        ("GET", "nothing", "", 404, "Not Found"),
        ("DELETE", "groups", "", 405, "Not Allowed"),
        ("DELETE", f"studies/{EMPTY}%2F", "", 404, "no study"),
        ("POST", f"studies/{EMPTY}/tokens", '{"user": 5}', 400, "`user`"),
        ("POST", f"studies/{EMPTY}/tokens", "", 400, "`user`"),
        ("PATCH", f"studies/{EMPTY}", "[]", 400, "JSON object"),
        ("PUT", f"studies/{EMPTY}/bookmarks/t", '{"reached": -1}', 400, "`reached`"),
    ],
)
def test_a_refusal_is_one_sentence_that_names_the_fault(api, verb, path, body, status, words):
    answer = api.request(verb, f"/api/{path}", content=body)
    assert (answer.status_code, list(answer.json())) == (status, ["error"])
    assert re.search(words, answer.json()["error"])


def test_head_is_answered_and_no_file_outside_the_pages_own_is(api):
    assert [api.head(path).status_code for path in ("/", "/healthz", "/static/index.html")] == [
        200
    ] * 3
    assert api.get("/static/%2E%2E%2Fapp.py").status_code == 404
