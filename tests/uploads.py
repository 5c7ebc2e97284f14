"""Bodies as each app and network sends them, written from their source and documentation.

A sighting is (time, address, RSSI), an association (time, access point), and a session
(user, access point, start, end).
"""

import json
from datetime import UTC, datetime
from urllib.parse import quote

LATITUDE, LONGITUDE = 48.8566142, 2.3522219
NETWORK, NEIGHBOUR, PHONE = (
    "Café & Co=1+1 100%",
    "Bob's Pixel",
    "1f0e3dad-9990-4345-b743-9ffabdffc4e1",
)
NEVER_STORED = [str(one).encode() for one in (LATITUDE, LONGITUDE, NETWORK, NEIGHBOUR, PHONE)]


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def aware_form(rows):
    data = compact([{"device_id": PHONE, **row} for row in rows])
    return f"device_id={PHONE}&data={quote(data, safe='')}"


def aware_bluetooth(sightings):
    """Android sends every column but the timestamp as text."""
    return aware_form(
        {
            "timestamp": time * 1000 + 417,
            "bt_address": address,
            "bt_name": NEIGHBOUR,
            "bt_rssi": "" if rssi is None else str(rssi),
            "label": str(time * 1000),
        }
        for time, address, rssi in sightings
    )


def aware_wifi(associations):
    return aware_form(
        {
            "timestamp": time * 1000 + 417,
            "mac_address": "02:00:00:00:00:00",
            "bssid": bssid or "",
            "ssid": f'"{NETWORK}"',
        }
        for time, bssid in associations
    )


def owntracks_location(time, bssid, **more):
    """The fix is older than the message, as it is for a phone that lies still."""
    wifi = {"conn": "w", "BSSID": bssid, "SSID": NETWORK} if bssid else {"conn": "m"}
    fix = {"lat": LATITUDE, "lon": LONGITUDE, "acc": 14, "alt": 35, "tst": time - 5000}
    phone = {"batt": 81, "bs": 1, "tid": "ab", "topic": "owntracks/coterie/phone", "t": "p"}
    return {"_type": "location", "created_at": time, **fix, **wifi, **phone, **more}


def reading(name, time, /, **values):
    return {"name": name, "time": time * 10**9 + 417_000_000, "values": values}


def sensor_logger(sightings=(), associations=(), others=()):
    payload = [
        reading("bluetooth", time, id=address, rssi=rssi, manufacturerData="4c001005")
        for time, address, rssi in sightings
    ] + [
        reading("network", time, type="wifi", isConnected=True, ssid=NETWORK, bssid=bssid)
        if bssid
        else reading("network", time, type="cellular", isConnected=True)
        for time, bssid in associations
    ]
    envelope = {"messageId": 7, "sessionId": "s", "deviceId": PHONE}
    return compact({**envelope, "payload": [*payload, *others]})


def radius_packets(user, place, start, end, address="AA-BB-CC-00-00-99"):
    """A session's Start, one Interim-Update and its Stop."""
    called = f"{place.upper().replace(':', '-')}:eduroam"
    return [
        {
            "Acct-Status-Type": status,
            "Acct-Session-Id": f"{start:x}",
            "User-Name": user,
            "Calling-Station-Id": address,
            "Called-Station-Id": called,
            "Event-Timestamp": time,
            **({} if status == "Start" else {"Acct-Session-Time": time - start}),
        }
        for status, time in (
            ("Start", start),
            ("Interim-Update", (start + end) // 2),
            ("Stop", end),
        )
    ]


def meraki(observations, version="3.0"):
    """An observation is (the client's address, time, access point)."""
    listed = [
        {
            "clientMac": client,
            "manufacturer": "Apple",
            "ssid": NETWORK,
            "ipv4": "10.1.2.3",
            "latestRecord": {
                "time": (stamp := f"{datetime.fromtimestamp(time, UTC):%FT%TZ}"),
                "nearestApMac": place,
                "nearestApRssi": "-47",
            },
            "locations": [{"time": stamp, "lat": LATITUDE, "lng": LONGITUDE, "rssiRecords": []}],
        }
        for client, time, place in observations
    ]
    data = {"networkId": "L_643451796760560141", "observations": listed}
    return compact({"version": version, "secret": "unused", "type": "WiFi", "data": data})
