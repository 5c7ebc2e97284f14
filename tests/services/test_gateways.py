"""A real FreeRADIUS and a real Caddy, with the configuration that deploy/ gives to users."""

import ssl
import subprocess
from contextlib import ExitStack

import httpx
import pytest

import uploads
from coterie.state.layers import ASSOCIATIONS
from coterie_stack.gateways import RADIUS_SECRET, caddy_root, caddy_server, freeradius_server
from coterie_stack.process import environment, free_port
from deployments import eventually
from intake_service import Study, intake_service
from leaks import holds
from samples import MONDAY, member_sets

HALL, LAB = "0a:1b:2c:3d:4e:a0", "0a:1b:2c:3d:4e:b0"
OWNERS_TOKEN = "the owner's long token"


def radclient(port, packets):
    def line(name, value):
        bare = name == "Acct-Status-Type" or isinstance(value, int)
        return f"{name} = {value}" if bare else f"{name} = {uploads.compact(value)}"

    text = "\n\n".join("\n".join(map(line, one, one.values())) for one in packets)
    command = ["radclient", "-q", f"127.0.0.1:{port}", "acct", RADIUS_SECRET]
    subprocess.run(command, input=text.encode(), check=True, env=environment({}))


def test_freeradius_gives_groups(embedded, tmp_path):
    teams = {HALL: ["ann", "bob", "cy", "di"], LAB: ["eve", "flo", "gus", "hal"]}
    users = [user for team in teams.values() for user in team]
    roster = [{"device": f"{user}@example.edu", "participant": user} for user in users]
    study, port = Study(embedded.url, roster=roster), free_port()
    packets = [
        packet
        for start in range(MONDAY + 9 * 3600, MONDAY + 4 * 86_400, 86_400)
        for place, team in teams.items()
        for user in (*team, "stranger")
        for packet in uploads.radius_packets(f"{user}@example.edu", place, start, start + 6 * 3600)
    ]
    with freeradius_server(tmp_path / "radius", port, embedded.url, study.token()) as server:
        server.wait_until_ready()
        radclient(port, packets[::-1])
        status = embedded.settled(study.name, len(packets))
    assert (status["records"]["applied"], status["ignored"]) == (32, {"passer_by": 24})
    assert member_sets(study.get("groups").json()["groups"]) == sorted(teams.values())


def test_freeradius_follows_a_session_that_roams_and_waits_out_a_failure(tmp_path):
    def packet(status, at, station, user="CAMPUS\\zoé"):
        times = {"Event-Timestamp": MONDAY + at, "Acct-Session-Time": at}
        ids = {"User-Name": user, "Acct-Session-Id": "7", "Called-Station-Id": f"{station}:eduroam"}
        return {"Acct-Status-Type": status, **ids, **times}

    packets = [
        packet("Start", 0, "Bibliothèque"),
        packet("Interim-Update", 300, "Bibliothèque"),
        packet("Interim-Update", 600, "Lab 2"),
        packet("Start", 0, "Bibliothèque"),
        packet("Stop", 900, "Lab 2"),
    ]
    with intake_service(tmp_path) as service:
        study = Study(service.url, roster=[{"device": "CAMPUS\\zoé", "participant": "zoe"}])
        port, service.is_down = free_port(), True
        with freeradius_server(tmp_path / "radius", port, service.url, study.token()) as server:
            server.wait_until_ready()
            radclient(port, packets)
            eventually(lambda: service.failed)
            service.is_down = False
            eventually(lambda: study.status()["records"]["received"] == len(packets), 60)
        stays = study.rows(service, ASSOCIATIONS).select("time", "place", "end").rows()
    assert stays == [(MONDAY, "Bibliothèque", MONDAY + 300), (MONDAY + 300, "Lab 2", MONDAY + 900)]


def test_caddy_carries_a_study_over_tls_and_logs_no_token(tmp_path):
    https, http, folder = free_port(), free_port(), tmp_path / "caddy"
    address, owner = f"https://localhost:{https}", {"Authorization": f"Bearer {OWNERS_TOKEN}"}
    form = uploads.aware_wifi([(MONDAY, HALL)])
    with ExitStack() as running:
        with intake_service(tmp_path, OWNERS_TOKEN) as service:
            caddy = running.enter_context(caddy_server(folder, https, http, service.url))
            caddy.wait_until_ready()
            # As AWARE on Android does: fetch one certificate in the clear, and trust that alone.
            (folder / "public").mkdir()
            (folder / "public" / "server.crt").write_bytes(caddy_root(folder).read_bytes())
            trusted = httpx.get(f"http://localhost:{http}/public/server.crt").text
            phone = httpx.Client(verify=ssl.create_default_context(cadata=trusted))
            assert phone.get(f"{address}/api/status").status_code == 401
            asked = {"participants": ["ann"], "app": "aware", "address": address}
            done = phone.post(
                f"{address}/api/studies/default/enrolments", json=asked, headers=owner
            )
            [card] = done.json()["enrolled"]
            [joined] = phone.post(card["link"], data={"device_id": "1"}).json()
            assert {"setting": "webservice_server", "value": card["link"]} in joined["sensors"]
            insert = f"{card['link']}/sensor_wifi/insert"
            in_the_clear = insert.replace(address, f"http://localhost:{http}")
            assert httpx.post(in_the_clear, content=form).status_code == 403

            service.is_down = True
            with pytest.raises(httpx.TransportError):
                phone.post(insert, content=form)
            location = uploads.owntracks_location(MONDAY, HALL)
            owntracks = {"json": location, "auth": ("coterie", card["token"])}
            assert phone.post(f"{address}/api/inputs/owntracks", **owntracks).status_code == 503
            service.is_down = False
            assert phone.post(insert, content=form).json()["accepted"] == 1
        with pytest.raises(httpx.TransportError):
            phone.post(insert, content=form)
        assert phone.post(f"{address}/api/inputs/meraki/{card['token']}/1").status_code == 502
    assert "connection refused" in caddy.log.read_text()
    assert holds([caddy.log.read_bytes()], [card["token"].encode(), OWNERS_TOKEN.encode()]) == []
