"""Each app's and network's whole exchange, with its retries, on bodies written from its source."""

import json
import time
from itertools import permutations
from urllib.parse import parse_qs, quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

import uploads
from coterie.ids import key_of
from coterie.ingest.bystanders import of_participants
from coterie.ingest.inputs import aware, meraki, owntracks, radius, sensor_logger
from coterie.ingest.intake import intake
from coterie.state.layers import ASSOCIATIONS, SIGHTINGS, VISITS
from intake_service import HTTP, Study, intake_service
from samples import MONDAY, SECRET, association, scan

DAY = 86_400
BEACON, HALL, LAB = "0A:1B:2C:3D:4E:01", "0a:1b:2c:3d:4e:a0", "0a:1b:2c:3d:4e:b0"
OWNTRACKS, SENSOR_LOGGER, RADIUS = (
    f"/api/inputs/{name}" for name in ("owntracks", "sensor-logger", "radius")
)
ROSTER = [
    {"device": BEACON, "participant": "bob"},
    {"device": "ann@example.edu", "participant": "ann"},
    {"device": "cy", "participant": "cy", "first_day": "2026-03-03", "last_day": "2026-03-03"},
]


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with intake_service(tmp_path_factory.mktemp("inputs")) as service:
        yield service


@pytest.fixture
def study(service):
    return Study(service.url, roster=ROSTER, places={"Library": "study"})


def stays(study, service):
    """Each association's seconds into Monday, place and length."""
    rows = study.rows(service, ASSOCIATIONS).select("time", "place", "end").rows()
    names = {SECRET.name_of(place): place for place in (HALL, LAB)}
    return [(at - MONDAY, names.get(place, place), end and end - at) for at, place, end in rows]


def sightings(study, service):
    rows = study.rows(service, SIGHTINGS).select("time", "user", "peer", "rssi").rows()
    return [(at - MONDAY, *rest) for at, *rest in rows]


def retried(service, send):
    """The answer to a post that is sent while the store is down, and then twice more."""
    service.is_down = True
    failed = send()
    service.is_down = False
    assert failed.status_code == 503
    first, second = send(), send()
    assert (first.status_code, first.content) == (second.status_code, second.content)
    return first


ANN_SAW_THE_BEACON = [(60, key_of("ann"), key_of(SECRET.name_of(BEACON)), -71)]


def test_an_aware_phone_joins_uploads_and_leaves_once_its_token_is_revoked(service, study):
    token = study.token("ann")
    about = HTTP.get(f"{service.url}/index.php/webservice/client_get_study_info/{token}").json()
    fields = ("study_description", "researcher_first", "researcher_last", "researcher_contact")
    assert (about["study_name"], all(map(about.get, fields))) == (study.name, True)

    join_url, phone = f"{service.url}/index.php/1/{token}", {"device_id": uploads.PHONE}
    assert "Open the app" in HTTP.get(join_url).text
    [configuration] = HTTP.post(join_url, data=phone | {"platform": "android"}).json()
    settings = {one["setting"]: one["value"] for one in configuration["sensors"]}
    assert (configuration.keys(), settings["webservice_server"]) == (
        {"sensors", "plugins"},
        join_url,
    )

    def post(path, form):
        return HTTP.post(f"{join_url}/{path}", content=form)

    for verb in ("create_table", "latest", "clear_table"):
        answer = post(f"bluetooth/{verb}", f"device_id={uploads.PHONE}")
        assert (answer.status_code, answer.json()) == (200, [])
    seen = uploads.aware_bluetooth([(MONDAY + 60, BEACON, -71), (MONDAY + 180, "disabled", None)])
    assert retried(service, lambda: post("bluetooth/insert", seen)).status_code == 200
    tables = {
        "sensor_wifi": uploads.aware_wifi([(MONDAY, HALL), (MONDAY + 5, "02:00:00:00:00:00")]),
        "gsm": uploads.aware_form(
            {"timestamp": (MONDAY + at) * 1e3, "lac": "5188", "cid": cid}
            for at, cid in ((10, "40"), (20, "-1"))
        ),
        "wifi": uploads.aware_wifi([(MONDAY + 30, LAB)]),
        "sensor_bluetooth": uploads.aware_bluetooth([(MONDAY + 40, LAB, None)]),
        "locations": uploads.aware_form([{"timestamp": 1, "double_latitude": 48.8}] * 500),
    }
    assert {post(f"{name}/insert", form).status_code for name, form in tables.items()} == {200}
    assert sightings(study, service) == ANN_SAW_THE_BEACON
    assert stays(study, service) == [(0, HALL, 0), (5, None, 0), (10, "5188.40", 0), (20, None, 0)]

    check = phone | {"study_check": "1"}
    assert HTTP.post(join_url, data=check).json() == [{"status": True, "config": "[]"}]
    [token_id] = HTTP.get(f"{study.path}/tokens").json()["tokens"]
    HTTP.delete(f"{study.path}/tokens/{token_id}").raise_for_status()
    assert HTTP.post(join_url, data=check).json()[0]["status"] is False
    assert HTTP.post(join_url, data=phone).status_code == 401
    assert post("bluetooth/insert", seen).status_code == 401


