"""For each app that can post to Coterie, the link that sets it up and the steps to follow."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote

import msgspec
import zstandard

AppName = Literal["aware", "owntracks", "sensor-logger"]


@dataclass(frozen=True)
class App:
    """How a participant sets one app up."""

    title: str
    link: Callable[[str, str], str]
    """What the QR code holds, from the service's address and the token."""
    steps: tuple[str, ...]
    by_hand: dict[str, str]
    """The settings to type if the code cannot be used, with `{address}` and `{token}`."""
    recorded: str


def _aware_link(address: str, token: str) -> str:
    return f"{address}/index.php/1/{token}"


def _owntracks_link(address: str, token: str) -> str:
    settings = {
        "_type": "configuration",
        # HTTP, and a report every five minutes.
        "mode": 3,
        "monitoring": 2,
        "locatorInterval": 300,
        "moveModeLocatorInterval": 300,
        "url": f"{address}/api/inputs/owntracks",
        "auth": True,
        "username": "coterie",
        "password": token,
        # The access point is in the extended data, which older Android releases name differently.
        "extendedData": True,
        "pubExtendedData": True,
    }
    inline = base64.b64encode(msgspec.json.encode(settings)).decode()
    return f"owntracks:///config?inline={quote(inline, safe='')}"


def _sensor_logger_link(address: str, token: str) -> str:
    """The app's own exports have this form, which its documentation does not describe."""
    settings = {
        "sensorState": {"Bluetooth": {"enabled": True}, "Network": {"enabled": True}},
        "http": {
            "enabled": True,
            "url": f"{address}/api/inputs/sensor-logger",
            "batchPeriod": 1000,
            "authToken": f"Bearer {token}",
        },
    }
    packed = zstandard.compress(msgspec.json.encode(settings))
    return f"sensorlogger://config/{base64.b64encode(packed).decode()}"


APPS: dict[AppName, App] = {
    "aware": App(
        "AWARE",
        _aware_link,
        (
            "Install AWARE, open it, and allow Location and Bluetooth.",
            "Tap the QR code icon in AWARE, and scan this code.",
            "Read what the study records, and sign up.",
            "Leave Bluetooth and Wi-Fi on, and exempt AWARE from battery saving.",
        ),
        {"Study URL": _aware_link("{address}", "{token}")},
        "The study records which Bluetooth devices are near you, and which Wi-Fi access point "
        "your phone has joined.",
    ),
    "owntracks": App(
        "OwnTracks",
        _owntracks_link,
        (
            "Install OwnTracks, open it, and allow precise location at all times.",
            "In its settings, allow configuration by URL.",
            "Scan this code with the camera, open it in OwnTracks, and accept the settings.",
            "Turn configuration by URL off again, and leave Wi-Fi on.",
        ),
        {
            "Mode": "HTTP, with extended data",
            "URL": "{address}/api/inputs/owntracks",
            "Username": "coterie",
            "Password": "{token}",
        },
        "The study records which Wi-Fi access point your phone has joined, and any of the study's "
        "own regions and beacons that it is near. The app also sends your coordinates, which are "
        "discarded on arrival.",
    ),
    "sensor-logger": App(
        "Sensor Logger",
        _sensor_logger_link,
        (
            "Install Sensor Logger, open it, and allow Location and Bluetooth.",
            "Scan this code with the camera, open it in Sensor Logger, and import the settings.",
            "Turn on the sensors Bluetooth and Network, and no others.",
            "Start a recording, and leave it running. Nothing is sent without one.",
        ),
        {"Push URL": "{address}/api/inputs/sensor-logger", "Auth header": "Bearer {token}"},
        "The study records which Bluetooth devices are near you, and which Wi-Fi access point "
        "your phone has joined. Any other sensor's readings are discarded on arrival.",
    ),
}
