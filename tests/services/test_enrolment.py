"""Single roster rows and enrolment, as the commands do them on a running service."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

import pytest
import zstandard
from click.testing import CliRunner

import uploads
from cards import scanned
from coterie.errors import CoterieError, InputError
from coterie.formats.lists import read_roster
from coterie.formats.participants import read_participants
from coterie.registry.enrolling import enrolled
from coterie_cli.enrolling import enrol
from coterie_cli.rosters import roster
from intake_service import HTTP, Study, intake_service
from samples import HOSTILE, MONDAY, SECRET, association

ADDRESS, BEACON, SPARE = "https://study.example.org", "0A:1B:2C:3D:4E:01", "0a-1b-2c-3d-4e-02"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with intake_service(tmp_path_factory.mktemp("enrolment")) as service:
        yield service


@pytest.fixture
def study(service, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Study(service.url)


def run(command, study, *arguments):
    variables = {"COTERIE_URL": study.url, "COTERIE_STUDY": study.name, "COTERIE_ADDRESS": ADDRESS}
    done = CliRunner(env=variables).invoke(command, arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def rows(study):
    names = {SECRET.name_of(device): device for device in (BEACON, SPARE)}
    return {
        (row["participant"], names.get(row["device"], row["device"])): (
            row.get("first_day"),
            row.get("last_day"),
        )
        for row in HTTP.get(f"{study.path}/roster").json()["rows"]
    }


def test_a_beacon_is_replaced_and_handed_on_and_the_roster_reads_back(service, study, tmp_path):
    run(roster, study, "add", "ann", BEACON, "--carried")
    run(roster, study, "add", "bob")
    with pytest.raises(CoterieError, match="both ann's and bob's"):
        run(roster, study, "add", "bob", BEACON)
    run(roster, study, "end", "ann", BEACON.lower(), "--on", "2026-03-09")
    run(roster, study, "add", "ann", SPARE, "--from", "2026-03-10")
    run(roster, study, "add", "bob", BEACON, "--from", "2026-03-21", "--to", "2026-03-22")
    run(roster, study, "change", "bob", BEACON, "--from", "2026-03-12", "--to", "none")
    run(roster, study, "remove", "bob", "bob")
    run(roster, study, "end", "ann", "--on", "2026-03-31")
    assert rows(study) == {
        ("ann", BEACON): (None, "2026-03-09"),
        ("ann", SPARE): ("2026-03-10", "2026-03-31"),
        ("ann", "ann"): (None, "2026-03-31"),
        ("bob", BEACON): ("2026-03-12", None),
    }
    run(roster, study, "export", "--out", "roster.csv")
    held = service.studies.get(study.name).roster
    assert enrolled(read_roster(tmp_path / "roster.csv"), SECRET) == held
    assert [row.carried for row in held].count(True) == 1
    audit = HTTP.get(f"{study.path}/audit").text
    assert (audit.count('"roster"'), "ann" in audit) == (8, False)


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        (("add", "ann", BEACON), "nothing was changed"),
        (("end", "Ann"), "Did you mean 'ann'"),
        (("end", "ann", SPARE), "no such device"),
        (("end", "ann", "--on", "soon"), "last_day"),
        (("change", "ann", "--to", "2026-03-02"), "2 rows match"),
        (("change", "ann", BEACON, "--from", "2026-03-02", "--to", "2026-03-01"), "ends before"),
        (("remove", "ann"), "the whole roster"),
        (("add", "bob", SPARE), "someone forgotten"),
    ],
)
def test_a_slip_is_explained_and_changes_nothing(service, arguments, sentence):
    listed = [{"device": device, "participant": "ann"} for device in ("ann", BEACON)]
    study = Study(service.url, roster=listed)
    if "bob" in arguments:
        HTTP.post(f"{study.path}/forget", json={"user": "bob", "in_advance": True})
    before = service.studies.get(study.name)
    with pytest.raises(CoterieError, match=sentence):
        run(roster, study, *arguments)
    assert service.studies.get(study.name) == before


def test_a_first_row_does_not_shut_out_those_who_take_part(study):
    study.post("/api/events", study.token("ann"), association("ann", MONDAY, "hall"))
    study.token("bob")
    with pytest.raises(CoterieError, match=r"leave out 2 .* 'ann', 'bob'"):
        run(roster, study, "add", "cy")


def test_rows_that_are_added_at_once_all_count(study):
    def add(name):
        row = {"device": name, "participant": name}
        HTTP.post(f"{study.path}/roster", json={"rows": [row]}).raise_for_status()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add, "abcdefghijkl"))
    assert len(rows(study)) == 12


def as_aware(link):
    return f"{link}/sensor_wifi/insert", {"content": uploads.aware_wifi([(MONDAY, "hall")])}


def as_owntracks(link):
    settings = json.loads(
        base64.b64decode(unquote(link.removeprefix("owntracks:///config?inline=")))
    )
    assert (settings["_type"], settings["mode"]) == ("configuration", 3)
    auth = settings["username"], settings["password"]
    return settings["url"], {"json": uploads.owntracks_location(MONDAY, "hall"), "auth": auth}


def as_sensor_logger(link):
    packed = base64.b64decode(link.removeprefix("sensorlogger://config/"))
    http = json.loads(zstandard.decompress(packed))["http"]
    body = uploads.sensor_logger(associations=[(MONDAY, "hall")])
    return http["url"], {"content": body, "headers": {"Authorization": http["authToken"]}}


@pytest.mark.parametrize(
    ("app", "phone"),
    [("aware", as_aware), ("owntracks", as_owntracks), ("sensor-logger", as_sensor_logger)],
)
def test_a_phone_that_scans_a_card_posts_as_that_participant(study, tmp_path, app, phone):
    named = [word for name in HOSTILE for word in ("--participant", name)]
    run(enrol, study, *named, "--app", app, "--out", "cards.html")
    sheet = tmp_path / "cards.html"
    links = scanned(sheet.read_text())
    assert (list(links), "<img" in sheet.read_text()) == (list(HOSTILE), False)
    assert sheet.stat().st_mode & 0o077 == 0
    url, request = phone(links[HOSTILE[1]])
    assert url.startswith(ADDRESS)
    HTTP.post(study.url + url.removeprefix(ADDRESS), **request).raise_for_status()
    assert f'"user":"{HOSTILE[1]}"' in study.get("export/events.jsonl").text


def test_a_list_can_be_given_again_as_it_grows(study, tmp_path):
    def cards(out, *arguments):
        said = run(enrol, study, *arguments, "--app", "aware", "--out", out)
        return scanned((tmp_path / out).read_text()), said

    def works(link):
        return study.post(link.removeprefix(ADDRESS), None, "").is_success

    (names := tmp_path / "names.txt").write_text("ann\nbob\ncy\n")
    (tmp_path / "beacons.csv").write_text(f"participant,device\nann,{BEACON}\n")
    first, _ = cards("1.html", "names.txt", "--devices", "beacons.csv")
    run(roster, study, "end", "ann", BEACON, "--on", "2026-03-09")
    HTTP.post(f"{study.path}/forget", json={"user": "bob"}).raise_for_status()
    with pytest.raises(InputError, match="only copy"):
        cards("1.html", "names.txt")
    with pytest.raises(InputError, match="Nobody was enrolled"):
        cards("2.html", "names.txt")

    names.write_text("ann\nbob\ncy\nCy\n")
    second, said = cards("2.html", "names.txt", "--devices", "beacons.csv")
    assert list(second) == ["Cy"]
    assert all(part in said for part in ("token: 'ann', 'cy'", "withdrawn: 'bob'", "'Cy' and 'cy'"))
    assert rows(study).keys() == {("ann", BEACON), ("cy", "cy"), ("Cy", "Cy")}
    assert rows(study)["ann", BEACON] == (None, "2026-03-09")

    spare, _ = cards("3.html", "--participant", "ann", "--again")
    new, _ = cards("4.html", "--participant", "cy", "--revoke")
    tried = [first["ann"], spare["ann"], first["cy"], new["cy"]]
    assert list(map(works, tried)) == [True, True, False, True]


@pytest.mark.parametrize(
    "text",
    [
        "Ann\xa0Lee\r\nbob\r\n\r\n",
        "\ufeffParticipant ID\nAnn Lee\n bob \n",
        "Spring cohort\nname;participant;email\nA;Ann Lee;a@example.org\nB;bob;\n",
    ],
)
def test_a_list_is_read_as_people_save_it(tmp_path, text):
    (path := tmp_path / "names.csv").write_text(text)
    assert read_participants(path) == ["Ann Lee", "bob"]


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("Lee,Ann\nKay,Bob\n", "several columns"),
        ("ann\n---\n", "'---'"),
        ("name\n", "no participant"),
    ],
)
def test_what_is_no_list_is_not_guessed_at(tmp_path, text, sentence):
    (path := tmp_path / "names.csv").write_text(text)
    with pytest.raises(InputError, match=sentence):
        read_participants(path)