def test_awares_bad_rows_are_acknowledged_and_findable_and_cost_no_good_one(service, study):
    path = f"/index.php/1/{study.token('ann')}/sensor_wifi/insert"
    rows = [{"timestamp": at, "bssid": HALL} for at in (MONDAY * 1000, "noon", 4e12, "nan", "inf")]
    not_utf8 = uploads.aware_form([*rows[:1], rows[0] | {"bssid": "??"}]).replace("%3F", "%FF")
    for form in (uploads.aware_form(rows), not_utf8, "device_id=1", "data=%5B%7B", "data=7"):
        assert study.post(path, None, form).status_code == 200
    assert stays(study, service) == [(0, HALL, 0)]
    assert study.status()["records"]["duplicate"] == 1
    reasons = {"bad_upload": 5, "bad_time": 2, "future_time": 1}
    assert study.refusals() == {("ann", reason): count for reason, count in reasons.items()}


@pytest.mark.parametrize(
    ("headers", "address"),
    [
        ({"Host": "study.example.org"}, "https://study.example.org"),
        ({"Host": "192.168.1.5:8400"}, "http://192.168.1.5:8400"),
        (
            {"X-Forwarded-Host": "a.example:8443", "X-Forwarded-Proto": "https"},
            "https://a.example:8443",
        ),
    ],
)
def test_aware_is_told_the_address_that_it_reached(study, headers, address):
    path = f"/index.php/1/{study.token('ann')}"
    [answer] = HTTP.post(study.url + path, data={"device_id": "1"}, headers=headers).json()
    assert {"setting": "webservice_server", "value": address + path} in answer["sensors"]


@given(st.text(), st.sampled_from([quote, quote_plus]), st.sampled_from(["", "=", '=[]{}":,']))
def test_a_forms_field_is_what_urllib_reads(text, escape, left_bare):
    form = f"metadata=1&data={escape(text, safe=left_bare)}&more=2"
    assert [aware.field(form.encode(), b"data").decode()] == parse_qs(form, True)["data"]


def test_an_owntracks_phone_empties_its_queue(service, study):
    token = study.token("ann")

    def send(message):
        content = json.dumps(message) if isinstance(message, dict) else message
        return HTTP.post(service.url + OWNTRACKS, content=content, auth=("anyone", token))

    def transition(at, event, region):
        return {"_type": "transition", "tst": MONDAY + at, "event": event, "desc": region}

    first = retried(service, lambda: send(uploads.owntracks_location(MONDAY, HALL)))
    ranged = {"_type": "beacon", "uuid": "f7826da6-4fa2-4e98-8024-bc5b71e0893e", "rssi": -60}
    queue = [
        # iOS leaves out an octet's first zero.
        uploads.owntracks_location(MONDAY + 10, LAB.removeprefix("0")),
        uploads.owntracks_location(MONDAY + 20, None, inregions=["Home"]),
        uploads.owntracks_location(MONDAY + 30, None, inregions=["Home", "Library"]),
        transition(40, "leave", "Library"),
        transition(50, "enter", "Home"),
        transition(60, "enter", "Library"),
        ranged | {"major": 1, "minor": 7, "tst": MONDAY + 70},
        {"_type": "waypoint", "tst": MONDAY, "desc": "Home"},
        {"_type": "status", "android": {"wifi": 1}},
        "",
        {"_type": "location", "lat": 1},
        "{not JSON",
    ]
    assert {(one.status_code, one.text) for one in (first, *map(send, queue))} == {(200, "[]")}
    places = [(0, HALL), (10, LAB), (20, None), (30, "Library"), (40, None), (60, "Library")]
    assert [stay[:2] for stay in stays(study, service)] == places
    beacon = SECRET.name_of(f"{ranged['uuid'].upper()}:1:7")
    assert sightings(study, service) == [(70, key_of("ann"), key_of(beacon), -60)]
    assert study.refusals() == {("ann", "bad_upload"): 2}


def test_sensor_logger_pushes_a_recording_and_is_shown_what_is_wrong(service, study):
    token = study.token("ann")
    others = [
        uploads.reading("location", MONDAY, latitude=uploads.LATITUDE),
        uploads.reading("wifi", MONDAY + 1, bssid=LAB, level=-80),
        uploads.reading("bluetoothmetadata", MONDAY + 2, id=LAB, name=uploads.NEIGHBOUR),
        {"name": "test", "time": 1, "values": []},
        uploads.reading("bluetooth-0A1B2C3D4E01", MONDAY + 60, id=BEACON, rssi=-71),
    ]
    batch = uploads.sensor_logger(
        [(MONDAY + 60, BEACON, None)], [(MONDAY, HALL), (MONDAY + 90, None)], others
    )
    assert retried(service, lambda: study.post(SENSOR_LOGGER, token, batch)).status_code == 200
    assert study.post(SENSOR_LOGGER, token, uploads.sensor_logger(others=others[:4])).is_success
    assert sightings(study, service) == ANN_SAW_THE_BEACON
    assert stays(study, service) == [(0, HALL, 0), (90, None, 0)]
    early = study.post(SENSOR_LOGGER, token, uploads.sensor_logger([(2**32, BEACON, -70)]))
    assert (early.status_code, "ahead of the wall clock" in early.text) == (499, True)


def test_a_sessions_packets_make_one_stay_in_any_order(service, study):
    token = study.token()
    for hour, order in enumerate(permutations(range(3))):
        start = MONDAY + 3600 * hour
        packets = uploads.radius_packets("Ann@Example.edu", HALL, start, start + 1200)
        assert {study.post(RADIUS, token, packets[at]).status_code for at in order} == {204}
    assert stays(study, service) == [(3600 * hour, HALL, 1200) for hour in range(6)]


def test_packets_that_disagree_on_the_start_still_cover_the_session_once(service, study):
    start, interim, stop = uploads.radius_packets("ann", HALL, MONDAY + 10, MONDAY + 1210)
    interim["Acct-Session-Time"] -= 1
    stop["Acct-Session-Time"] += 1
    study.post(RADIUS, study.token(), [stop, start, interim]).raise_for_status()
    assert study.rows(service, VISITS).filter(place=SECRET.name_of(HALL))["amount"].sum() == 1201


def test_a_gateway_keeps_only_participants_within_their_days(service, study):
    token = study.token()

    def stop(user, start, end, **more):
        return uploads.radius_packets(user, HALL, MONDAY + start, MONDAY + end, **more)[-1]

    packets = [
        stop("anonymous@example.edu", 0, 100, address=BEACON.replace(":", "-")),
        stop("mallory@example.edu", 1, 100),
        stop("ann@elsewhere.edu", 2, 100),
        stop("cy", 3, 100),
        stop("cy", DAY - 50, 2 * DAY + 50),
        {"Acct-Status-Type": "Accounting-On"},
    ]
    assert retried(service, lambda: study.post(RADIUS, token, packets)).status_code == 204
    assert stays(study, service) == [(0, HALL, 100), (DAY, HALL, DAY)]
    assert (study.status()["ignored"], study.refusals()) == ({"passer_by": 6}, {})
    events = [association(user, MONDAY + 500, LAB) for user in ("ann", "mallory", "cy")]
    answer = study.post("/api/events", token, [*events, {"type": "scan", "time": 5, "seen": []}])
    reasons = [error["reason"] for error in answer.json()["errors"]]
    assert reasons == ["not_on_roster", "not_on_roster", "bad_event"]


def test_a_gateway_of_a_study_with_no_roster_is_findable(service):
    study = Study(service.url)
    study.post(RADIUS, study.token(), uploads.radius_packets("ann", HALL, MONDAY, MONDAY + 9))
    assert (stays(study, service), study.refusals()) == ([], {(None, "no_roster"): 1})


def test_the_rest_modules_own_json_is_read(service, study):
    def typed(stamp):
        packet = uploads.radius_packets("ann", "lab", MONDAY, MONDAY + 600)[-1]
        packet |= {"Event-Timestamp": stamp, "Acct-Delay-Time": 30}
        return {name: {"type": "string", "value": [one]} for name, one in packet.items() if one}

    token, before = study.token(), int(time.time())
    for stamp in ("Mar  2 2026 00:10:00 UTC", "Mar  2 2026 09:10:00 IST", None):
        assert study.post(RADIUS, token, typed(stamp)).status_code == 204
    dated, (start, _, _) = stays(study, service)
    assert dated == (0, "LAB", 600)
    assert before <= MONDAY + start + 630 <= time.time()
    assert study.refusals() == {(None, "bad_time"): 1}
    assert study.post(RADIUS, token, "User-Name=ann").status_code == 400


def test_meraki_validates_its_receiver_and_posts_all_that_it_sees(service, study):
    validator = "909415abfb1ab86854b5b6a94d8bb529d8091b02"
    path = f"/api/inputs/meraki/{study.token()}/{validator}"
    assert HTTP.get(service.url + path).text == validator
    assert HTTP.get(f"{service.url}/api/inputs/meraki/no-token/{validator}").status_code == 401
    crowd = [(f"f2:00:00:00:00:{n:02x}", MONDAY, LAB) for n in range(100)]
    body = uploads.meraki([*crowd, (BEACON.lower(), MONDAY + 60, HALL)])
    assert retried(service, lambda: study.post(path, None, body)).status_code == 200
    assert stays(study, service) == [(60, HALL, 0)]
    assert study.status()["ignored"] == {"passer_by": 200}
    old = study.post(path, None, '{"version": "2.0", "data": {"observations": []}}')
    assert (old.status_code, "version 3" in old.text) == (400, True)


def test_only_a_devices_token_stands_in_for_the_user(service, study):
    event = {"type": "scan", "time": MONDAY + 60, "seen": [{"id": BEACON, "rssi": -71}]}
    assert study.post("/api/events", study.token("ann"), event).json()["accepted"] == 1
    assert sightings(study, service) == ANN_SAW_THE_BEACON
    malformed = [event | {"study": study.name}, scan("ann", [], study=study.name)]
    assert study.post("/api/events", None, malformed).json()["accepted"] == 0
    assert study.status()["rejected"] == {"bad_event": 2}


_KEYS = (
    "timestamp bt_address bt_rssi _type tst created_at BSSID inregions desc uuid rssi name time "
    "values id bssid value hex clientMac latestRecord nearestApMac Event-Timestamp User-Name "
    "Acct-Session-Time Called-Station-Id"
)
_WORDS = st.sampled_from(["location", "beacon", "bluetooth", "network", "2026-03-02T00:00:00Z"])
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3) | _WORDS | st.just(10**400),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(_KEYS.split()), inner)
    ),
    max_leaves=4,
)
_SOUND = {
    **{"timestamp": 1e12, "bt_address": BEACON, "_type": "location", "tst": MONDAY},
    **uploads.reading("bluetooth", MONDAY, id=BEACON),
    **uploads.radius_packets("ann", HALL, MONDAY, MONDAY + 9)[-1],
    **json.loads(uploads.meraki([(BEACON, MONDAY, HALL)]))["data"]["observations"][0],
}


@given(st.lists(st.dictionaries(st.sampled_from(_KEYS.split()), _VALUES, max_size=3), max_size=4))
def test_a_damaged_row_never_fails_its_upload(service, damages):
    rows = [_SOUND, *(_SOUND | damage for damage in damages)]
    array, study = json.dumps(rows).encode(), service.studies.ensure("damage", {"roster": ROSTER})
    uploaded = [
        aware.events("bluetooth", uploads.aware_form(rows).encode()),
        owntracks.events(array, ()),
        sensor_logger.events(b'{"payload": %b}' % array),
        radius.events(array, MONDAY),
        meraki.events(b'{"version": "3.0", "data": {"observations": %b}}' % array),
    ]
    assert all(uploaded)
    items = of_participants([one for own in uploaded for one in own], study, SECRET)
    for _, item in items:
        if hasattr(item, "user"):
            item.user = "ann"
    assert intake(items, service.studies, "damage").facts[study].associations.height
